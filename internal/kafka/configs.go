package kafka

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/collector"
)

// refreshAfter is how long a setting, or a refusal, is believed.
const refreshAfter = time.Minute

// configs caches the settings of the topics that groups read.
type configs struct {
	readAt           time.Time
	topics           map[string]topicConfig
	offsetsRetention time.Duration // 0 when unknown
	clusterMissing   string        // what it takes to read that
}

type topicConfig struct {
	id         string
	retention  time.Duration
	mayCompact bool
	missing    string
}

// readConfigs puts the topics' settings on the reading's logs.
func (s *Source) readConfigs(ctx context.Context, c *cluster, r *collector.Reading) []collector.Feature {
	read := map[string]bool{}
	due := time.Since(s.configs.readAt) >= refreshAfter
	for i := range r.Groups {
		for name := range r.Groups[i].Commits {
			cached, ok := s.configs.topics[name]
			read[name], due = true, due || !ok || cached.id != c.topics[name].ID
		}
	}
	names := slices.Sorted(maps.Keys(read))
	if i := slices.IndexFunc(c.brokers, func(b *broker) bool { return b.err == nil }); due && i >= 0 {
		if err := s.describeConfigs(ctx, c, c.brokers[i], names); err != nil {
			s.failed(stageConfigs, err)
		}
	}
	if s.configs.readAt.IsZero() {
		return nil
	}

	feature := collector.Feature{Name: "topic_configs", Missing: s.configs.clusterMissing}
	for _, name := range slices.Backward(names) {
		if cached, ok := s.configs.topics[name]; ok && cached.id == c.topics[name].ID {
			c.topics[name].Retention, c.topics[name].MayCompact = cached.retention, cached.mayCompact
			if cached.missing != "" {
				feature.Missing = strings.TrimSuffix(cached.missing+", and "+s.configs.clusterMissing, ", and ")
			}
		}
	}
	return []collector.Feature{feature}
}

func (s *Source) describeConfigs(ctx context.Context, c *cluster, b *broker, topics []string) error {
	ctx, cancel := halfTime(ctx)
	defer cancel()
	resources := []*sarama.ConfigResource{{Type: sarama.BrokerResource, Name: strconv.Itoa(int(b.id)), ConfigNames: []string{"offsets.retention.minutes"}}}
	for _, name := range topics {
		resources = append(resources, &sarama.ConfigResource{Type: sarama.TopicResource, Name: name, ConfigNames: []string{"retention.ms", "cleanup.policy"}})
	}
	reply, err := call(ctx, s.pool, b.route(), kmsg.DescribeConfigs, func(open *session) (*sarama.DescribeConfigsResponse, error) {
		if _, offered := open.versions[kmsg.DescribeConfigs]; !offered {
			return &sarama.DescribeConfigsResponse{}, nil
		}
		return open.broker.DescribeConfigs(&sarama.DescribeConfigsRequest{Version: 4, Resources: resources})
	})
	if err != nil {
		return err
	}

	fresh := configs{readAt: time.Now(), topics: map[string]topicConfig{}, clusterMissing: "a broker that answers DescribeConfigs"}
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
			fresh.offsetsRetention, fresh.clusterMissing = span(values["offsets.retention.minutes"], time.Minute), ""
		case resource.Type == sarama.BrokerResource:
			fresh.clusterMissing = "DescribeConfigs on the cluster"
		case !asked:
		case code == sarama.ErrTopicAuthorizationFailed:
			t.missing = fmt.Sprintf("DescribeConfigs on topic %q", resource.Name)
			fresh.topics[resource.Name] = t
		case code != sarama.ErrNoError:
			delete(fresh.topics, resource.Name) // ask again in the next cycle
		default:
			if t.mayCompact = strings.Contains(values["cleanup.policy"], "compact"); strings.Contains(values["cleanup.policy"], "delete") {
				t.retention = span(values["retention.ms"], time.Millisecond)
			}
			fresh.topics[resource.Name] = t
		}
	}
	s.configs = fresh
	return nil
}

// span is 0 for a setting that is unset or means for ever: -1, or centuries.
func span(value string, unit time.Duration) time.Duration {
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil || n < 0 || n > math.MaxInt64/2/int64(unit) {
		return 0
	}
	return max(time.Millisecond, time.Duration(n)*unit)
}
