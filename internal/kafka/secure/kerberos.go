package secure

import (
	"cmp"
	"fmt"
	"os"

	"github.com/IBM/sarama"
)

func (s *SASL) kerberos(password string) (sarama.GSSAPIConfig, error) {
	c := sarama.GSSAPIConfig{
		AuthType:           sarama.KRB5_USER_AUTH,
		KerberosConfigPath: cmp.Or(s.KerberosConfig, "/etc/krb5.conf"),
		ServiceName:        cmp.Or(s.ServiceName, "kafka"),
		Username:           s.Username,
		Password:           password,
		Realm:              s.Realm,
		DisablePAFXFAST:    s.DisablePAFXFAST,
	}
	if _, err := os.Stat(c.KerberosConfigPath); err != nil {
		return c, fmt.Errorf("no Kerberos configuration: %w", err)
	}
	if s.Keytab == "" {
		return c, nil
	}
	c.AuthType, c.KeyTabPath = sarama.KRB5_KEYTAB_AUTH, s.Keytab
	if _, err := os.Stat(s.Keytab); err != nil {
		return c, fmt.Errorf("no keytab: %w", err)
	}
	// The library's own error about a damaged keytab quotes its bytes.
	if _, err := sarama.NewKerberosClient(&c); err != nil {
		return c, fmt.Errorf("cannot read %s as a keytab, or %s as a Kerberos configuration", s.Keytab, c.KerberosConfigPath)
	}
	return c, nil
}
