package secure

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/common/config"

	"github.com/lagwatch/lagwatch/internal/source/kafka/secure/javaconfig"
	"github.com/lagwatch/lagwatch/internal/source/secrets"
)

// CommandConfig is the client.properties that Kafka's own tools take.
type CommandConfig struct {
	Path string

	// Java takes these two from outside the file.
	KerberosConfig, AWSRegion string
}

// Client is what a command config says.
type Client struct {
	Servers   string // bootstrap.servers; may be empty
	ServersAt string // its line and key, for errors
	Security  Settings
	Notes     []string // one for each security setting that has no effect
}

// Read reads the file as it now is.
func (c CommandConfig) Read() (Client, error) {
	file, err := javaconfig.ReadProperties(c.Path)
	if err != nil {
		return Client{}, err
	}
	p := newProperties(file)
	client := Client{Servers: p.take("bootstrap.servers"), ServersAt: p.place("bootstrap.servers")}
	protocol := strings.ToUpper(cmp.Or(p.take("security.protocol"), "PLAINTEXT"))
	transport, hasLogin := strings.CutPrefix(protocol, "SASL_")
	switch transport {
	case "SSL":
		p.readTLS(&client.Security)
	case "PLAINTEXT":
	default:
		p.fail("security.protocol", "is not one of PLAINTEXT, SSL, SASL_PLAINTEXT and SASL_SSL")
	}
	if hasLogin {
		client.Security.SASL = p.readLogin(c)
	}
	if p.err != nil {
		return Client{}, fmt.Errorf("%s: %w%s", c.Path, p.err, p.quotesHint())
	}
	for _, key := range p.unused() {
		reason := "lagwatch has no such setting"
		if strings.HasPrefix(key, "ssl.") && transport != "SSL" || strings.HasPrefix(key, "sasl.") && !hasLogin {
			reason = "security.protocol is " + protocol
		}
		client.Notes = append(client.Notes, fmt.Sprintf("%s: %s has no effect: %s", c.Path, key, reason))
	}
	return client, nil
}

// properties hands out a file's values, and remembers which were asked for and the first error.
type properties struct {
	values map[string]string
	lines  map[string]int
	used   map[string]bool
	err    error
}

// unprintedKey matches the keys whose values hold secrets or PEM, and are never shown.
var unprintedKey = regexp.MustCompile(`(?i)password|secret|jaas|\.key$|certificate`)

func newProperties(file javaconfig.Properties) *properties {
	p := &properties{values: maps.Clone(file.Values), lines: file.Lines, used: map[string]bool{}}
	for _, key := range slices.Sorted(maps.Keys(file.Values)) {
		if _, has := p.values[strings.ToLower(key)]; !has {
			p.values[strings.ToLower(key)] = file.Values[key]
		}
		if err := secrets.CheckPlain(file.Values[key]); err != nil && !unprintedKey.MatchString(key) {
			p.fail(strings.ToLower(key), err.Error())
		}
	}
	return p
}

func (p *properties) take(key string) string {
	p.used[key] = true
	value, err := javaconfig.Expand(p.values[key], p.values)
	if err != nil {
		p.fail(key, err.Error())
	}
	return value
}

// fail notes what is wrong with a key. The problem must not repeat the value: see package secrets.
func (p *properties) fail(key, problem string) {
	p.err = cmp.Or(p.err, errors.New(p.place(key)+": "+problem))
}

// dottedKey matches Kafka's keys. Any other may be the end of a password that was broken in two.
var dottedKey = regexp.MustCompile(`^[a-z]+(\.[a-z]+)+$`)

func (p *properties) place(key string) string {
	switch line := p.lines[key]; {
	case !dottedKey.MatchString(key):
		return fmt.Sprintf("line %d", line)
	case line == 0:
		return key
	default:
		return fmt.Sprintf("line %d: %s", line, key)
	}
}

// quotesHint names a value in quotes, which often is why a file fails.
func (p *properties) quotesHint() string {
	for _, key := range slices.Sorted(maps.Keys(p.used)) {
		if value := p.values[key]; len(value) > 1 && strings.ContainsAny(value[:1], `"'`) && value[0] == value[len(value)-1] {
			return fmt.Sprintf(" (remove the quotes round %s: a properties file keeps them)", key)
		}
	}
	return ""
}

var (
	securityKey = regexp.MustCompile(`^(ssl|sasl|security)\.[a-z0-9.]+$`)
	// javaTuning matches the settings for how Java renews and retries, which change no outcome.
	javaTuning = regexp.MustCompile(`^sasl\.(login\.(refresh|retry|connect|read)|kerberos\.(kinit|ticket|min))\.|` +
		`^ssl\.(protocol|(key|trust)manager\.algorithm|secure\.random\.implementation)$`)
)

// unused lists the security settings that nothing asked for. Other keys do not concern a monitor.
func (p *properties) unused() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.values)), func(key string) bool {
		return p.used[key] || p.values[key] == "" || !securityKey.MatchString(key) || javaTuning.MatchString(key)
	})
}

func (p *properties) readTLS(s *Settings) {
	s.TLS = &config.TLSConfig{
		CA: p.take("ssl.truststore.certificates"), CAFile: p.take("ssl.truststore.location"),
		Cert: p.take("ssl.keystore.certificate.chain"), CertFile: p.take("ssl.keystore.location"),
		Key: config.Secret(p.take("ssl.keystore.key")),
	}
	password := func(key string) Password { return Password{Value: config.Secret(p.take(key))} }
	s.Passwords = Passwords{CA: password("ssl.truststore.password"), Cert: password("ssl.keystore.password"), Key: password("ssl.key.password")}
	for _, key := range []string{"ssl.truststore.type", "ssl.keystore.type"} {
		if kind := p.take(key); !slices.Contains([]string{"", "JKS", "PKCS12", "PEM"}, strings.ToUpper(kind)) {
			p.fail(key, "is not one of JKS, PKCS12 and PEM")
		}
	}
	if class := p.take("ssl.engine.factory.class"); class != "" && !strings.HasSuffix(class, ".DefaultSslEngineFactory") {
		p.fail("ssl.engine.factory.class", cannotRunClass)
	}

	const hostCheckKey = "ssl.endpoint.identification.algorithm"
	_, given := p.values[hostCheckKey]
	switch algorithm := p.take(hostCheckKey); {
	case !given, strings.EqualFold(algorithm, "https"):
		s.HostCheck = CommonNameToo
	case algorithm == "":
		s.HostCheck = NoHostCheck
	default:
		p.fail(hostCheckKey, "is not https; to check no host name, leave the value empty")
	}
	p.readTLSVersions(s.TLS)
}

var javaTLSVersions = map[string]string{"TLSV1": "TLS10", "TLSV1.1": "TLS11", "TLSV1.2": "TLS12", "TLSV1.3": "TLS13"}

func (p *properties) readTLSVersions(c *config.TLSConfig) {
	var versions []config.TLSVersion
	for name := range strings.FieldsSeq(strings.ReplaceAll(p.take("ssl.enabled.protocols"), ",", " ")) {
		version, known := config.TLSVersions[javaTLSVersions[strings.ToUpper(name)]]
		if !known {
			p.fail("ssl.enabled.protocols", "has a name that is not one of TLSv1, TLSv1.1, TLSv1.2 and TLSv1.3")
		}
		versions = append(versions, version)
	}
	if len(versions) > 0 {
		c.MinVersion, c.MaxVersion = slices.Min(versions), slices.Max(versions)
	}
}
