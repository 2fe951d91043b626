package collector

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// fillAtRandom sets every field, so that one that is added to Partition and not packed fails the test.
func fillAtRandom(random *rand.Rand, v reflect.Value, owners []*lag.Owner) {
	number := func() int64 {
		return []int64{0, lag.Unknown, math.MaxInt64, random.Int64N(1000), random.Int64()}[random.IntN(5)]
	}
	stamp := func() time.Time { return []time.Time{{}, time.UnixMilli(1 + random.Int64N(1<<50))}[random.IntN(2)] }
	for _, field := range v.Fields() {
		switch to := field.Addr().Interface().(type) {
		case *bool:
			*to = random.IntN(2) == 0
		case *int64:
			*to = number()
		case *time.Duration:
			*to = time.Duration(number()).Truncate(time.Millisecond)
		case *time.Time:
			*to = stamp()
		case *alerts.Level:
			*to = alerts.Level(random.IntN(3))
		case **lag.Owner:
			*to = owners[random.IntN(len(owners))]
		case **lag.Record:
			*to = []*lag.Record{nil, {Offset: number(), Time: stamp()}, {Headers: map[string]string{"trace": fmt.Sprint(number())}}}[random.IntN(3)]
		default:
			fillAtRandom(random, field, owners)
		}
	}
}

func TestPackingLosesNothing(t *testing.T) {
	random, owners := rand.New(rand.NewPCG(1, 1)), []*lag.Owner{nil, {ClientID: "a"}, {ClientID: "b"}}
	for range 200 {
		partitions := make([]Partition, 1+random.IntN(8))
		for i := range partitions {
			fillAtRandom(random, reflect.ValueOf(&partitions[i]).Elem(), owners)
		}
		g := Group{Topics: make([]GroupTopic, 1)}
		g.Topics[0].packed.Pack(partitions)
		if diff := cmp.Diff(partitions, g.Unpacked().Topics[0].Partitions); diff != "" {
			t.Fatal(diff)
		}
		want(t, "the snapshot stays packed", len(g.Topics[0].Partitions), 0)
	}
}

// halfDenied never answers a probe about the topic "denied", whose groups are furthest behind.
type halfDenied struct{ mostProbes int }

func (*halfDenied) Read(context.Context) (*lag.Reading, error) {
	r := &lag.Reading{Logs: map[string]*lag.Log{}}
	for topic, end := range map[string]int64{"denied": 1000, "readable": 100} {
		r.Logs[topic] = &lag.Log{Partitions: slices.Repeat([]lag.LogPartition{{Stable: end, End: end}}, 500)}
		r.Groups = append(r.Groups, lag.GroupReading{Name: topic, Commits: map[string][]lag.Commit{topic: make([]lag.Commit, 500)}})
	}
	return r, nil
}

func (s *halfDenied) Peek(_ context.Context, probes []lag.Probe) {
	s.mostProbes = max(s.mostProbes, len(probes))
	for i := range probes {
		if probes[i].Topic != "denied" {
			probes[i].First = &lag.Record{Time: time.Now()}
		}
	}
}

func TestProbesAreBoundedAndNoneStarves(t *testing.T) {
	source := &halfDenied{}
	c := New(source, Settings{MaxProbes: 100}, nil)
	var s *Snapshot
	for range 200 {
		s = c.Collect(t.Context())
	}
	want(t, "at most twice the limit", source.mostProbes <= 200, true)
	want(t, "unread where reading is denied", s.Groups[0].Topics[0].Estimated, 500)
	want(t, "unread elsewhere", s.Groups[1].Topics[0].Estimated, 0)
}
