package secure_test

import (
	"context"
	"fmt"
	"io"
	"sync"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/internal/source"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lagwatch/lagwatch/internal/cli/config"
	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/internal/source/kafka/records"
)

// kmsgRequests sends nothing but kmsg's Fetch, which sarama never sees, on each
// kind of connection, for longer than two of the broker's SASL sessions.
func (c *cluster) kmsgRequests(t *testing.T) {
	secret := "--sasl.password=" + password
	tokens := "--sasl.oauthbearer-token-url=" + startTokenServer(t, reauthenticateAfter+time.Second)
	var running sync.WaitGroup
	defer running.Wait()
	for name, args := range map[string][]string{
		"TLS":                    c.tls(c.server("TLS")),
		"mutual TLS":             c.tls(append(keyPair(c.ca.issue(t, "lagwatch")), c.server("MUTUAL"))...),
		"PLAIN":                  login("plain", "lagwatch", secret, c.server("LOGIN")),
		"SCRAM-SHA-256":          login("scram-sha256", "lagwatch", secret, c.server("LOGIN")),
		"SCRAM-SHA-512 over TLS": c.tls(login("scram-sha512", "lagwatch", secret, c.server("BOTH"))...),
		"OAuth":                  login("oauthbearer", "lagwatch", secret, tokens, "--sasl.oauthbearer-scopes=kafka", c.server("LOGIN")),
		"Kerberos":               c.kdc.login("--sasl.keytab-path="+c.kdc.userKeytab, c.server("LOGIN")),
	} {
		flags, err := config.Parse(args, io.Discard)
		must(t, err)
		clusters, err := flags.Clusters()
		must(t, err)
		running.Go(func() {
			if err := fetchThroughTwoSessions(t.Context(), clusters[0].Kafka); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		})
	}
}

func fetchThroughTwoSessions(ctx context.Context, o *kafka.Options) error {
	metrics, registry := conn.NewMetrics(), prometheus.NewRegistry()
	registry.MustRegister(metrics)
	pool := conn.NewPool(o.Servers, o.Security, metrics, source.NewErrors(nil))
	defer pool.Close()

	// At the end of the log the broker holds each Fetch for MaxWait, which paces them.
	fetch := records.Fetch{To: conn.Route{Address: o.Servers[0]}, MaxWait: 50 * time.Millisecond}
	fetches := 0.0
	for began := time.Now(); time.Since(began) < 3*reauthenticateAfter; fetches++ {
		slots := []records.Slot{{Topic: "orders", Offset: 10, Limit: 1000}}
		if _, err := fetch.Do(ctx, pool, slots); err != nil || slots[0].Reply == nil || slots[0].Reply.HighWatermark != 10 {
			return fmt.Errorf("got %+v: %w", slots[0], err)
		}
	}
	families, err := registry.Gather()
	if err != nil {
		return err
	}
	// A session that runs out shows as a request sent twice. Without renewal there are
	// at least two. One is allowed, since a pause of 150 ms can miss the moment to renew.
	if sent := families[0].GetMetric()[0].GetCounter().GetValue(); sent > fetches+1 {
		return fmt.Errorf("%v fetches took %v requests", fetches, sent)
	}
	return nil
}
