package keystore

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"slices"
)

// Identities pairs each key with its certificate, followed by the issuers that the
// store has. A store lists them in any order, beside certificates that it merely trusts.
func (s Store) Identities() ([]tls.Certificate, error) {
	var identities []tls.Certificate
	for _, key := range s.Keys {
		i := slices.IndexFunc(s.Certificates, func(c *x509.Certificate) bool {
			public, ok := c.PublicKey.(interface{ Equal(crypto.PublicKey) bool })
			return ok && public.Equal(key.Public())
		})
		if i >= 0 {
			identities = append(identities, tls.Certificate{PrivateKey: key, Leaf: s.Certificates[i], Certificate: s.chain(s.Certificates[i])})
		}
	}
	switch {
	case len(s.Keys) == 0:
		return nil, errors.New("there is no private key")
	case len(s.Certificates) == 0:
		return nil, errors.New("there is no certificate")
	case len(identities) == 0:
		return nil, errors.New("the key does not belong to the certificate")
	}
	return identities, nil
}

// chain takes every issuer by name, since a CA that was renewed or cross-signed has several certificates.
func (s Store) chain(leaf *x509.Certificate) (der [][]byte) {
	chain := []*x509.Certificate{leaf}
	for i := 0; i < len(chain); i++ {
		der = append(der, chain[i].Raw)
		for _, c := range s.Certificates {
			if bytes.Equal(c.RawSubject, chain[i].RawIssuer) && !slices.ContainsFunc(chain, c.Equal) {
				chain = append(chain, c)
			}
		}
	}
	return der
}
