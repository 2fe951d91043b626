// Package secure sets up TLS and SASL for connections to Kafka, and says in
// plain words why one failed.
package secure

import (
	"fmt"

	"github.com/IBM/sarama"
	"github.com/prometheus/common/config"
)

// Settings says how to connect. The zero value is plain text with no login.
type Settings struct {
	TLS  *config.TLSConfig // nil for plain text
	SASL *SASL             // nil for no login
}

// Validate reports settings that are incomplete, and files that cannot be
// used. It contacts nobody.
func (s Settings) Validate() error {
	if s.SASL != nil {
		if err := s.SASL.validate(); err != nil {
			return err
		}
	}
	return s.Apply(sarama.NewConfig())
}

// Apply prepares c for one new connection. It reads the secret and certificate
// files each time, so rotated ones need no restart.
func (s Settings) Apply(c *sarama.Config) error {
	if s.TLS != nil {
		tlsConfig, err := config.NewTLSConfig(s.TLS)
		if err != nil {
			return setupError{fmt.Errorf("TLS: %w", err)}
		}
		c.Net.TLS.Enable, c.Net.TLS.Config = true, tlsConfig
	}
	if s.SASL != nil {
		if err := s.SASL.apply(c); err != nil {
			return setupError{err}
		}
	}
	return nil
}

// setupError is a failure that the broker had no part in. Explain leaves it as
// it is, or a token server that hangs up would be taken for the broker.
type setupError struct{ error }

func (e setupError) Unwrap() error { return e.error }
