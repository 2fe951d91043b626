package keystore

import (
	"bytes"
	"crypto"
	"crypto/cipher"
	"crypto/des"  //nolint:gosec // the file's author chose the cipher
	"crypto/sha1" //nolint:gosec // the same
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"math/big"
	"slices"

	"github.com/youmark/pkcs8"
	"golang.org/x/text/encoding/unicode"
)

var (
	oidPBES2        = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 5, 13}
	oidSHA1With3DES = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 12, 1, 3}
)

// encryptedKey is PKCS #8's EncryptedPrivateKeyInfo.
type encryptedKey struct {
	Algorithm pkix.AlgorithmIdentifier
	Data      []byte
}

func isEncryptedKey(der []byte) bool {
	_, err := asn1.Unmarshal(der, new(encryptedKey))
	return err == nil
}

func decryptKey(der []byte, password string) (crypto.Signer, error) {
	var encrypted encryptedKey
	if _, err := asn1.Unmarshal(der, &encrypted); err != nil {
		return signer(nil, err)
	}
	switch scheme := encrypted.Algorithm.Algorithm; {
	case password == "":
		return nil, ErrPassword
	case scheme.Equal(oidSHA1With3DES):
		return parseDecryptedKey(encrypted.decrypt3DES(password))
	case scheme.Equal(oidPBES2):
		key, err := pkcs8.ParsePKCS8PrivateKey(der, []byte(password))
		if err != nil {
			return nil, fmt.Errorf("%w (%w)", ErrPassword, err)
		}
		return signer(key, nil)
	default:
		return nil, fmt.Errorf("its key is encrypted with the old scheme %s: convert it with openssl pkcs8 -topk8", scheme)
	}
}

// parseDecryptedKey blames the password, since a wrong one just decrypts to noise.
func parseDecryptedKey(der []byte) (crypto.Signer, error) {
	key, err := parseKey(der)
	if err != nil {
		return nil, ErrPassword
	}
	return key, nil
}

// decrypt3DES undoes OpenSSL's PBE-SHA1-3DES, which Kafka's users pick because Java 17
// reads it. The libraries have it only inside PKCS #12. It returns nil for a damaged key.
func (k encryptedKey) decrypt3DES(password string) []byte {
	var params struct {
		Salt       []byte
		Iterations int
	}
	_, err := asn1.Unmarshal(k.Algorithm.Parameters.FullBytes, &params)
	if err != nil || len(params.Salt) == 0 || len(k.Data) == 0 || len(k.Data)%des.BlockSize != 0 {
		return nil
	}
	const keyPurpose, ivPurpose, keySize = 1, 2, 24
	secret, _ := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().Bytes([]byte(password + "\x00"))
	block, err := des.NewTripleDESCipher(derive(keyPurpose, params.Salt, secret, params.Iterations, keySize)) //nolint:gosec // see the import
	if err != nil {
		return nil
	}
	plain := make([]byte, len(k.Data))
	cipher.NewCBCDecrypter(block, derive(ivPurpose, params.Salt, secret, params.Iterations, des.BlockSize)).CryptBlocks(plain, k.Data)
	return plain[:max(0, len(plain)-int(plain[len(plain)-1]))]
}

// derive is the key derivation of RFC 7292, appendix B.2, with SHA-1.
func derive(purpose byte, salt, secret []byte, iterations, size int) []byte {
	const v = sha1.BlockSize
	fill := func(b []byte) []byte { return bytes.Repeat(b, v)[:(len(b)+v-1)/v*v] }
	input := slices.Concat(fill(salt), fill(secret))
	var derived []byte
	for len(derived) < size {
		digest := slices.Concat(bytes.Repeat([]byte{purpose}, v), input)
		for range iterations {
			sum := sha1.Sum(digest) //nolint:gosec // see the import
			digest = sum[:]
		}
		derived = append(derived, digest...)

		step := new(big.Int).SetBytes(fill(digest)[:v])
		step.Add(step, big.NewInt(1))
		for chunk := range slices.Chunk(input, v) {
			sum := new(big.Int).SetBytes(chunk)
			sum.Add(sum, step).SetBit(sum, 8*v, 0).FillBytes(chunk)
		}
	}
	return derived[:size]
}
