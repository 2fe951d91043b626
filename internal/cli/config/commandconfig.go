package config

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lagwatch/lagwatch/internal/source/kafka/secure"
)

// useCommandConfig makes c connect as the client.properties at path says. The file's
// servers count unless c has its own. It returns notes on settings that have no effect.
func (c *fileCluster) useCommandConfig(flags secure.CommandConfig, path string) (notes []string, err error) {
	if c.security.TLS != nil || c.security.SASL != nil {
		return nil, errors.New("it sets up TLS and SASL, so drop lagwatch's own settings for them")
	}
	flags.Path = path
	client, err := flags.Read()
	if err != nil {
		return nil, err
	}
	c.security = secure.Settings{CommandConfig: flags}
	switch {
	case len(c.servers) > 0:
	case client.Servers == "":
		return nil, fmt.Errorf("%s has no bootstrap.servers, and no other server is given (--kafka.server, or servers)", path)
	default:
		if c.servers, err = parseServers(client.Servers); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", path, client.ServersAt, err)
		}
	}
	return client.Notes, c.validateSecurity()
}

func (c *fileCluster) validateSecurity() error { return c.security.For(c.servers[0]).Validate() }

// note adds to Notes what a reload has not added before.
func (f *Flags) note(notes ...string) {
	for _, note := range notes {
		if !slices.Contains(f.Notes, note) {
			f.Notes = append(f.Notes, note)
		}
	}
}
