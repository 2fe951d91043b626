package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/alecthomas/kingpin/v2"
	promconfig "github.com/prometheus/common/config"

	"github.com/lagwatch/lagwatch/internal/source/connect"
	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/internal/source/mirrormaker"
	"github.com/lagwatch/lagwatch/internal/source/secrets"
	"github.com/lagwatch/lagwatch/internal/source/spark"
)

// Kinds has a Kafka cluster's settings for the kinds of checkpoint that live outside its brokers.
type Kinds struct {
	SparkRoots []string
	Connect    []connect.Options
	Mirrors    []mirrormaker.Flow
}

// clone lets finishKinds leave the file's own settings, which a reload may use again, as they are.
func (k Kinds) clone() Kinds {
	return Kinds{slices.Clone(k.SparkRoots), slices.Clone(k.Connect), slices.Clone(k.Mirrors)}
}

type kindFlags struct{ sparkRoots, connectURLs []string }

func (k *kindFlags) add(app *kingpin.Application) {
	bindRepeated(app.Flag("spark.checkpoints", "A folder or s3:// prefix with Spark's checkpoint directories below it. Repeatable.").
		PlaceHolder("ROOT"), &k.sparkRoots, parseSparkRoot)
	bindRepeated(app.Flag("connect.url", "Kafka Connect's REST API, to name failed and paused tasks as a cause. Repeatable.").
		PlaceHolder("URL"), &k.connectURLs, func(text string) ([]string, error) {
		return []string{text}, connect.Options{URL: text}.Validate()
	})
}

func parseSparkRoot(text string) ([]string, error) {
	root, err := spark.ParseRoot(text)
	return []string{root}, err
}

// withKindKeys adds the keys of Kinds to a cluster's other keys.
func (f *file) withKindKeys(k *Kinds, cluster keys) keys {
	cluster["spark_checkpoints"] = list(&k.SparkRoots, func(text string) ([]string, error) {
		if err := secrets.CheckPlain(text); err != nil {
			return nil, err
		}
		root, err := spark.ParseRoot(text)
		if !spark.InS3(root) && !filepath.IsAbs(root) {
			root = filepath.Join(f.dir, root)
		}
		return []string{root}, err
	})
	cluster["connect"] = each(func(n node) error {
		o, err := f.readConnect(n)
		k.Connect = append(k.Connect, o)
		return err
	})
	cluster["mirrors"] = each(func(n node) error {
		flow, err := readMirror(n)
		k.Mirrors = append(k.Mirrors, flow)
		return err
	})
	return cluster
}

// readConnect takes a URL alone, or with a login and TLS files.
func (f *file) readConnect(n node) (o connect.Options, err error) {
	var login promconfig.BasicAuth
	tls := &o.HTTP.TLSConfig
	if n.isScalar() {
		o.URL = n.text()
	} else {
		err = n.mapping(keys{
			"url":           scalar(&o.URL, parseText),
			"username":      scalar(&login.Username, parseText),
			"password":      secret(&login.Password),
			"password_file": scalar(&login.PasswordFile, f.parsePath),
			"ca_file":       scalar(&tls.CAFile, f.parsePath),
			"cert_file":     scalar(&tls.CertFile, f.parsePath),
			"key_file":      scalar(&tls.KeyFile, f.parsePath),
		})
	}
	if login != (promconfig.BasicAuth{}) {
		o.HTTP.BasicAuth = &login
	}
	if err == nil && o.URL == "" {
		err = n.errorf("has no url")
	}
	return o, cmp.Or(err, n.wrap(o.Validate()))
}

// readMirror takes the target's name alone, or with what MirrorMaker calls things.
func readMirror(n node) (flow mirrormaker.Flow, err error) {
	if n.isScalar() {
		err = scalar(&flow.To, parseClusterName)(n)
		return flow, err
	}
	err = n.mapping(keys{
		"to":            scalar(&flow.To, parseClusterName),
		"source_alias":  scalar(&flow.SourceAlias, parseName),
		"offsets_topic": scalar(&flow.OffsetsTopic, parseName),
	})
	if err == nil && flow.To == "" {
		err = n.errorf("has no key to, for the name of the target cluster")
	}
	return flow, err
}

// finishKinds runs once every Kafka cluster is known. It adds the flags, and finds each mirror's target.
func finishKinds(clusters []Cluster, flags kindFlags) error {
	if len(flags.sparkRoots)+len(flags.connectURLs) > 0 && len(clusters) != 1 {
		// Neither a checkpoint nor a connector's status says which cluster it reads.
		return errors.New("--spark.checkpoints and --connect.url need exactly one Kafka cluster; with several, give each its spark_checkpoints or connect key")
	}
	for i := range clusters {
		k, name := &clusters[i].Kinds, clusters[i].Settings.Cluster
		var roots []string
		for _, root := range slices.Concat(flags.sparkRoots, k.SparkRoots) {
			if !slices.Contains(roots, root) {
				roots = append(roots, root)
			}
		}
		k.SparkRoots = roots
		for _, address := range flags.connectURLs {
			k.Connect = append(k.Connect, connect.Options{URL: address})
		}
		for j := range k.Mirrors {
			flow := &k.Mirrors[j]
			target := slices.IndexFunc(clusters, func(c Cluster) bool { return c.Settings.Cluster == flow.To })
			if target < 0 || target == i {
				return fmt.Errorf("the cluster %q mirrors to %.100q, which must be the name of another cluster in the config file", name, flow.To)
			}
			flow.Target = kafka.Options{Servers: clusters[target].Kafka.Servers, Security: clusters[target].Kafka.Security}
			flow.SourceAlias = cmp.Or(flow.SourceAlias, name)
			flow.OffsetsTopic = cmp.Or(flow.OffsetsTopic, "mm2-offsets."+flow.SourceAlias+".internal")
		}
	}
	return nil
}
