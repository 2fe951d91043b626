package config

import (
	"cmp"
	"os"

	"github.com/alecthomas/kingpin/v2"
	promconfig "github.com/prometheus/common/config"

	"github.com/lagwatch/lagwatch/internal/compat"
	"github.com/lagwatch/lagwatch/internal/kafka/secure"
)

const (
	passwordVariable = "SASL_USER_PASSWORD"
	regionVariable   = "AWS_REGION"
)

type securityFlags struct {
	useTLS, useSASL bool
	tls             promconfig.TLSConfig
	sasl            secure.SASL
}

func (f *securityFlags) add(app *kingpin.Application) {
	text := func(name, placeholder, help string, target *string) *kingpin.FlagClause {
		flag := app.Flag(name, help).PlaceHolder(placeholder)
		bind(flag, target, parseText)
		return flag
	}
	app.Flag("tls.enabled", "Connect to Kafka with TLS.").BoolVar(&f.useTLS)
	text("tls.ca-file", "FILE", "The CA of the brokers' certificates. Default: the system's.", &f.tls.CAFile)
	text("tls.cert-file", "FILE", "A client certificate, for mutual TLS.", &f.tls.CertFile)
	text("tls.key-file", "FILE", "The client certificate's key.", &f.tls.KeyFile)
	text("tls.server-name", "NAME", "The name to expect in the brokers' certificates.", &f.tls.ServerName)
	app.Flag("tls.insecure-skip-tls-verify", "Trust any certificate.").BoolVar(&f.tls.InsecureSkipVerify)

	s := &f.sasl
	app.Flag("sasl.enabled", "Log in to Kafka with SASL.").BoolVar(&f.useSASL)
	bind(app.Flag("sasl.mechanism", "plain, scram-sha256, scram-sha512, oauthbearer, gssapi or awsiam.").PlaceHolder("NAME"),
		&s.Mechanism, secure.ParseMechanism)
	text("sasl.username", "NAME", "The user, or the OAuth client id.", &s.Username)
	app.Flag("sasl.password", "The password, or the OAuth client secret. Default: $"+passwordVariable+".").
		PlaceHolder("SECRET").StringVar((*string)(&s.Password))
	text("sasl.password-file", "FILE", "A file with the password, read at each login.", &s.PasswordFile)
	text("sasl.oauthbearer-token-url", "URL", "The OAuth token endpoint.", &s.TokenURL).Envar("SASL_OAUTHBEARER_TOKEN_URL")
	bind(app.Flag("sasl.oauthbearer-scopes", "The OAuth scopes to ask for.").PlaceHolder("A,B"), &s.Scopes, parseList)
	text("sasl.aws-region", "REGION", "The region of an MSK cluster.", &s.AWSRegion).Envar(regionVariable)
	text("sasl.service-name", "NAME", "The brokers' Kerberos service. Default: kafka.", &s.ServiceName)
	text("sasl.realm", "REALM", "The Kerberos realm.", &s.Realm)
	text("sasl.kerberos-config-path", "FILE", "The Kerberos configuration. Default: /etc/krb5.conf.", &s.KerberosConfig)
	text("sasl.keytab-path", "FILE", "A Kerberos keytab, in place of a password.", &s.Keytab)
	app.Flag("sasl.disable-PA-FX-FAST", "Turn FAST negotiation off, as Active Directory needs.").BoolVar(&s.DisablePAFXFAST)
}

// settings also returns a note on flags that wait for their switch.
func (f *securityFlags) settings(legacy *compat.Flags) (s secure.Settings, notes []string) {
	if f.useTLS {
		legacy.DropAbsentKeyPair(&f.tls)
		s.TLS = &f.tls
	} else if f.tls != (promconfig.TLSConfig{}) {
		notes = append(notes, "--tls.* have no effect without --tls.enabled")
	}
	if f.useSASL {
		if f.sasl.Password == "" && f.sasl.PasswordFile == "" {
			f.sasl.Password = promconfig.Secret(os.Getenv(passwordVariable))
		}
		f.sasl.Keytab = legacy.Keytab(f.sasl.Keytab)
		s.SASL = &f.sasl
	} else if f.sasl.Mechanism != "" || f.sasl.Username != "" {
		notes = append(notes, "--sasl.* have no effect without --sasl.enabled")
	}
	return s, notes
}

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
	err := n.mapping(keys{
		"ca": scalar(&s.TLS.CA, parseText), "ca_file": scalar(&s.TLS.CAFile, f.parsePath),
		"cert": scalar(&s.TLS.Cert, parseText), "cert_file": scalar(&s.TLS.CertFile, f.parsePath),
		"key": secret(&s.TLS.Key), "key_file": scalar(&s.TLS.KeyFile, f.parsePath),
		"server_name":          scalar(&s.TLS.ServerName, parseText),
		"insecure_skip_verify": scalar(&s.TLS.InsecureSkipVerify, parseBool),
		"min_version":          scalar(&s.TLS.MinVersion, parseTLSVersion),
		"max_version":          scalar(&s.TLS.MaxVersion, parseTLSVersion),
	})
	if err != nil {
		return err
	}
	return n.wrap(secure.Settings{TLS: s.TLS}.Validate())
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
	return n.wrap(secure.Settings{SASL: login}.Validate())
}
