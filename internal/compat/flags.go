// Package compat holds what only kafka_exporter's users need: its flags, and its
// gauges about brokers and replicas.
package compat

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/config"
	"github.com/prometheus/exporter-toolkit/web"
)

// ignored has kafka_exporter's flags that mean nothing here, and why.
var ignored = []struct {
	name    string
	boolean bool
	reason  string
}{
	{"kafka.version", false, "API versions are negotiated"},
	{"kafka.allow-auto-topic-creation", true, "lagwatch never creates a topic"},
	{"concurrent.enable", true, "a scrape never touches Kafka"},
	{"refresh.metadata", false, "metadata is read every --collect.interval"},
	{"topic.workers", false, "requests are batched"},
	{"group.workers", false, "requests are batched"},
	{"group.metrics.timeout", false, "see --collect.timeout"},
	{"sasl.handshake", true, "every supported broker takes the handshake"},
	{"zookeeper.server", false, "lagwatch does not read ZooKeeper"},
	{"verbosity", false, "see --log.level"},
	{"log.enable-sarama", true, "see --log.level"},
}

// Flags holds the flags that only kafka_exporter's users need. All are hidden.
type Flags struct {
	// ShowAll is false to drop a live group's series on the topics that it has left.
	ShowAll bool

	notes        []string
	zookeeper    bool
	given        map[string]*bool
	kerberosAuth string

	serverTLS, mutualTLS bool
	server               web.TLSConfig
}

// AddFlags adds the hidden flags to app.
func AddFlags(app *kingpin.Application) *Flags {
	f := &Flags{given: map[string]*bool{}}
	hidden := func(name string) *kingpin.FlagClause { return app.Flag(name, "").Hidden() }
	for _, flag := range ignored {
		f.given[flag.name] = new(bool)
		clause := hidden(flag.name).IsSetByUser(f.given[flag.name])
		if flag.boolean {
			clause.Bool()
		} else {
			clause.Strings()
		}
	}
	hidden("offset.show-all").Default("true").BoolVar(&f.ShowAll)
	hidden("use.consumelag.zookeeper").BoolVar(&f.zookeeper)
	hidden("sasl.kerberos-auth-type").StringVar(&f.kerberosAuth)
	hidden("server.tls.enabled").BoolVar(&f.serverTLS)
	hidden("server.tls.mutual-auth-enabled").BoolVar(&f.mutualTLS)
	hidden("server.tls.ca-file").StringVar(&f.server.ClientCAs)
	hidden("server.tls.cert-file").StringVar(&f.server.TLSCertPath)
	hidden("server.tls.key-file").StringVar(&f.server.TLSKeyPath)
	return f
}

// Notes returns one line for each thing that was accepted but has no effect.
// Call it after the other methods.
func (f *Flags) Notes() []string {
	var notes []string
	for _, flag := range ignored {
		if *f.given[flag.name] {
			notes = append(notes, fmt.Sprintf("--%s has no effect: %s", flag.name, flag.reason))
		}
	}
	if f.zookeeper {
		notes = append(notes, "--use.consumelag.zookeeper is ignored: only consumers that Kafka 2.0 removed kept offsets in ZooKeeper")
	}
	return append(notes, f.notes...)
}

// WebTLS returns what --server.tls.* ask for, or nil for plain HTTP.
func (f *Flags) WebTLS() (*tls.Config, error) {
	server := f.server
	if !f.serverTLS {
		if server.IsEnabled() || f.mutualTLS {
			f.notes = append(f.notes, "--server.tls.* have no effect without --server.tls.enabled: the web port is plain HTTP")
		}
		return nil, nil
	}
	switch {
	case server.TLSCertPath == "" || server.TLSKeyPath == "":
		return nil, errors.New("--server.tls.enabled needs --server.tls.cert-file and --server.tls.key-file")
	case !f.mutualTLS:
		server.ClientCAs = ""
	case server.ClientCAs == "":
		return nil, errors.New("--server.tls.mutual-auth-enabled needs --server.tls.ca-file")
	default:
		server.ClientAuth = "RequireAndVerifyClientCert"
	}
	server.MinVersion = tls.VersionTLS12
	return web.ConfigToTLSConfig(&server)
}

// Keytab returns path, unless --sasl.kerberos-auth-type asks for the password.
func (f *Flags) Keytab(path string) string {
	if f.kerberosAuth != "" && !strings.EqualFold(f.kerberosAuth, "keytabAuth") {
		return ""
	}
	return path
}

// DropAbsentKeyPair goes on without a client certificate when neither of its
// files exists. kafka_exporter's Helm chart names both whenever a CA is mounted.
func (f *Flags) DropAbsentKeyPair(c *config.TLSConfig) {
	if absent(c.CertFile) && absent(c.KeyFile) {
		f.notes = append(f.notes, fmt.Sprintf("neither %s nor %s exists: connecting without a client certificate", c.CertFile, c.KeyFile))
		c.CertFile, c.KeyFile = "", ""
	}
}

func absent(path string) bool {
	_, err := os.Stat(path)
	return path != "" && errors.Is(err, fs.ErrNotExist)
}

// Labels splits --kafka.labels as kafka_exporter does, so that series keep
// their identity: an item without = is dropped, and a value ends at a second =.
func (f *Flags) Labels(text string) map[string]string {
	labels := map[string]string{}
	for i, item := range strings.Split(text, ",") {
		parts := strings.Split(item, "=")
		if len(parts) >= 2 {
			labels[strings.TrimSpace(parts[0])] = strings.TrimSpace(parts[1])
		}
		if len(parts) != 2 && strings.TrimSpace(item) != "" {
			f.notes = append(f.notes, fmt.Sprintf("--kafka.labels: item %d is not name=value, so all or part of it is dropped", i+1))
		}
	}
	return labels
}
