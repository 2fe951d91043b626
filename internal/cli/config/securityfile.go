package config

import (
	"cmp"
	"os"

	promconfig "github.com/prometheus/common/config"

	"github.com/lagwatch/lagwatch/internal/source/kafka/secure"
)

var parseTLSVersion = oneOf(map[string]promconfig.TLSVersion{
	"tls10": promconfig.TLSVersions["TLS10"], "tls11": promconfig.TLSVersions["TLS11"],
	"tls12": promconfig.TLSVersions["TLS12"], "tls13": promconfig.TLSVersions["TLS13"],
})

// readTLS takes the keys of Prometheus's tls_config, or just true or false.
func (f *file) readTLS(n node, s *secure.Settings) error {
	if n.isScalar() {
		on, err := parseBool(n.text())
		if err != nil {
			return n.errorf("must be true, false, or have keys such as ca_file")
		}
		if on {
			s.TLS = &promconfig.TLSConfig{}
		}
		return nil
	}
	s.TLS = &promconfig.TLSConfig{}
	var commonName bool
	err := n.mapping(keys{
		"ca": scalar(&s.TLS.CA, parseAnyText), "ca_file": scalar(&s.TLS.CAFile, f.parsePath),
		"cert": scalar(&s.TLS.Cert, parseAnyText), "cert_file": scalar(&s.TLS.CertFile, f.parsePath),
		"key": secret(&s.TLS.Key), "key_file": scalar(&s.TLS.KeyFile, f.parsePath),
		"ca_password_file":     scalar(&s.Passwords.CA.File, f.parsePath),
		"cert_password_file":   scalar(&s.Passwords.Cert.File, f.parsePath),
		"key_password_file":    scalar(&s.Passwords.Key.File, f.parsePath),
		"accept_common_name":   scalar(&commonName, parseBool),
		"server_name":          scalar(&s.TLS.ServerName, parseText),
		"insecure_skip_verify": scalar(&s.TLS.InsecureSkipVerify, parseBool),
		"min_version":          scalar(&s.TLS.MinVersion, parseTLSVersion),
		"max_version":          scalar(&s.TLS.MaxVersion, parseTLSVersion),
	})
	if err != nil {
		return err
	}
	if commonName {
		s.HostCheck = secure.CommonNameToo
	}
	return n.wrap(secure.Settings{TLS: s.TLS, Passwords: s.Passwords}.Validate())
}

func (f *file) readSASL(n node, s *secure.Settings) error {
	login := &secure.SASL{}
	s.SASL = login
	var variable string
	err := n.mapping(keys{
		"mechanism":            scalar(&login.Mechanism, secure.ParseMechanism),
		"username":             scalar(&login.Username, parseText),
		"password":             secret(&login.Password),
		"password_file":        scalar(&login.PasswordFile, f.parsePath),
		"password_env":         scalar(&variable, parseName),
		"token_url":            scalar(&login.TokenURL, parseText),
		"scopes":               list(&login.Scopes, parseList),
		"aws_region":           scalar(&login.AWSRegion, parseText),
		"service_name":         scalar(&login.ServiceName, parseText),
		"realm":                scalar(&login.Realm, parseText),
		"kerberos_config_file": scalar(&login.KerberosConfig, f.parsePath),
		"keytab_file":          scalar(&login.Keytab, f.parsePath),
		"disable_pa_fx_fast":   scalar(&login.DisablePAFXFAST, parseBool),
	})
	if err != nil {
		return err
	}
	if variable != "" {
		if login.Password != "" || login.PasswordFile != "" {
			return n.errorf("give only one of password, password_file and password_env")
		}
		if login.Password = promconfig.Secret(os.Getenv(variable)); login.Password == "" {
			return n.errorf("the environment variable that password_env names is not set")
		}
	}
	login.AWSRegion = cmp.Or(login.AWSRegion, os.Getenv(regionVariable))
	return nil
}
