package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/lagwatch/lagwatch/internal/source"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/source/datahub"
	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/internal/source/kafka/secure"
	"github.com/lagwatch/lagwatch/internal/source/secrets"
)

const (
	defaultServer        = "kafka:9092" // as in kafka_exporter
	datahubTokenVariable = "DATAHUB_GMS_TOKEN"
)

// Cluster is one thing to watch. Either Kafka or DataHub is set.
type Cluster struct {
	Settings       collector.Settings
	Groups, Topics source.Filter
	Kafka          *kafka.Options
	DataHub        *datahub.Options
	Kinds          Kinds
	Exhaustive     bool // set by check: see kafka.Scope
}

func (f *Flags) combine(files fileSet) ([]Cluster, error) {
	file, err := files.merge()
	if err != nil {
		return nil, err
	}
	f.note(file.notes...)
	kafkas, err := f.kafkaClusters(file)
	if err != nil {
		return nil, err
	}
	for _, one := range files.inOrder() {
		if err := f.validateExpected(one, len(kafkas) > 0); err != nil {
			return nil, fmt.Errorf("%s: expected_groups: %w", one.path, err)
		}
	}
	var groups []string
	pipelines := slices.Clone(f.datahub.Pipelines)
	for _, name := range file.expected {
		if pipeline, isPipeline := strings.CutPrefix(name, datahub.GroupPrefix); isPipeline {
			pipelines = append(pipelines, pipeline)
		} else {
			groups = append(groups, name)
		}
	}

	var clusters []Cluster
	for _, k := range kafkas {
		c := f.cluster(file, k.name, slices.Concat(groups, k.expected))
		c.Kafka = &kafka.Options{Servers: k.servers, Security: k.security, FetchBudget: f.kafka.FetchBudget, RemoteBudget: f.kafka.RemoteBudget}
		c.Kinds = k.kinds.clone()
		clusters = append(clusters, c)
	}
	if err := finishKinds(clusters, f.kinds); err != nil {
		return nil, err
	}
	if f.datahub.URL != "" {
		c, err := f.datahubCluster(file, pipelines)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(kafkas, func(k fileCluster) bool { return k.name == c.Settings.Cluster }) {
			return nil, fmt.Errorf("DataHub and a Kafka cluster are both named %q; set --datahub.name", c.Settings.Cluster)
		}
		clusters = append(clusters, c)
	}
	return clusters, nil
}

func (f *Flags) kafkaClusters(file *file) ([]fileCluster, error) {
	c := fileCluster{servers: f.kafka.Servers, security: f.kafka.Security}
	given := len(c.servers) > 0 || f.security.commandConfigPath != ""
	switch {
	case len(file.clusters) > 0 && (given || f.kafkaName != "" || c.security != secure.Settings{}):
		return nil, errors.New(file.path + " lists clusters, so drop --kafka.server, --kafka.cluster-name, --command-config, --tls.enabled and --sasl.enabled")
	case len(file.clusters) > 0, !given && f.datahub.URL != "":
		return file.clusters, nil
	case !given && len(f.Files) > 0: // no default server here, or a half-written file would pass a reload
		return nil, errors.New(strings.Join(f.Files, ", ") + " lists no clusters, and there is no --kafka.server")
	case !given:
		c.servers = []string{defaultServer}
	}
	if path := f.security.commandConfigPath; path != "" {
		notes, err := c.useCommandConfig(f.security.commandConfig(), path)
		if err != nil {
			return nil, fmt.Errorf("--command-config: %w", err)
		}
		f.note(notes...)
	} else if err := c.validateSecurity(); err != nil {
		return nil, err
	}
	c.name = cmp.Or(f.kafkaName, c.servers[0])
	return []fileCluster{c}, nil
}

func (f *Flags) datahubCluster(file *file, pipelines []string) (Cluster, error) {
	address, err := secrets.ParseURL(f.datahub.URL)
	if err != nil {
		return Cluster{}, errors.New("--datahub.url is not a URL such as http://datahub-gms:8080")
	}
	options := f.datahub
	options.Pipelines = nil
	if options.TokenFile == "" {
		options.Token = strings.TrimSpace(os.Getenv(datahubTokenVariable))
	}
	var expected []string
	for _, pipeline := range pipelines {
		if pipeline = strings.TrimPrefix(pipeline, datahub.GroupPrefix); !slices.Contains(options.Pipelines, pipeline) {
			options.Pipelines, expected = append(options.Pipelines, pipeline), append(expected, datahub.GroupPrefix+pipeline)
		}
	}
	if err := f.validateUnfiltered(expected); err != nil {
		return Cluster{}, err
	}
	c := f.cluster(file, cmp.Or(f.datahubName, address.Host), expected)
	c.DataHub = &options
	return c, nil
}

// A fetch budget seldom answers more than one probe for each bytesPerProbe, so further probes would only take memory.
const (
	bytesPerProbe = 512
	leastProbes   = 32_768
)

func (f *Flags) cluster(file *file, name string, expected []string) Cluster {
	slices.Sort(expected)
	s := f.settings
	s.Cluster = name
	s.MaxProbes = int(max(leastProbes, f.kafka.FetchBudget/bytesPerProbe))
	s.Policy.Overrides, s.Policy.Expected = f.expandShorthands(file.overrides), slices.Compact(expected)
	return Cluster{Settings: s, Groups: f.groups, Topics: f.topics}
}

// validateExpected refuses an expected group that cannot be seen, since it would page as missing for ever.
func (f *Flags) validateExpected(file *file, hasKafka bool) error {
	for _, name := range file.expected {
		switch isPipeline := strings.HasPrefix(name, datahub.GroupPrefix); {
		case isPipeline && f.datahub.URL == "":
			return fmt.Errorf("%q is a DataHub pipeline, which needs --datahub.url", name)
		case !isPipeline && !hasKafka:
			return fmt.Errorf("%q needs a Kafka cluster; a DataHub pipeline starts with %s", name, datahub.GroupPrefix)
		}
	}
	names := slices.Clone(file.expected)
	for _, c := range file.clusters {
		names = append(names, c.expected...)
	}
	return f.validateUnfiltered(names)
}

func (f *Flags) validateUnfiltered(expected []string) error {
	for _, group := range expected {
		if !f.groups.Allows(group) {
			return fmt.Errorf("the group %q is expected, but --group.filter or --group.exclude leaves it out", group)
		}
	}
	return nil
}
