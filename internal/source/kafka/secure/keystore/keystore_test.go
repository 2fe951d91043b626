package keystore_test

import (
	"bytes"
	"crypto/tls"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lagwatch/lagwatch/internal/source/kafka/secure/keystore"
)

// The passwords of testdata/make.sh.
const storePassword, keyPassword = "hunter2-store", "hunter2-key"

func read(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestEveryFormatGivesTheSameKeyAndChain(t *testing.T) {
	want, err := tls.X509KeyPair(read(t, "chain.pem"), read(t, "client-key.pem"))
	if err != nil {
		t.Fatal(err)
	}
	for files, passwords := range map[string]keystore.Passwords{
		"chain.pem client-key.pem":            {},
		"intermediate.pem client.der key.der": {},
		"chain.pem key-pbes2.pem":             {Key: keyPassword},
		"chain.pem key-pbes2.der":             {Store: keyPassword},
		"chain.pem key-3des.pem":              {Key: keyPassword},
		"chain.pem key-traditional.pem":       {Key: keyPassword},
		"openssl.p12":                         {Key: storePassword},
		"legacy.p12":                          {Store: storePassword},
		"keytool.p12":                         {Store: storePassword},
		"keytool.jks":                         {Store: storePassword, Key: keyPassword},
	} {
		t.Run(files, func(t *testing.T) {
			var all keystore.Store
			for name := range strings.FieldsSeq(files) {
				store, err := keystore.Read(read(t, name), passwords)
				if err != nil {
					t.Fatal(err)
				}
				all.Certificates, all.Keys = append(all.Certificates, store.Certificates...), append(all.Keys, store.Keys...)
			}
			got, err := all.Identities()
			if err != nil || len(got) != 1 || len(got[0].Certificate) < 2 || !slices.EqualFunc(got[0].Certificate[:2], want.Certificate, bytes.Equal) {
				t.Errorf("want the client's certificate and then its issuer, got %d identities and %v", len(got), err)
			}
		})
	}
}

func TestEveryFormatGivesTheSameCA(t *testing.T) {
	pem := string(read(t, "root.pem"))
	for name, row := range map[string]struct {
		content  []byte
		password string
	}{
		"DER":                    {read(t, "root.der"), ""},
		"JKS":                    {read(t, "trust.jks"), storePassword},
		"JKS with no password":   {read(t, "trust.jks"), ""},
		"PKCS #12":               {read(t, "trust.p12"), storePassword},
		"PEM from Windows":       {[]byte("\uFEFF" + strings.ReplaceAll(pem, "\n", " \r\n")), ""},
		"PEM in one line":        {[]byte(strings.ReplaceAll(pem, "\n", "")), ""},
		"PEM indented":           {[]byte("subject=root\n  " + strings.ReplaceAll(pem, "\n", "\n  ")), ""},
		"PEM after a locked key": {append(read(t, "key-pbes2.pem"), pem...), ""},
	} {
		got, err := keystore.ReadCertificates(row.content, row.password)
		if err != nil || len(got) != 1 || !bytes.Equal(got[0].Raw, read(t, "root.der")) {
			t.Errorf("%s: got %d certificates and %v", name, len(got), err)
		}
	}
}

func TestWrongAndMissingPasswordsAreNamed(t *testing.T) {
	for name := range strings.FieldsSeq("key-pbes2.pem key-pbes2.der key-3des.pem key-traditional.pem openssl.p12 legacy.p12 keytool.jks trust.p12") {
		for _, password := range []string{"", "hunter2-wrong"} {
			_, err := keystore.Read(read(t, name), keystore.Passwords{Store: password})
			if !errors.Is(err, keystore.ErrPassword) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s with the password %q: %v", name, password, err)
			}
		}
	}
}

func TestUnusableFilesAreNamed(t *testing.T) {
	for want, content := range map[string][]byte{
		"is empty":                  nil,
		"not PEM, DER, JKS or PKCS": []byte("hunter2"),
		"PEM is damaged":            read(t, "root.pem")[:200],
		"JKS store is damaged":      read(t, "trust.jks")[:200],
		"or is cut short":           read(t, "trust.p12")[:200],
		"JCEKS":                     {0xCE, 0xCE, 0xCE, 0xCE, 0, 0, 0, 2},
		"not marked as trusted":     read(t, "unmarked.p12"),
		"holds no certificate":      read(t, "client-key.pem"),
	} {
		if _, err := keystore.ReadCertificates(content, storePassword); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
	store, _ := keystore.Read(append(read(t, "root.pem"), read(t, "client-key.pem")...), keystore.Passwords{})
	if _, err := store.Identities(); err == nil || !strings.Contains(err.Error(), "does not belong") {
		t.Errorf("a key with another's certificate: %v", err)
	}
}

func FuzzRead(f *testing.F) {
	for name := range strings.FieldsSeq("chain.pem key.der key-3des.pem key-traditional.pem keytool.jks") {
		f.Add(read(f, name))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		store, err := keystore.Read(content, keystore.Passwords{Key: keyPassword})
		if err != nil {
			if strings.Contains(err.Error(), keyPassword) && !bytes.Contains(content, []byte(keyPassword)) {
				t.Errorf("the error has the password: %v", err)
			}
			return
		}
		identities, _ := store.Identities()
		for _, identity := range identities {
			if !bytes.Equal(identity.Certificate[0], identity.Leaf.Raw) {
				t.Error("a chain does not start with the key's own certificate")
			}
		}
	})
}
