package secure

import (
	"cmp"
	"fmt"
	"os"

	"github.com/IBM/sarama"
	krb5 "github.com/jcmturner/gokrb5/v8/config"
)

func (s *SASL) kerberos(password string) (sarama.GSSAPIConfig, error) {
	c := sarama.GSSAPIConfig{
		AuthType:           sarama.KRB5_USER_AUTH,
		KerberosConfigPath: s.kerberosConfigPath(),
		ServiceName:        cmp.Or(s.ServiceName, "kafka"),
		Username:           s.Username,
		Password:           password,
		Realm:              s.Realm,
		DisablePAFXFAST:    s.DisablePAFXFAST,
	}
	if _, err := os.Stat(c.KerberosConfigPath); err != nil {
		return c, fmt.Errorf("no Kerberos configuration: %w", err)
	}
	var kind, path string
	switch {
	case s.Keytab != "":
		c.AuthType, c.KeyTabPath, kind, path = sarama.KRB5_KEYTAB_AUTH, s.Keytab, "keytab", s.Keytab
	case s.ticketCache != "":
		c.AuthType, c.CCachePath, kind, path = sarama.KRB5_CCACHE_AUTH, s.ticketCache, "ticket cache", s.ticketCache
	default:
		return c, nil
	}
	if _, err := os.Stat(path); err != nil {
		return c, fmt.Errorf("no %s: %w", kind, err)
	}
	if !loadCredentials(&c) {
		return c, fmt.Errorf("cannot read %s as a %s, or %s as a Kerberos configuration", path, kind, c.KerberosConfigPath)
	}
	return c, nil
}

// loadCredentials reports whether they can be read, and takes the user's name from a ticket cache. It drops
// the library's error, which quotes the bytes of a damaged keytab. On a damaged cache the library panics.
func loadCredentials(c *sarama.GSSAPIConfig) (ok bool) {
	defer func() { _ = recover() }()
	client, err := sarama.NewKerberosClient(c)
	if err == nil && c.AuthType == sarama.KRB5_CCACHE_AUTH {
		c.Username, c.Realm = client.CName().PrincipalNameString(), client.Domain()
	}
	return err == nil
}

func (s *SASL) kerberosConfigPath() string { return cmp.Or(s.KerberosConfig, "/etc/krb5.conf") }

func (s *SASL) defaultRealm() string {
	if c, _ := krb5.Load(s.kerberosConfigPath()); c != nil {
		return c.LibDefaults.DefaultRealm
	}
	return ""
}
