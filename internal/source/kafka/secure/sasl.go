package secure

import (
	"errors"
	"fmt"
	"strings"

	"github.com/IBM/sarama"
	"github.com/prometheus/common/config"
	"github.com/xdg-go/scram"

	"github.com/lagwatch/lagwatch/internal/source/secrets"
)

// Mechanism is a way to log in.
type Mechanism string

// The mechanisms.
const (
	Plain       Mechanism = "plain"
	ScramSHA256 Mechanism = "scram-sha256"
	ScramSHA512 Mechanism = "scram-sha512"
	OAuth       Mechanism = "oauthbearer"
	Kerberos    Mechanism = "gssapi"
	AWSIAM      Mechanism = "awsiam"
)

const mechanisms = "plain, scram-sha256, scram-sha512, oauthbearer, gssapi or awsiam"

// ParseMechanism also takes Kafka's own spellings, such as SCRAM-SHA-512.
func ParseMechanism(text string) (Mechanism, error) {
	switch strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(text)) {
	case "":
		return "", nil
	case "plain":
		return Plain, nil
	case "scramsha256":
		return ScramSHA256, nil
	case "scramsha512":
		return ScramSHA512, nil
	case "oauthbearer":
		return OAuth, nil
	case "gssapi", "kerberos":
		return Kerberos, nil
	case "awsiam", "awsmskiam":
		return AWSIAM, nil
	}
	return "", errors.New("is not one of " + mechanisms)
}

// SASL is a login. For OAuth, the username and password are the client's id
// and secret.
type SASL struct {
	Mechanism    Mechanism
	Username     string
	Password     config.Secret
	PasswordFile string // used in place of Password

	TokenURL   string
	Scopes     []string
	Extensions map[string]string
	java       javaOAuth

	AWSRegion string // by default, the one in the broker's name
	aws       awsIdentity

	ServiceName     string
	Realm           string
	KerberosConfig  string // the path of krb5.conf
	Keytab          string // a path; used in place of a password
	DisablePAFXFAST bool
	ticketCache     string // a path; used in place of a username and password
}

func (s *SASL) validate() error {
	lacks := func(what string) error { return fmt.Errorf("SASL %s needs %s", s.Mechanism, what) }
	switch {
	case s.Mechanism == "":
		return errors.New("SASL needs a mechanism: " + mechanisms)
	case s.Mechanism == AWSIAM && s.AWSRegion == "":
		return lacks("an AWS region")
	case s.Mechanism == AWSIAM, s.ticketCache != "", s.java.tokenFile != "", s.java.unsignedClaims != nil:
		return nil
	case s.Username == "":
		return lacks("a username")
	case s.Password != "" && s.PasswordFile != "":
		return errors.New("SASL has both a password and a password file; give one")
	case s.Mechanism == Kerberos && s.Realm == "":
		return lacks("a realm")
	case s.Mechanism == Kerberos && s.Keytab != "":
		return nil
	case s.Password == "" && s.PasswordFile == "":
		return lacks("a password or a password file")
	case s.Mechanism == OAuth && !isWebURL(s.TokenURL):
		return lacks("a token URL that starts with https:// or http://")
	}
	return nil
}

func isWebURL(text string) bool {
	_, err := secrets.ParseURL(text)
	return err == nil
}

func (s *SASL) apply(c *sarama.Config) error {
	password, err := s.password()
	if err != nil {
		return err
	}
	login := &c.Net.SASL
	login.Enable, login.Version = true, sarama.SASLHandshakeV1
	login.User, login.Password = s.Username, password
	switch s.Mechanism {
	case Plain:
		login.Mechanism = sarama.SASLTypePlaintext
	case ScramSHA256:
		login.Mechanism, login.SCRAMClientGeneratorFunc = sarama.SASLTypeSCRAMSHA256, scramWith(scram.SHA256)
	case ScramSHA512:
		login.Mechanism, login.SCRAMClientGeneratorFunc = sarama.SASLTypeSCRAMSHA512, scramWith(scram.SHA512)
	case OAuth:
		_, err = trustedCAs(s.java.ca, s.java.caPassword)
		login.Mechanism, login.TokenProvider = sarama.SASLTypeOAuth, tokenProvider{s.oauthToken, s.Extensions}
	case AWSIAM:
		login.Mechanism, login.TokenProvider = sarama.SASLTypeOAuth, tokenProvider{get: s.awsToken}
	case Kerberos:
		login.Mechanism = sarama.SASLTypeGSSAPI
		login.GSSAPI, err = s.kerberos(password)
	}
	return err
}

func (s *SASL) password() (string, error) {
	password, err := Password{s.Password, s.PasswordFile}.read()
	if err != nil {
		return "", fmt.Errorf("SASL %w", err)
	}
	return password, nil
}
