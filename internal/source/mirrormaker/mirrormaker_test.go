package mirrormaker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/internal/source/kafka"
	"github.com/lagwatch/lagwatch/lag"
)

const offsetsTopic = "mm2-offsets.east.internal"

// twoClusters is a source with the topic orders, of two partitions, and a target with an empty offsets topic.
type twoClusters struct {
	t          *testing.T
	source     *kafka.Source
	target     *testbed.Stage
	targetFake *kfake.Cluster
}

func newClusters(t *testing.T, expected ...string) *twoClusters {
	_, east := testbed.StartFake(t)
	testbed.NewStage(t, east).CreateTopic("orders", 2)
	fake, west := testbed.StartFake(t)
	c := &twoClusters{t: t, target: testbed.NewStage(t, west), targetFake: fake}
	c.target.CreateTopic(offsetsTopic, 2)
	c.source = kafka.New(kafka.Options{Servers: []string{east}}, kafka.Scope{Exhaustive: true, Expected: func() []string { return expected }}, nil)
	c.source.Add(New(c.source.Env(), []Flow{{To: "west", Target: kafka.Options{Servers: []string{west}}, SourceAlias: "east", OffsetsTopic: offsetsTopic}}))
	t.Cleanup(c.source.Close)
	return c
}

func key(connector, alias, topic string, partition int) string {
	return fmt.Sprintf(`[%q,{"cluster":%q,"partition":%d,"topic":%q}]`, cmp.Or(connector, dedicatedConnector), alias, partition, topic)
}

// entry sets a record's key and value. An empty value is a tombstone.
func entry(key, value string) testbed.RecordOption {
	return func(r *kgo.Record) {
		if r.Key, r.Value = []byte(key), nil; value != "" {
			r.Value = []byte(value)
		}
	}
}

func (c *twoClusters) save(key, value string, options ...testbed.RecordOption) {
	c.target.Write(offsetsTopic, 1, 1, append(options, entry(key, value))...)
}

// want reads the groups, each as its name and its commits on orders or its error, and looks for the texts in them.
func (c *twoClusters) want(texts ...string) []lag.GroupReading {
	c.t.Helper()
	r, err := c.source.Read(c.t.Context())
	if err != nil || len(r.Groups) != len(texts) {
		c.t.Fatalf("got %+v and %v, want %q", r, err, texts)
	}
	for i, g := range r.Groups {
		got := fmt.Sprint(g.Name, " ", g.Err)
		if g.Err == nil {
			got = fmt.Sprint(g.Name, " ", g.Commits["orders"][0].Offset, g.Commits["orders"][1].Offset)
		}
		if !strings.Contains(got, texts[i]) {
			c.t.Errorf("got %q, want %q", got, texts[i])
		}
	}
	return r.Groups
}

func TestFollowsTheOffsetsTopic(t *testing.T) {
	c := newClusters(t)
	c.want("has saved no offset")
	c.save(key("", "primary", "orders", 0), `{"offset":99}`)
	c.want(`for the alias "primary" but none for "east"; set source_alias`)

	saved := time.Now().Add(-time.Hour).Truncate(time.Second)
	c.save(key("", "east", "orders", 0), `{"offset":9}`, testbed.At(saved))
	c.save(key("", "east", "orders", 0), `{"offset":9}`, testbed.At(saved.Add(time.Minute)))
	c.save(key("", "east", "deleted", 0), `{"offset":1}`)
	c.save(key("", "east", "orders", 7), `{"offset":1}`)
	c.save(`["cdc",{"server":"db"}]`, `{"lsn":5}`)
	commit := c.want("mirrormaker:west 10 -1")[0].Commits["orders"][0]
	if commit.Advanced != lag.At(saved) || commit.Time != lag.At(saved.Add(time.Minute)) {
		t.Errorf("the commit is %+v, want it to have advanced at %v and been repeated a minute later", commit, saved)
	}

	c.target.Begin().Write(offsetsTopic, 1, 1, entry(key("", "east", "orders", 0), `{"offset":500}`)).Abort()
	c.target.Begin().Write(offsetsTopic, 1, 1, entry(key("", "east", "orders", 1), `{"offset":4}`)).Commit()
	c.want("mirrormaker:west 10 5")

	c.save(key("", "east", "orders", 0), "")
	c.save(key("", "east", "orders", 1), `{"offset":"x"}`)
	c.save(key("on-connect", "east", "orders", 1), `{"schema":null,"payload":{"offset":2}}`)
	c.save(key("wrong-cluster", "east", "elsewhere", 0), `{"offset":2}`)
	c.want(fmt.Sprint("mirrormaker:west -1 ", lag.Unknown), "mirrormaker:west/on-connect -1 3", `"elsewhere", which is not in this cluster`)

	if _, err := c.target.Admin.DeleteTopic(t.Context(), offsetsTopic); err != nil {
		t.Fatal(err)
	}
	c.want("does not exist", "does not exist", "does not exist")
	c.target = testbed.NewStage(t, c.targetFake.ListenAddrs()[0]) // the old client remembers the topic's id
	c.target.CreateTopic(offsetsTopic, 2)
	c.save(key("", "east", "orders", 1), `{"offset":0}`)
	c.want("mirrormaker:west -1 1")
}

func TestDeniedReadNamesTheACLAndCallsNoGroupMissing(t *testing.T) {
	c := newClusters(t, "mirrormaker:west/on-connect", "mirrormaker:north")
	c.save(key("", "east", "orders", 0), `{"offset":9}`)
	c.targetFake.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		reply := request.ResponseKind().(*kmsg.FetchResponse)
		reply.Topics = []kmsg.FetchResponseTopic{{Topic: offsetsTopic, Partitions: []kmsg.FetchResponseTopicPartition{
			{Partition: 1, ErrorCode: kerr.TopicAuthorizationFailed.Code},
		}}}
		return reply, nil, true
	})
	c.want("mirrormaker:west the topic "+offsetsTopic+" on west: it needs a Read ACL", "mirrormaker:west/on-connect the topic")
	c.want("mirrormaker:west 10 -1")
}

func FuzzEntry(f *testing.F) {
	f.Add([]byte(key("", "east", "orders", 3)), []byte(`{"offset":41}`))
	f.Add([]byte(`{"schema":null,"payload":["m",{"cluster":"","partition":0,"topic":"t"}]}`), []byte(`{"offset":9223372036854775807}`))
	f.Fuzz(func(t *testing.T, rawKey, rawValue []byte) {
		if key, ok := parseKey(rawKey); ok && (key.partition < 0 || len(rawKey) > maxEntryBytes) {
			t.Errorf("%q gave %+v", rawKey, key)
		}
		if next, ok := parseValue(rawValue); ok && next < 0 {
			t.Errorf("%q gave %d", rawValue, next)
		}
	})
}

func TestCopiesAreFoundByTheirNames(t *testing.T) {
	c := newClusters(t)
	c.save(key("", "east", "orders", 0), `{"offset":9}`)
	for _, step := range []struct {
		created string
		want    []lag.Output
	}{
		{"orders", nil}, // it may be the target's own
		{"eastern.orders", nil},
		{"east.refunds", nil},
		{"east_orders", []lag.Output{{Cluster: "west", Topic: "east_orders", From: "orders"}}},
		{"east-orders", nil}, // either could be the copy
	} {
		c.target.CreateTopic(step.created, 1)
		if got := c.want("mirrormaker:west 10")[0].WritesTo; !slices.Equal(got, step.want) {
			t.Errorf("with %s: got %v, want %v", step.created, got, step.want)
		}
	}
}
