package secure_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

// The passwords of the files in fixture.
const storePassword, keyPassword = secretMark + "-store", secretMark + "-key"

// fixture is a file made by keytool or OpenSSL. The STORES listener trusts its root, and
// serves its certificate, which has only the common name "client".
func fixture(name string) string {
	path, _ := filepath.Abs(filepath.Join("..", "..", "source", "kafka", "secure", "keystore", "testdata", name))
	return path
}

func (c *cluster) properties(t *testing.T, listener string, lines ...string) string {
	return write(t, "client.properties", "bootstrap.servers="+c.ListenerAddr(listener)+"\nclient.id=ops\n"+strings.Join(lines, "\n")+"\n")
}

func scramLogin(user, password string) string {
	return "sasl.mechanism=SCRAM-SHA-512\nsasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \\\n" +
		fmt.Sprintf("    username=%q \\\n    password=\"%s\";", user, strings.ReplaceAll(password, "ª", `\u00aa`))
}

// inlinePEM continues each line with a backslash. Java reads a chain only if its lines also end with \n.
func inlinePEM(t *testing.T, path, lineEnd string) string {
	return strings.ReplaceAll(strings.TrimSpace(read(t, path)), "\n", lineEnd+"\\\n")
}

var javasBillingRow = regexp.MustCompile(`(?m)^billing +orders +0 +4 +10 +6 `)

// agreesWithJava gives each file to kafka-consumer-groups and to lagwatch. Both must see a lag of 6, or both refuse.
func (c *cluster) agreesWithJava(t *testing.T) {
	const noHostCheck, modules = "ssl.endpoint.identification.algorithm=", "org.apache.kafka.common.security."
	tokens := serveTokens(t, time.Hour, c.issuer.sign)
	noHosts := write(t, "hosts", "") // or Java would ask the KDC for kafka/localhost
	secrets := write(t, "secrets.properties", "password="+password)
	for _, row := range []struct {
		name, listener string
		lines          []string
		refusal        string
	}{
		{name: "SCRAM over TLS, saved on Windows", listener: "BOTH", lines: []string{"security.protocol = sasl_ssl \r", "ssl.truststore.type=PEM\r",
			"ssl.truststore.location=" + c.ca.file + "\r", strings.ReplaceAll(scramLogin("lagwatch", password), "\n", "\r\n")}},
		{name: "PLAIN through a config provider", listener: "LOGIN", lines: []string{"security.protocol=SASL_PLAINTEXT", "sasl.mechanism=PLAIN",
			"config.providers=file", "config.providers.file.class=org.apache.kafka.common.config.provider.FileConfigProvider",
			"sasl.jaas.config=" + modules + "plain.PlainLoginModule required username='lagwatch' password='${file:" + secrets + ":password}';"}},
		{name: "JKS", listener: "STORES", lines: []string{"security.protocol=SSL", noHostCheck, "ssl.truststore.location=" + fixture("trust.jks"),
			"ssl.keystore.location=" + fixture("keytool.jks"), "ssl.keystore.password=" + storePassword, "ssl.key.password=" + keyPassword}},
		{name: "PKCS 12", listener: "STORES", lines: []string{"security.protocol=SSL", noHostCheck, "ssl.enabled.protocols=TLSv1.2",
			"ssl.truststore.location=" + fixture("trust.p12"), "ssl.truststore.password=" + storePassword,
			"ssl.keystore.type=PKCS12", "ssl.keystore.location=" + fixture("keytool.p12"), "ssl.keystore.password=" + storePassword}},
		{name: "inline PEM with an encrypted key", listener: "STORES", lines: []string{"security.protocol=SSL", noHostCheck,
			"ssl.truststore.type=PEM", "ssl.truststore.certificates=" + inlinePEM(t, fixture("root.pem"), " "),
			"ssl.keystore.type=PEM", "ssl.keystore.certificate.chain=" + inlinePEM(t, fixture("chain.pem"), `\n`),
			"ssl.keystore.key=" + inlinePEM(t, fixture("key-3des.pem"), " "), "ssl.key.password=" + keyPassword}},
		{name: "OAuth", listener: "OIDC", lines: []string{"security.protocol=SASL_PLAINTEXT", "sasl.mechanism=OAUTHBEARER",
			"sasl.login.callback.handler.class=" + modules + "oauthbearer.OAuthBearerLoginCallbackHandler",
			"sasl.oauthbearer.token.endpoint.url=" + tokens, "sasl.oauthbearer.header.urlencode=true",
			"sasl.jaas.config=" + modules + "oauthbearer.OAuthBearerLoginModule required clientId='lagwatch' scope='kafka' extension_logicalCluster='lkc-1' " +
				"clientSecret='" + strings.ReplaceAll(password, "ª", `\u00aa`) + "';"}},
		{name: "unsigned OAuth", listener: "LOGIN", lines: []string{"security.protocol=SASL_PLAINTEXT", "sasl.mechanism=OAUTHBEARER",
			"sasl.jaas.config=" + modules + `oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="lagwatch" unsecuredLoginListClaim_scope="|a|kafka";`}},
		{name: "Kerberos", listener: "LOGIN", lines: []string{"security.protocol=SASL_PLAINTEXT", "sasl.kerberos.service.name=kafka",
			fmt.Sprintf(`sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true keyTab=%q principal="lagwatch";`, c.kdc.userKeytab)}},
		{name: "ticket cache", listener: "LOGIN", lines: []string{"security.protocol=SASL_PLAINTEXT", "sasl.mechanism=GSSAPI",
			fmt.Sprintf(`sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required serviceName=kafka useTicketCache=true ticketCache=%q;`, c.kdc.userTickets)}},

		{name: "host name checked", listener: "STORES", refusal: "is for another name",
			lines: []string{"security.protocol=SSL", "ssl.truststore.location=" + fixture("trust.jks")}},
		{name: "CA checked without the host name", listener: "TLS", refusal: "unknown CA",
			lines: []string{"security.protocol=SSL", noHostCheck, "ssl.truststore.location=" + fixture("trust.jks")}},
	} {
		t.Run(row.name, func(t *testing.T) {
			path := c.properties(t, row.listener, row.lines...)
			table, err := c.RunJava(t.Context(), "-Djava.security.krb5.conf="+c.kdc.config, "-Djdk.net.hosts.file="+noHosts,
				"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls="+tokens,
				"org.apache.kafka.tools.consumer.group.ConsumerGroupCommand", "--bootstrap-server", c.ListenerAddr(row.listener),
				"--command-config", path, "--timeout", fmt.Sprint(testbed.Patience.Milliseconds()), "--describe", "--group", "billing")
			r := c.check(t, attempt{args: []string{"--command-config=" + path}, env: testbed.Env{"KRB5_CONFIG=" + c.kdc.config}})
			switch {
			case row.refusal == "" && (!javasBillingRow.MatchString(table) || r.Code != 0 || !billingRow.MatchString(r.Stdout) || r.Stderr != ""):
				t.Errorf("want a lag of 6 from both; lagwatch gave %+v, and Java %.3000s %v", r, table, err)
			case row.refusal != "" && (!strings.Contains(fmt.Sprint(table, err), "SSL handshake failed") || r.Code != 3 || !strings.Contains(r.Stderr, row.refusal)):
				t.Errorf("want both to refuse; lagwatch gave %+v, and Java %s %v", r, table, err)
			}
		})
	}
}

func (c *cluster) storesThroughFlags(t *testing.T) {
	store, key := write(t, "store", storePassword+"\n"), write(t, "key", keyPassword+"\n")
	const commonName = "--tls.enabled --tls.accept-common-name --tls.server-name=client "
	file := write(t, "lagwatch.yml", fmt.Sprintf("clusters: {servers: %q, tls: {accept_common_name: true, server_name: client, "+
		"ca_file: %s, ca_password_file: %s, cert_file: %s, cert_password_file: %[3]s, key_password_file: %[5]s}}",
		c.ListenerAddr("STORES"), fixture("trust.p12"), store, fixture("keytool.jks"), key))
	for name, args := range map[string][]string{
		"JKS": {"--tls.ca-file=" + fixture("trust.jks"), "--tls.cert-file=" + fixture("keytool.jks"), "--tls.key-password-file=" + key, "--tls.cert-password-file=" + store},
		"PKCS 12": append(keyPair(fixture("openssl.p12"), fixture("openssl.p12")),
			"--tls.ca-file="+fixture("trust.p12"), "--tls.ca-password-file="+store, "--tls.key-password-file="+store),
		"DER":           append(keyPair(fixture("chain.pem"), fixture("key.der")), "--tls.ca-file="+fixture("root.der")),
		"encrypted PEM": append(keyPair(fixture("chain.pem"), fixture("key-pbes2.pem")), "--tls.ca-file="+fixture("root.pem"), "--tls.key-password-file="+key),
		"config file":   nil,
	} {
		a := attempt{listener: "STORES", args: append(strings.Fields(commonName), args...)}
		if args == nil {
			a = attempt{args: []string{"--config.file=" + file}}
		}
		if r := c.check(t, a); r.Code != 0 || !billingRow.MatchString(r.Stdout) {
			t.Errorf("%s: want exit 0 and a lag of 6, got %+v", name, r)
		}
	}
	r := c.check(t, attempt{listener: "STORES", args: []string{"--tls.enabled", "--tls.server-name=client", "--tls.ca-file=" + fixture("root.pem")}})
	if r.Code != 3 || !strings.Contains(r.Stderr, "--tls.accept-common-name") {
		t.Errorf("want advice on the common name, got %+v", r)
	}
}

func (c *cluster) commandConfigRotates(t *testing.T) {
	const user = "rotating-file"
	c.user(t, user, describeGroups("billing"), onTopic("orders", kadm.OpDescribe))
	path := c.properties(t, "LOGIN", "security.protocol=SASL_PLAINTEXT", scramLogin(user, password))
	l := testbed.Serve(t, "--config.file="+write(t, "lagwatch.yml", "clusters: [{command_config: "+path+"}]"), "--log.level=debug")
	l.Await(billingLag(6))
	whileFrozen(l, func() {
		c.setPassword(t, user, kadm.ScramSha512, secretMark+"-new")
		must(t, os.Rename(c.properties(t, "LOGIN", "security.protocol=SASL_PLAINTEXT", scramLogin(user, secretMark+"-new")), path))
	})
	holdsUntil(t, l, time.Now().Add(2*reauthenticateAfter), billingLag(6))

	c.setPassword(t, user, kadm.ScramSha512, secretMark+"-unknown") // shows that the broker does ask again
	l.AwaitLog("wrong username or password")
	refuseSecrets(t, "the log", l.Log())
}
