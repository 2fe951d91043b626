package secure

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/IBM/sarama"
	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/config"
)

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func login(mechanism, jaas string, more ...string) string {
	return "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=" + mechanism + "\nsasl.jaas.config=" + jaas + ";\n" + strings.Join(more, "\n")
}

// These services cannot run here. The logins have the shapes that their manuals give.
func TestLoginsOfHostedServices(t *testing.T) {
	const oauth = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required "
	for name, row := range map[string]struct {
		file string
		want SASL
	}{
		"Confluent Cloud": {
			login("OAUTHBEARER", oauth+"clientId='id' clientSecret='s' scope='a b' extension_logicalCluster='lkc-1' extension_identityPoolId='pool-1'",
				"sasl.oauthbearer.token.endpoint.url=https://idp.test/token",
				"sasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer.secured.OAuthBearerLoginCallbackHandler"),
			SASL{Mechanism: OAuth, Username: "id", Password: "s", Scopes: []string{"a", "b"}, TokenURL: "https://idp.test/token",
				Extensions: map[string]string{"logicalCluster": "lkc-1", "identityPoolId": "pool-1"}, java: javaOAuth{unescapedSecret: true}},
		},
		"Strimzi's OAuth": {
			login("OAUTHBEARER", oauth+`oauth.client.id="id" oauth.client.secret="s" oauth.token.endpoint.uri="https://idp.test/token"`,
				"sasl.login.callback.handler.class=io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler"),
			SASL{Mechanism: OAuth, Username: "id", Password: "s", TokenURL: "https://idp.test/token",
				Scopes: []string{}, Extensions: map[string]string{}, java: javaOAuth{unescapedSecret: true}},
		},
		"Event Hubs": {
			login("PLAIN", `org.apache.kafka.common.security.plain.PlainLoginModule required username="$ConnectionString" password="Endpoint=sb://n/;Key=k="`),
			SASL{Mechanism: Plain, Username: "$ConnectionString", Password: "Endpoint=sb://n/;Key=k="},
		},
		"MSK": {
			login("AWS_MSK_IAM", `software.amazon.msk.auth.iam.IAMLoginModule required awsProfileName="ops"`,
				"sasl.client.callback.handler.class=software.amazon.msk.auth.iam.IAMClientCallbackHandler"),
			SASL{Mechanism: AWSIAM, aws: awsIdentity{profile: "ops"}},
		},
		"MSK through OAUTHBEARER": {
			login("OAUTHBEARER", oauth+`awsRoleArn="arn:aws:iam::1:role/r" awsRoleSessionName="n"`,
				"sasl.login.callback.handler.class=software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler"),
			SASL{Mechanism: AWSIAM, aws: awsIdentity{roleARN: "arn:aws:iam::1:role/r", sessionName: "n"}},
		},
	} {
		client, err := CommandConfig{Path: write(t, row.file+"\nacks=all\nsasl.login.refresh.window.factor=0.8")}.Read()
		if diff := cmp.Diff(&row.want, client.Security.SASL, cmp.AllowUnexported(SASL{}, javaOAuth{}, awsIdentity{}, tlsFile{})); diff != "" || err != nil || client.Notes != nil {
			t.Errorf("%s: %v %q %s", name, err, client.Notes, diff)
		}
	}
}

func TestWhatCannotBeHonouredIsNamed(t *testing.T) {
	const ssl, scram = "security.protocol=SSL\n", "ScramLoginModule required username=u password=hunter2"
	for file, want := range map[string]string{
		"security.protocol=TLS":                          `line 1: security.protocol: is not one of`,
		"security.protocol=SASL_SSL":                     "sasl.jaas.config: is missing",
		ssl + "ssl.keystore.type=PKCS11":                 "ssl.keystore.type",
		ssl + "ssl.engine.factory.class=a.B":             "ssl.engine.factory.class",
		ssl + "ssl.enabled.protocols=SSLv3":              "ssl.enabled.protocols",
		ssl + `ssl.endpoint.identification.algorithm=""`: "remove the quotes round ssl.endpoint",
		`security.protocol="SSL"`:                        "remove the quotes round security.protocol",
		ssl + "ssl.truststore.location=none.jks":         "open none.jks",
		ssl + "ssl.keystore.key=hunter2":                 "key that is given inline: it is not PEM",
		ssl + "ssl.truststore.location=keystore/testdata/trust.p12\nssl.truststore.password=hunter2": "ssl.truststore.password",

		login("", scram):     "GSSAPI unless given",
		login("NTLM", scram): "sasl.mechanism",
		login("PLAIN", "PlainLoginModule required\npassword=hunter2"):              `end each but the last with \`,
		login("SCRAM-SHA-256", scram+" tokenauth=true"):                            "tokenauth",
		login("PLAIN", scram, "sasl.client.callback.handler.class=a.B"):            "line 4: sasl.client.callback.handler.class: lagwatch cannot run the Java class",
		login("GSSAPI", "Krb5LoginModule required"):                                "keyTab and principal",
		login("OAUTHBEARER", "OAuthBearerLoginModule required"):                    "sasl.oauthbearer.token.endpoint.url: is missing",
		login("AWS_MSK_IAM", "IAMLoginModule required awsRoleAccessKeyId=hunter2"): "awsRoleAccessKeyId",
	} {
		err := Settings{CommandConfig: CommandConfig{Path: write(t, file)}}.Validate()
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: want an error with %q and no secret, got %v", file, want, err)
		}
	}

	client, err := CommandConfig{Path: write(t, "Security.Protocol=ssl\nssl.cipher.suites=TLS_AES_128_GCM_SHA256\nssl.enabled.protocols=TLSv1.2")}.Read()
	if err != nil || len(client.Notes) != 1 || !strings.Contains(client.Notes[0], "ssl.cipher.suites has no effect") ||
		client.Security.TLS.MaxVersion != config.TLSVersion(tls.VersionTLS12) {
		t.Errorf("want TLS 1.2 and a note on the ciphers, got %+v and %v", client, err)
	}
}

func TestOAuthServerWithItsOwnCA(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, secret, _ := r.BasicAuth()
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"access_token":%q}`, secret)
	}))
	defer server.Close()
	ca := write(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	for encode, want := range map[string]string{"false": "a+b", "true": "a%2Bb"} {
		path := write(t, login("OAUTHBEARER", `OAuthBearerLoginModule required clientId=id clientSecret="a+b" extension_pool=p ssl.truststore.location="`+ca+`"`,
			"sasl.oauthbearer.token.endpoint.url="+server.URL, "sasl.oauthbearer.header.urlencode="+encode))
		c := sarama.NewConfig()
		if err := (Settings{CommandConfig: CommandConfig{Path: path}}).Apply(c); err != nil {
			t.Fatal(err)
		}
		if token, err := c.Net.SASL.TokenProvider.Token(); err != nil || token.Token != want || token.Extensions["pool"] != "p" {
			t.Errorf("urlencode=%s: want the secret sent as %s and the extension, got %+v and %v", encode, want, token, err)
		}
	}
}
