package logs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/source"
	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/lag"
)

// refreshAfter is how long a setting, or a refusal, is cached.
const refreshAfter = time.Minute

// configCache holds the settings of the topics that groups read.
type configCache struct {
	readAt           time.Time
	topics           map[string]topicConfig
	offsetsRetention time.Duration     // 0 when unknown
	clusterMissing   string            // the ACL or setting that offsetsRetention needs
	seenTiered       map[string]string // the id of each topic that was seen to have remote records
}

type topicConfig struct {
	id         string
	retention  time.Duration
	mayCompact bool
	minInSync  int
	tiering    tiering
	missing    string
}

// ReadConfigs puts the settings of the topics that the groups read or commit to on their Logs,
// and returns the topic_configs feature once that is known.
func (r *Reader) ReadConfigs(ctx context.Context, c *Cluster, groups []lag.GroupReading) []lag.Feature {
	read := map[string]bool{}
	due := time.Since(r.configs.readAt) >= refreshAfter
	need := func(name string) {
		if t := c.topics[name]; t != nil {
			cached, ok := r.configs.topics[name]
			read[name], due = true, due || !ok || cached.id != t.ID
		}
	}
	need(OffsetsTopic)
	for i := range groups {
		for name := range groups[i].Commits {
			need(name)
		}
	}
	names := slices.Sorted(maps.Keys(read))
	if i := slices.IndexFunc(c.Brokers, func(b *Broker) bool { return b.Err == nil }); due && i >= 0 {
		if err := r.describeConfigs(ctx, c, c.Brokers[i], names); err != nil {
			r.errors.Count(stageConfigs, err)
		}
	}
	if r.configs.readAt.IsZero() {
		return nil
	}

	c.OffsetsRetention = r.configs.offsetsRetention
	feature := lag.Feature{Name: "topic_configs", Missing: r.configs.clusterMissing}
	for _, name := range slices.Backward(names) {
		if cached, ok := r.configs.topics[name]; ok && cached.id == c.topics[name].ID {
			t := c.topics[name]
			t.Retention, t.MayCompact, t.MinInSync, t.tiering = cached.retention, cached.mayCompact, cached.minInSync, cached.tiering
			if id, seen := r.configs.seenTiered[name]; seen && id == t.ID && t.tiering == maybeTiered {
				t.MayCompact = false
			}
			if cached.missing != "" && name != OffsetsTopic { // it takes no part in retention or expiry
				feature.Missing = strings.TrimSuffix(cached.missing+", and "+r.configs.clusterMissing, ", and ")
			}
		}
	}
	return []lag.Feature{feature}
}

func (r *Reader) describeConfigs(ctx context.Context, c *Cluster, b *Broker, topics []string) error {
	ctx, cancel := source.HalfTime(ctx)
	defer cancel()
	resources := []*sarama.ConfigResource{{Type: sarama.BrokerResource, Name: strconv.Itoa(int(b.ID)), ConfigNames: []string{"offsets.retention.minutes"}}}
	for _, name := range topics {
		resources = append(resources, &sarama.ConfigResource{Type: sarama.TopicResource, Name: name, ConfigNames: []string{"retention.ms", "cleanup.policy", "remote.storage.enable", "min.insync.replicas"}})
	}
	reply, err := conn.Call(ctx, r.pool, b.Route(), kmsg.DescribeConfigs, func(_ *conn.Session, broker *sarama.Broker) (*sarama.DescribeConfigsResponse, error) {
		return broker.DescribeConfigs(&sarama.DescribeConfigsRequest{Version: 4, Resources: resources})
	})
	if errors.Is(err, errors.ErrUnsupported) {
		reply = &sarama.DescribeConfigsResponse{}
	} else if err != nil {
		return err
	}

	fresh := configCache{seenTiered: r.configs.seenTiered, readAt: time.Now(), topics: map[string]topicConfig{}, clusterMissing: "a broker that answers DescribeConfigs"}
	for _, name := range topics {
		fresh.topics[name] = topicConfig{id: c.topics[name].ID, mayCompact: true}
	}
	for _, resource := range reply.Resources {
		values := map[string]string{}
		for _, entry := range resource.Configs {
			values[entry.Name] = entry.Value
		}
		code := sarama.KError(resource.ErrorCode)
		t, asked := fresh.topics[resource.Name]
		switch {
		case resource.Type == sarama.BrokerResource && code == sarama.ErrNoError:
			fresh.offsetsRetention, fresh.clusterMissing = parseRetention(values["offsets.retention.minutes"], time.Minute), ""
			if values["offsets.retention.minutes"] == "" { // as on Redpanda
				fresh.clusterMissing = "a broker that reports offsets.retention.minutes"
			}
		case resource.Type == sarama.BrokerResource:
			fresh.clusterMissing = "DescribeConfigs on the cluster"
		case !asked:
		case code == sarama.ErrTopicAuthorizationFailed:
			t.missing = fmt.Sprintf("DescribeConfigs on topic %q", resource.Name)
			fresh.topics[resource.Name] = t
		case code != sarama.ErrNoError:
			delete(fresh.topics, resource.Name) // ask again in the next cycle
		default:
			t.minInSync, _ = strconv.Atoi(values["min.insync.replicas"]) // 0 where a service has no such setting
			if t.tiering = notTiered; values["remote.storage.enable"] == "true" {
				t.tiering = tiered
			}
			if t.mayCompact = strings.Contains(values["cleanup.policy"], "compact"); strings.Contains(values["cleanup.policy"], "delete") {
				t.retention = parseRetention(values["retention.ms"], time.Millisecond)
			}
			fresh.topics[resource.Name] = t
		}
	}
	maps.DeleteFunc(fresh.seenTiered, func(name, _ string) bool { return c.topics[name] == nil })
	r.configs = fresh
	return nil
}

// parseRetention is 0 for a setting that is unset or means for ever: -1, or centuries.
func parseRetention(value string, unit time.Duration) time.Duration {
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil || n < 0 || n > math.MaxInt64/2/int64(unit) {
		return 0
	}
	return max(time.Millisecond, time.Duration(n)*unit)
}
