package keystore

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/x509"
	"encoding/asn1"
	"errors"
	"fmt"
	"io"

	jks "github.com/pavlo-v-chernykh/keystore-go/v4"
	"golang.org/x/text/encoding/charmap"
	"software.sslmate.com/src/go-pkcs12"
)

const convertAdvice = "copy the entry that you need to a new store with keytool -importkeystore -deststoretype pkcs12 -srcalias"

func (r reader) readJKS(content []byte) (Store, error) {
	var store Store
	entries := jks.New(jks.WithOrderedAliases(), jks.WithCaseExactAliases())
	// The store's password only guards a checksum at the end. Like Java, go on without it.
	rest := bytes.NewReader(content)
	switch err := entries.Load(rest, jksPassword(r.Store)); {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), err != nil && rest.Len() > 0:
		return store, errors.New("the JKS store is damaged or cut short")
	case err != nil && r.Store != "":
		return store, ErrPassword
	}
	for _, alias := range entries.Aliases() {
		if trusted, err := entries.GetTrustedCertificateEntry(alias); err == nil {
			store.addCertificate(trusted.Certificate.Content)
			continue
		}
		chain, _ := entries.GetPrivateKeyEntryCertificateChain(alias)
		for _, certificate := range chain {
			store.addCertificate(certificate.Content)
		}
		if !r.wantKeys {
			continue
		}
		entry, err := entries.GetPrivateKeyEntry(alias, jksPassword(r.keyPassword()))
		if err != nil {
			return store, fmt.Errorf("for the key %q, %w", alias, ErrPassword)
		}
		key, err := parseKey(entry.PrivateKey)
		if err != nil {
			return store, err
		}
		store.Keys = append(store.Keys, key)
	}
	return store, nil
}

// jksPassword gives a byte for each character, which the library widens to Java's char.
func jksPassword(password string) []byte {
	latin1, _ := charmap.ISO8859_1.NewEncoder().Bytes([]byte(password))
	return latin1
}

// readPKCS12 takes a store with one key, or one with only trusted certificates.
func (r reader) readPKCS12(content []byte) (Store, error) {
	if _, err := asn1.Unmarshal(content, new(asn1.RawValue)); err != nil {
		return Store{}, fmt.Errorf("%w, or is cut short", errUnknownFormat)
	}
	password := cmp.Or(r.Store, r.Key)
	if certificates, err := pkcs12.DecodeTrustStore(content, password); err == nil {
		return Store{Certificates: certificates}, nil
	}
	key, first, others, err := pkcs12.DecodeChain(content, password)
	switch {
	case err == nil:
		usable, err := signer(key, nil)
		return Store{Certificates: append([]*x509.Certificate{first}, others...), Keys: []crypto.Signer{usable}}, err
	case errors.Is(err, pkcs12.ErrIncorrectPassword), errors.Is(err, pkcs12.ErrDecryption):
		return Store{}, ErrPassword
	default:
		return Store{}, fmt.Errorf("%w: give certificates that are not marked as trusted as PEM; of several keys, %s", err, convertAdvice)
	}
}
