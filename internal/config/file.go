package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/kafka/secure"
	"github.com/lagwatch/lagwatch/lag"
)

const maxFileBytes = 4 << 20

// file is the config file.
type file struct {
	dir       string
	clusters  []fileCluster
	expected  []string
	overrides []alerts.Override
	consumers []collector.Consumer

	lag                    changes[int64]
	lagSeconds, checkpoint changes[time.Duration]
}

type fileCluster struct {
	name     string
	servers  []string
	security secure.Settings
	expected []string
}

// readFile reads the file at path. flags are the thresholds that it overrides.
func readFile(path string, flags alerts.Thresholds) (*file, error) {
	f := &file{dir: filepath.Dir(path)}
	if path == "" {
		return f, nil
	}
	opened, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("--config.file: %w", err)
	}
	defer func() { _ = opened.Close() }()
	content, err := io.ReadAll(io.LimitReader(opened, maxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("--config.file: %w", err)
	}
	if err := f.parse(content, flags); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func (f *file) parse(content []byte, flags alerts.Thresholds) error {
	if len(content) > maxFileBytes {
		return errors.New("is larger than the limit of 4 MiB")
	}
	root, err := parseYAML(content)
	if err != nil {
		return err
	}
	err = root.mapping(keys{
		"clusters":        each(f.readCluster),
		"expected_groups": list(&f.expected, parseOneName),
		"overrides":       each(f.readOverride),
	})
	return cmp.Or(err, f.lag.validate(flags.Lag), f.lagSeconds.validate(flags.LagSeconds), f.checkpoint.validate(flags.Checkpoint))
}

func (f *file) readCluster(n node) error {
	var c fileCluster
	err := n.mapping(keys{
		"name":            scalar(&c.name, parseName),
		"servers":         list(&c.servers, parseServers),
		"tls":             func(n node) error { return f.readTLS(n, &c.security) },
		"sasl":            func(n node) error { return f.readSASL(n, &c.security) },
		"expected_groups": list(&c.expected, parseOneName),
	})
	if err != nil {
		return err
	}
	if len(c.servers) == 0 {
		return n.errorf("has no servers")
	}
	c.name = cmp.Or(c.name, c.servers[0])
	if slices.ContainsFunc(f.clusters, func(other fileCluster) bool { return other.name == c.name }) {
		return n.errorf("another cluster has the name %q", c.name)
	}
	f.clusters = append(f.clusters, c)
	return nil
}

var (
	parseIsolation   = oneOf(map[string]lag.Isolation{"read_committed": lag.ReadCommitted, "read_uncommitted": lag.ReadUncommitted})
	parseOffsetReset = oneOf(map[string]bool{"earliest": false, "latest": true})
	parseTimeFormat  = oneOf(map[string]collector.TimeFormat{
		string(collector.RFC3339): collector.RFC3339, string(collector.EpochSeconds): collector.EpochSeconds,
		string(collector.EpochMillis): collector.EpochMillis, string(collector.EpochMillisBinary): collector.EpochMillisBinary,
	})
)

func (f *file) readOverride(n node) error {
	var o alerts.Override
	var c collector.Consumer
	err := n.mapping(keys{
		"match": func(n node) error {
			return n.mapping(keys{
				"cluster": scalar(&o.Match.Cluster, parseAnchored),
				"group":   scalar(&o.Match.Group, parseAnchored),
				"topic":   scalar(&o.Match.Topic, parseAnchored),
			})
		},
		"lag":          f.lag.read(&o.Lag, parseCount),
		"lag_seconds":  f.lagSeconds.read(&o.LagSeconds, parseSeconds),
		"checkpoint":   f.checkpoint.read(&o.Checkpoint, parseDuration),
		"isolation":    optional(&c.Isolation, parseIsolation),
		"offset_reset": optional(&c.StartsAtLatest, parseOffsetReset),
		"show_headers": list(&c.ShowHeaders, parseList),
		"event_time": func(n node) error {
			c.EventTime = &collector.EventTime{Format: collector.RFC3339}
			err := n.mapping(keys{"header": scalar(&c.EventTime.Header, parseName), "format": scalar(&c.EventTime.Format, parseTimeFormat)})
			if err == nil && c.EventTime.Header == "" {
				return n.errorf("has no header")
			}
			return err
		},
	})
	c.Match = o.Match
	f.overrides, f.consumers = append(f.overrides, o), append(f.consumers, c)
	return err
}

// parsePath takes a relative path from the file's own folder.
func (f *file) parsePath(text string) (string, error) {
	if text == "" || filepath.IsAbs(text) {
		return text, nil
	}
	return filepath.Join(f.dir, text), nil
}
