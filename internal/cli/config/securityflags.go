package config

import (
	"os"

	"github.com/alecthomas/kingpin/v2"
	promconfig "github.com/prometheus/common/config"

	"github.com/lagwatch/lagwatch/internal/compat"
	"github.com/lagwatch/lagwatch/internal/source/kafka/secure"
)

const (
	passwordVariable = "SASL_USER_PASSWORD"
	regionVariable   = "AWS_REGION"
)

type securityFlags struct {
	commandConfigPath string
	useTLS, useSASL   bool
	passwords         secure.Passwords
	commonName        bool
	tls               promconfig.TLSConfig
	sasl              secure.SASL
}

func (f *securityFlags) add(app *kingpin.Application) {
	text := func(name, placeholder, help string, target *string) *kingpin.FlagClause {
		flag := app.Flag(name, help).PlaceHolder(placeholder)
		bind(flag, target, parseText)
		return flag
	}
	text("command-config", "FILE", "A client.properties, as Kafka's own tools take it: servers, TLS and login.", &f.commandConfigPath)
	app.Flag("tls.enabled", "Connect to Kafka with TLS.").BoolVar(&f.useTLS)
	text("tls.ca-file", "FILE", "The CA of the brokers' certificates, as PEM, DER, JKS or PKCS #12. Default: the system's.", &f.tls.CAFile)
	text("tls.cert-file", "FILE", "A client certificate for mutual TLS, or a JKS or PKCS #12 store that also has its key.", &f.tls.CertFile)
	text("tls.key-file", "FILE", "The client certificate's key.", &f.tls.KeyFile)
	text("tls.ca-password-file", "FILE", "A file with the password of --tls.ca-file.", &f.passwords.CA.File)
	text("tls.key-password-file", "FILE", "A file with the password of the key, or of its store.", &f.passwords.Key.File)
	text("tls.cert-password-file", "FILE", "A file with the store's password, if that is not the key's.", &f.passwords.Cert.File)
	app.Flag("tls.accept-common-name", "Like Java, accept a certificate that has the broker's name only as its common name.").BoolVar(&f.commonName)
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
	text("sasl.aws-region", "REGION", "The region of an MSK cluster. Default: the one in the broker's name.", &s.AWSRegion).Envar(regionVariable)
	text("sasl.service-name", "NAME", "The brokers' Kerberos service. Default: kafka.", &s.ServiceName)
	text("sasl.realm", "REALM", "The Kerberos realm.", &s.Realm)
	text("sasl.kerberos-config-path", "FILE", "The Kerberos configuration. Default: /etc/krb5.conf.", &s.KerberosConfig)
	text("sasl.keytab-path", "FILE", "A Kerberos keytab, in place of a password.", &s.Keytab)
	app.Flag("sasl.disable-PA-FX-FAST", "Turn FAST negotiation off, as Active Directory needs.").BoolVar(&s.DisablePAFXFAST)
}

// commandConfig has no path yet, since a cluster in the config file may have its own.
func (f *securityFlags) commandConfig() secure.CommandConfig {
	return secure.CommandConfig{KerberosConfig: f.sasl.KerberosConfig, AWSRegion: f.sasl.AWSRegion}
}

// settings also returns notes on flags that have no effect.
func (f *securityFlags) settings(legacy *compat.Flags) (s secure.Settings, notes []string) {
	if f.useTLS {
		legacy.DropAbsentKeyPair(&f.tls)
		s.TLS, s.Passwords = &f.tls, f.passwords
		if f.commonName {
			s.HostCheck = secure.CommonNameToo
		}
		if f.tls.InsecureSkipVerify && f.tls.CAFile != "" {
			notes = append(notes, "--tls.ca-file is ignored: --tls.insecure-skip-tls-verify trusts any certificate")
		}
	} else if f.tls != (promconfig.TLSConfig{}) || f.passwords != (secure.Passwords{}) || f.commonName {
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
