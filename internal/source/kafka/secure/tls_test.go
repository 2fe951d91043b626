package secure

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/config"
)

// selfSigned returns a server's certificate, and the same as a CA in PEM.
func selfSigned(t *testing.T, commonName string, dnsNames ...string) (tls.Certificate, string) {
	public, key, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: commonName}, DNSNames: dnsNames, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
	if err != nil {
		t.Fatal(err)
	}
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func TestHostChecks(t *testing.T) {
	_, otherCA := selfSigned(t, "kafka.test")
	for name, row := range map[string]struct {
		check      HostCheck
		host       string
		names      []string // the common name, then the DNS names
		ca, advice string
	}{
		"common name refused":     {AlternativeNames, "kafka.test", []string{"kafka.test"}, "", "set --tls.accept-common-name"},
		"common name":             {CommonNameToo, "kafka.test", []string{"Kafka.test"}, "", ""},
		"wildcard common name":    {CommonNameToo, "a.kafka.test", []string{"*.kafka.test"}, "", ""},
		"another common name":     {CommonNameToo, "kafka.test", []string{"other.test"}, "", "is for another name"},
		"common name and address": {CommonNameToo, "127.0.0.1", []string{"kafka.test"}, "", "is for another name"},
		"DNS names win":           {CommonNameToo, "kafka.test", []string{"kafka.test", "other.test"}, "", "is for another name"},
		"common name, other CA":   {CommonNameToo, "kafka.test", []string{"kafka.test"}, otherCA, "unknown CA"},
		"no host check":           {NoHostCheck, "kafka.test", []string{"other.test"}, "", ""},
		"no host check, other CA": {NoHostCheck, "kafka.test", []string{"kafka.test"}, otherCA, "unknown CA"},
	} {
		t.Run(name, func(t *testing.T) {
			certificate, ca := selfSigned(t, row.names[0], row.names[1:]...)
			if row.ca != "" {
				ca = row.ca
			}
			server := httptest.NewUnstartedServer(nil)
			server.TLS, server.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{certificate}}, log.New(io.Discard, "", 0)
			server.StartTLS()
			defer server.Close()

			s := Settings{TLS: &config.TLSConfig{CA: ca}, HostCheck: row.check}.For(row.host + ":9093")
			c, err := s.tlsConfig()
			if err != nil {
				t.Fatal(err)
			}
			client, err := tls.Dial("tcp", server.Listener.Addr().String(), c)
			if err == nil {
				_ = client.Close()
			}
			if err = s.Explain(err, nil); (err == nil) != (row.advice == "") || err != nil && !strings.Contains(err.Error(), row.advice) {
				t.Errorf("want %q, got %v", row.advice, err)
			}
		})
	}
}
