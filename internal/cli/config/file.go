package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/internal/source/kafka/secure"
	"github.com/lagwatch/lagwatch/internal/source/secrets"
)

const (
	maxFileBytes   = 4 << 20
	maxClusters    = 1000
	maxErrorLength = 500 // an error may quote a value of any size
)

// file is one config file, or several that are merged.
type file struct {
	path     string
	dir      string
	flags    fileContext
	patterns patterns

	clusters  []fileCluster
	expected  []string
	notes     []string
	overrides []alerts.Override

	lag                                      changes[int64]
	lagSeconds, checkpoint, behind, endToEnd changes[time.Duration]
}

// fileContext is what the command line says that a file may conflict with.
type fileContext struct {
	levels        baseline
	labels        map[string]string
	commandConfig secure.CommandConfig
}

type fileCluster struct {
	name     string
	servers  []string
	security secure.Settings
	kinds    Kinds
	saslKey  node
	expected []string
}

func (f *Flags) parseFile(path string) (*file, error) {
	parsed := &file{path: path, dir: filepath.Dir(path), flags: fileContext{f.levels.baseline(), f.Labels, f.security.commandConfig()}}
	opened, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("--config.file: %w", err)
	}
	defer func() { _ = opened.Close() }()
	content, err := io.ReadAll(io.LimitReader(opened, maxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("--config.file: %w", err)
	}
	if err := parsed.parse(content); err != nil {
		return nil, fmt.Errorf("%s: %s", path, shorten(err.Error()))
	}
	return parsed, nil
}

// shorten keeps both ends of a message: the place, and the advice.
func shorten(message string) string {
	if len(message) <= maxErrorLength {
		return message
	}
	return strings.ToValidUTF8(message[:maxErrorLength/2]+"…"+message[len(message)-maxErrorLength/2:], "")
}

func (f *file) parse(content []byte) error {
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
	if err != nil {
		return err
	}
	flags := f.flags.levels
	return cmp.Or(f.lag.validate(flags.Lag), f.lagSeconds.validate(flags.LagSeconds),
		f.checkpoint.validate(flags.Checkpoint), f.behind.validate(flags.behind), f.endToEnd.validate(alerts.Threshold[time.Duration]{}))
}

func (f *file) readCluster(n node) error {
	if len(f.clusters) == maxClusters {
		return n.errorf("is past the limit of %d clusters", maxClusters)
	}
	var c fileCluster
	var commandConfig string
	err := n.mapping(f.withKindKeys(&c.kinds, keys{
		"name":            scalar(&c.name, parseClusterName),
		"servers":         list(&c.servers, parseServers),
		"command_config":  scalar(&commandConfig, f.parsePath),
		"tls":             func(n node) error { return f.readTLS(n, &c.security) },
		"sasl":            func(n node) error { c.saslKey = n; return f.readSASL(n, &c.security) },
		"expected_groups": list(&c.expected, parseOneName),
	}))
	if err != nil {
		return err
	}
	switch {
	case commandConfig != "":
		notes, err := c.useCommandConfig(f.flags.commandConfig, commandConfig)
		if err != nil {
			return n.errorf("command_config: %w", err)
		}
		f.notes = append(f.notes, notes...)
	case len(c.servers) == 0:
		return n.errorf("has no servers")
	case c.security.SASL != nil: // only now, since the AWS region may come from a server's name
		if err := c.validateSecurity(); err != nil {
			return c.saslKey.wrap(err)
		}
	}
	c.name = cmp.Or(c.name, c.servers[0])
	if slices.ContainsFunc(f.clusters, func(other fileCluster) bool { return other.name == c.name }) {
		return n.errorf("another cluster has the name of this one")
	}
	f.clusters = append(f.clusters, c)
	return nil
}

// parsePath takes a relative path from the file's own folder.
func (f *file) parsePath(text string) (string, error) {
	if text == "" || filepath.IsAbs(text) {
		return parseText(text)
	}
	return parseText(filepath.Join(f.dir, text))
}

func parseClusterName(text string) (string, error) {
	name, err := parseName(text)
	return name, cmp.Or(err, secrets.CheckPlain(text))
}
