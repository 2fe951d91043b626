// Package secure sets up TLS and SASL for connections to Kafka, and says in
// plain words why one failed.
package secure

import (
	"fmt"
	"net"

	"github.com/IBM/sarama"
	"github.com/prometheus/common/config"
)

// Settings says how to connect. The zero value is plain text with no login.
type Settings struct {
	TLS       *config.TLSConfig // nil for plain text. Its files may be PEM, DER, JKS or PKCS #12
	Passwords Passwords
	HostCheck HostCheck

	SASL *SASL // nil for no login

	CommandConfig CommandConfig // with a Path, it takes the place of the fields above

	Host string // of the broker; For sets it
}

// For returns the settings for a connection to one broker, at HOST:PORT.
func (s Settings) For(address string) Settings {
	s.Host, _, _ = net.SplitHostPort(address)
	return s
}

// Current returns the settings with the command config, as it now is, in place of its path.
func (s Settings) Current() (Settings, error) {
	if s.CommandConfig.Path == "" {
		return s, nil
	}
	client, err := s.CommandConfig.Read()
	client.Security.Host = s.Host
	return client.Security, err
}

// Validate reports settings that are incomplete, and files that cannot be
// used. It contacts nobody.
func (s Settings) Validate() error { return s.Apply(sarama.NewConfig()) }

// Apply prepares c for one new connection. It reads every file each time, so
// rotated secrets and certificates need no restart.
func (s Settings) Apply(c *sarama.Config) error {
	current, err := s.Current()
	if err != nil {
		return setupError{err}
	}
	if err = current.apply(c); err == nil {
		return nil
	}
	if path := s.CommandConfig.Path; path != "" {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return setupError{err}
}

func (s Settings) apply(c *sarama.Config) error {
	if s.TLS != nil {
		tlsConfig, err := s.tlsConfig()
		if err != nil {
			return fmt.Errorf("TLS: %w", err)
		}
		c.Net.TLS.Enable, c.Net.TLS.Config = true, tlsConfig
	}
	if s.SASL == nil {
		return nil
	}
	login := *s.SASL
	if login.AWSRegion == "" {
		login.AWSRegion = regionOf(s.Host)
	}
	if err := login.validate(); err != nil {
		return err
	}
	return login.apply(c)
}

// setupError is a failure that the broker had no part in. Explain leaves it as
// it is, so that a token server that hangs up is not mistaken for the broker.
type setupError struct{ error }

func (e setupError) Unwrap() error { return e.error }
