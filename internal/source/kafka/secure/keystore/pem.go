package keystore

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"regexp"
	"strings"
)

// looseBlock is a PEM block that may be indented, or joined into one line as in a properties file.
var looseBlock = regexp.MustCompile(`(-----BEGIN [A-Z0-9 ]+-----)([\sA-Za-z0-9+/=]*)(-----END [A-Z0-9 ]+-----)`)

func (r reader) readPEM(content []byte) (Store, error) {
	content = looseBlock.ReplaceAllFunc(content, func(block []byte) []byte {
		parts := looseBlock.FindSubmatch(block)
		return bytes.Join([][]byte{nil, parts[1], bytes.Join(bytes.Fields(parts[2]), nil), parts[3], nil}, []byte("\n"))
	})
	var store Store
	block, rest := pem.Decode(content)
	if block == nil {
		return store, errors.New("its PEM is damaged or cut short")
	}
	for ; block != nil; block, rest = pem.Decode(rest) {
		switch {
		case block.Type == "CERTIFICATE":
			store.addCertificate(block.Bytes)
		case r.wantKeys && strings.HasSuffix(block.Type, "PRIVATE KEY"):
			key, err := r.pemKey(block)
			if err != nil {
				return store, err
			}
			store.Keys = append(store.Keys, key)
		}
	}
	return store, nil
}

// addCertificate skips one that Go refuses, so that an odd CA does not spoil a whole bundle.
func (s *Store) addCertificate(der []byte) {
	if certificate, err := x509.ParseCertificate(der); err == nil {
		s.Certificates = append(s.Certificates, certificate)
	}
}

//nolint:staticcheck // OpenSSL's traditional encryption is weak, but the keys exist
func (r reader) pemKey(block *pem.Block) (crypto.Signer, error) {
	switch {
	case block.Type == "ENCRYPTED PRIVATE KEY":
		return decryptKey(block.Bytes, r.keyPassword())
	case x509.IsEncryptedPEMBlock(block):
		der, _ := x509.DecryptPEMBlock(block, []byte(r.keyPassword()))
		return parseDecryptedKey(der)
	default:
		return parseKey(block.Bytes)
	}
}
