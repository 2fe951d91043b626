package logs

import (
	"fmt"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/lag"
)

func TestShardReadsOnlyTheTopicsThatItNeeds(t *testing.T) {
	fake, address := testbed.StartFake(t)
	s := testbed.NewStage(t, address)
	for _, topic := range []string{"own", "read", "other"} {
		s.CreateTopic(topic, 2)
		s.Write(topic, 0, 10)
		s.Write(topic, 1, 10)
		s.DeleteBelow(topic, 1, 5)
	}
	var mu sync.Mutex
	asked := map[string]int{}
	fake.ControlKey(int16(kmsg.ListOffsets), func(request kmsg.Request) (kmsg.Response, error, bool) {
		mu.Lock()
		defer mu.Unlock()
		for _, topic := range request.(*kmsg.ListOffsetsRequest).Topics {
			asked[topic.Topic]++
		}
		return nil, nil, false
	})

	r := newTestReader(t, address, Options{OwnsTopic: func(name string) bool { return name == "own" }})
	for i, cycle := range []struct {
		reads, asked string
		ends         [2]int64
	}{
		{"read", "map[other:1 own:3 read:3]", [2]int64{10, 10}},
		{"read", "map[own:3 read:3]", [2]int64{10, 10}},
		// Its starts are read after the commits, so one that is past a commit proves no loss yet.
		{"other", "map[other:3 own:3 read:3]", [2]int64{10, lag.Unknown}},
		{"other", "map[other:3 own:3 read:3]", [2]int64{10, 10}},
	} {
		c, err := r.ReadMetadata(t.Context())
		if err != nil || r.ReadStarts(t.Context(), c) != nil {
			t.Fatal("cannot read the starts: ", err)
		}
		r.NoteGroups(t.Context(), c, []lag.GroupReading{{Commits: map[string][]lag.Commit{cycle.reads: {{Offset: 2}, {Offset: 2}}}}})
		r.ReadEnds(t.Context(), c)

		mu.Lock()
		if p := c.Logs[cycle.reads].Partitions; fmt.Sprint(asked) != cycle.asked || [2]int64{p[0].End, p[1].End} != cycle.ends {
			t.Errorf("cycle %d asked for %v, and read %+v", i, asked, p)
		}
		clear(asked)
		mu.Unlock()
	}
}
