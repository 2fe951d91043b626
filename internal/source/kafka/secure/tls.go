package secure

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/prometheus/common/config"

	"github.com/lagwatch/lagwatch/internal/source/kafka/secure/keystore"
	"github.com/lagwatch/lagwatch/internal/source/secrets"
)

// Passwords unlock the files of Settings.TLS. Cert is a key store's, and Key that of the key itself.
type Passwords struct {
	CA, Cert, Key Password
}

// Password is given as a value or as a file. Neither means none.
type Password struct {
	Value config.Secret
	File  string
}

func (p Password) read() (string, error) {
	if p.File == "" {
		return string(p.Value), nil
	}
	password, err := secrets.ReadText(p.File)
	if err != nil {
		return "", fmt.Errorf("password file: %w", err)
	}
	if password == "" {
		return "", fmt.Errorf("password file %s is empty", p.File)
	}
	return password, nil
}

// HostCheck is where a broker's certificate must have the broker's name. The CA is checked in every case.
type HostCheck uint8

// The host checks.
const (
	AlternativeNames HostCheck = iota // Go's rule
	CommonNameToo                     // Java's: the common name counts if the certificate has no DNS names
	NoHostCheck
)

func (s Settings) tlsConfig() (*tls.Config, error) {
	c := &tls.Config{
		ServerName:         cmp.Or(s.TLS.ServerName, s.Host),
		InsecureSkipVerify: s.TLS.InsecureSkipVerify, //nolint:gosec // the user's choice
		MinVersion:         uint16(s.TLS.MinVersion),
		MaxVersion:         uint16(s.TLS.MaxVersion),
	}
	if c.MaxVersion != 0 && c.MaxVersion < c.MinVersion {
		return nil, errors.New("max_version is below min_version")
	}
	identities, err := s.identities()
	if err != nil {
		return nil, err
	}
	if len(identities) > 0 {
		// Go would send none where the broker's CAs fit none, and the refusal would then mislead.
		c.GetClientCertificate = func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
			fits := slices.IndexFunc(identities, func(c tls.Certificate) bool { return request.SupportsCertificate(&c) == nil })
			return &identities[max(fits, 0)], nil
		}
	}
	if c.InsecureSkipVerify {
		return c, nil
	}
	if c.RootCAs, err = trustedCAs(tlsFile{s.TLS.CA, s.TLS.CAFile}, s.Passwords.CA); err != nil {
		return nil, err
	}
	if s.HostCheck != AlternativeNames {
		c.InsecureSkipVerify, c.VerifyConnection = true, s.HostCheck.verifier(c.RootCAs, c.ServerName)
	}
	return c, nil
}

// verifier takes the place of Go's own check, whose rule for names cannot be changed.
func (h HostCheck) verifier(roots *x509.CertPool, host string) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		leaf := *state.PeerCertificates[0]
		options := x509.VerifyOptions{Roots: roots, Intermediates: poolOf(state.PeerCertificates[1:])}
		if len(leaf.DNSNames) == 0 && h == CommonNameToo {
			leaf.DNSNames = []string{leaf.Subject.CommonName}
		}
		_, err := leaf.Verify(options)
		if err == nil && h != NoHostCheck {
			err = leaf.VerifyHostname(cmp.Or(host, state.ServerName))
		}
		if err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return nil
	}
}

// tlsFile is a certificate, key or store, given inline or by its path.
type tlsFile struct {
	inline, path string
}

func (f tlsFile) given() bool    { return f != tlsFile{} }
func (f tlsFile) String() string { return cmp.Or(f.path, "that is given inline") }

func (f tlsFile) read() ([]byte, error) {
	switch {
	case f.path == "":
		return []byte(f.inline), nil
	case f.inline != "":
		return nil, errors.New("it is given both inline and as a file; give one")
	default:
		return os.ReadFile(f.path)
	}
}

// trustedCAs returns nil, for the system's CAs, when no file is given.
func trustedCAs(f tlsFile, p Password) (*x509.CertPool, error) {
	if !f.given() {
		return nil, nil
	}
	content, readErr := f.read()
	password, passwordErr := p.read()
	if err := cmp.Or(readErr, passwordErr); err != nil {
		return nil, fmt.Errorf("unable to read CA cert: %w", err)
	}
	certificates, err := keystore.ReadCertificates(content, password)
	if err != nil {
		return nil, fmt.Errorf("cannot use the CA %s: %w", f, withPasswordAdvice(err, "--tls.ca-password-file, or ssl.truststore.password"))
	}
	return poolOf(certificates), nil
}

func poolOf(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, c := range certificates {
		pool.AddCert(c)
	}
	return pool
}

// identities returns the client's certificates. One file may hold both certificate and key.
func (s Settings) identities() ([]tls.Certificate, error) {
	cert, key := tlsFile{s.TLS.Cert, s.TLS.CertFile}, tlsFile{string(s.TLS.Key), s.TLS.KeyFile}
	files := slices.Compact(slices.DeleteFunc([]tlsFile{cert, key}, func(f tlsFile) bool { return !f.given() }))
	if len(files) == 0 {
		return nil, nil
	}
	identities, err := s.Passwords.readIdentities(files)
	if err != nil && !cert.given() {
		err = fmt.Errorf("%w; cert_file must be configured too, unless the key's file holds the certificate", err)
	}
	return identities, err
}

func (p Passwords) readIdentities(files []tlsFile) ([]tls.Certificate, error) {
	storePassword, storeErr := p.Cert.read()
	keyPassword, keyErr := p.Key.read()
	if err := cmp.Or(storeErr, keyErr); err != nil {
		return nil, err
	}
	var all keystore.Store
	for _, f := range files {
		var store keystore.Store
		content, err := f.read()
		if err == nil {
			store, err = keystore.Read(content, keystore.Passwords{Store: storePassword, Key: keyPassword})
		}
		if err != nil {
			return nil, fmt.Errorf("cannot use the client certificate or key %s: %w", f,
				withPasswordAdvice(err, "--tls.key-password-file, or ssl.keystore.password and ssl.key.password"))
		}
		all.Certificates, all.Keys = append(all.Certificates, store.Certificates...), append(all.Keys, store.Keys...)
	}
	identities, err := all.Identities()
	if err != nil {
		return nil, fmt.Errorf("cannot use the client certificate %s: %w", files[0], err)
	}
	return identities, nil
}

func withPasswordAdvice(err error, setting string) error {
	if errors.Is(err, keystore.ErrPassword) {
		return fmt.Errorf("%w (%s)", err, setting)
	}
	return err
}
