// Package keystore reads certificates and private keys from PEM, DER, JKS and
// PKCS #12. It goes by the content, since Java's stores are often misnamed.
package keystore

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/x509"
	"errors"
)

// ErrPassword means that a password is missing or wrong.
var ErrPassword = errors.New("the password is missing or wrong")

// Passwords unlock a store. When only one is given, it serves for both.
type Passwords struct {
	Store, Key string
}

// Store is what a file holds.
type Store struct {
	Certificates []*x509.Certificate
	Keys         []crypto.Signer
}

// Read returns the certificates and keys in content. Its errors quote neither content nor a password.
func Read(content []byte, passwords Passwords) (Store, error) {
	return reader{Passwords: passwords, wantKeys: true}.read(content)
}

// ReadCertificates needs no password for keys, which it skips.
func ReadCertificates(content []byte, password string) ([]*x509.Certificate, error) {
	store, err := reader{Passwords: Passwords{Store: password}}.read(content)
	if err == nil && len(store.Certificates) == 0 {
		err = errors.New("it holds no certificate")
	}
	return store.Certificates, err
}

type reader struct {
	Passwords
	wantKeys bool
}

func (r reader) keyPassword() string { return cmp.Or(r.Key, r.Store) }

const derSequence = 0x30

var (
	jksMagic   = []byte{0xFE, 0xED, 0xFE, 0xED}
	jceksMagic = []byte{0xCE, 0xCE, 0xCE, 0xCE}
)

func (r reader) read(content []byte) (store Store, err error) {
	defer func() {
		if recover() != nil { // the decrypting libraries trust the lengths in a file
			store, err = Store{}, errors.New("it is damaged")
		}
	}()
	switch {
	case len(content) == 0:
		return store, errors.New("it is empty")
	case bytes.HasPrefix(content, jksMagic):
		return r.readJKS(content)
	case bytes.HasPrefix(content, jceksMagic):
		return store, errors.New("it is a JCEKS store: " + convertAdvice)
	case bytes.Contains(content, []byte("-----BEGIN")):
		return r.readPEM(content)
	case content[0] == derSequence:
		return r.readDER(content)
	default:
		return store, errUnknownFormat
	}
}

var errUnknownFormat = errors.New("it is not PEM, DER, JKS or PKCS #12")

// readDER tells apart the formats that are one ASN.1 sequence.
func (r reader) readDER(der []byte) (Store, error) {
	if certificates, err := x509.ParseCertificates(der); err == nil {
		return Store{Certificates: certificates}, nil
	}
	key, err := parseKey(der)
	if err != nil && isEncryptedKey(der) {
		key, err = decryptKey(der, r.keyPassword())
	} else if err != nil {
		return r.readPKCS12(der)
	}
	return Store{Keys: []crypto.Signer{key}}, err
}

// parseKey takes an unencrypted key in PKCS #8, PKCS #1 or SEC 1.
func parseKey(der []byte) (crypto.Signer, error) {
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key, nil
	}
	if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key, nil
	}
	return signer(x509.ParsePKCS8PrivateKey(der))
}

func signer(key any, err error) (crypto.Signer, error) {
	if usable, ok := key.(crypto.Signer); ok && err == nil {
		return usable, nil
	}
	return nil, errors.New("its key is damaged, or is not RSA, ECDSA or Ed25519")
}
