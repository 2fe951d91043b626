// Package connect asks Kafka Connect's REST API for the state of its sink
// connectors, so that a failed or paused task can be named as the cause of a
// sink's lag. The lag itself comes from the sink's consumer group.
package connect

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	promconfig "github.com/prometheus/common/config"

	"github.com/lagwatch/lagwatch/internal/source/background"
	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/internal/source/secrets"
	"github.com/lagwatch/lagwatch/lag"
)

// groupPrefix and a sink's name make the id of its consumer group.
const groupPrefix = "connect-"

// feature is also the stage of lagwatch_errors_total.
const feature = "connect_status"

var errNoAnswer = errors.New("no answer in time")

// Options says how to reach one Connect cluster.
type Options struct {
	URL  string // of any worker; a user and password in it are sent as basic auth
	HTTP promconfig.HTTPClientConfig
}

// Validate checks the options and reads the TLS files. It contacts nobody.
func (o Options) Validate() error {
	_, _, err := o.open()
	return err
}

func (o Options) open() (*http.Client, *url.URL, error) {
	base, err := secrets.ParseURL(o.URL)
	if err != nil || base.RawQuery != "" || base.Fragment != "" {
		return nil, nil, errors.New("is not a URL such as http://connect:8083") // not quoted: it may hold a password
	}
	if err := o.HTTP.Validate(); err != nil {
		return nil, nil, err
	}
	client, err := promconfig.NewClientFromConfig(o.HTTP, "connect", promconfig.WithUserAgent("lagwatch"), promconfig.WithKeepAlivesDisabled())
	return client, base, err
}

// Kind has no groups of its own. It adds to the consumer groups of sinks.
type Kind struct {
	clusters   []*cluster
	exhaustive bool
}

// New contacts nobody yet. With no clusters it returns nil.
func New(env kafka.Env, clusters []Options) kafka.Kind {
	if len(clusters) == 0 {
		return nil
	}
	env.Errors.Declare(feature)
	k := &Kind{exhaustive: env.Exhaustive}
	for _, o := range clusters {
		k.clusters = append(k.clusters, newCluster(o, func(err error) { env.Errors.Count(feature, err) }))
	}
	return k
}

// Read asks each Connect cluster, while the other kinds read their commits.
func (k *Kind) Read(ctx context.Context, _ *kafka.Cycle) kafka.Checkpoints {
	var polls sync.WaitGroup
	for _, c := range k.clusters {
		polls.Go(func() { c.task.Refresh(ctx, k.exhaustive) })
	}
	polls.Wait()
	return kafka.Checkpoints{}
}

// Finish sets Connector on the groups of sinks.
func (k *Kind) Finish(_ context.Context, _ *kafka.Cycle, _, all []lag.GroupReading) []lag.Feature {
	status := lag.Feature{Name: feature}
	for _, c := range k.clusters {
		if err := c.annotate(all); err != nil {
			status.Missing = err.Error()
		}
	}
	return []lag.Feature{status}
}

// Close stops the background requests.
func (k *Kind) Close() {
	for _, c := range k.clusters {
		c.task.Close()
	}
}

// cluster polls one Connect cluster in the background.
type cluster struct {
	options Options
	task    *background.Task
	failed  func(error)

	// Only the task uses these.
	client *http.Client
	base   *url.URL

	mu      sync.Mutex
	sinks   map[string]lag.Connector
	err     error
	askedAt time.Time
}

func newCluster(o Options, failed func(error)) *cluster {
	c := &cluster{options: o, failed: failed}
	c.task = background.NewTask(c.poll)
	return c
}

func (c *cluster) poll(ctx context.Context) {
	var sinks map[string]lag.Connector
	var err error
	began := time.Now()
	if c.client == nil {
		c.client, c.base, err = c.options.open()
	}
	if err == nil {
		sinks, err = fetchSinks(ctx, c.client, c.base)
	}
	if err != nil {
		c.failed(err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sinks, c.err, c.askedAt = sinks, err, began
}

// annotate sets Connector on the groups of this cluster's sinks. An old state is not used.
func (c *cluster) annotate(groups []lag.GroupReading) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.err
	if err == nil && time.Since(c.askedAt) > c.task.MaxAge() {
		err = errNoAnswer
	}
	if err != nil {
		host := ""
		if address, invalid := url.Parse(c.options.URL); invalid == nil {
			host = address.Host
		}
		return fmt.Errorf("an answer from Kafka Connect at %s (%w)", host, err)
	}
	for i := range groups {
		name, isSink := strings.CutPrefix(groups[i].Name, groupPrefix)
		if sink, found := c.sinks[name]; isSink && found {
			groups[i].Connector = &sink
		}
	}
	return nil
}
