package consumergroups

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/lag"
)

// recorded returns how a real broker described a real app, as internal/e2e/groups recorded it.
func recorded(t testing.TB, name string) *kmsg.StreamsGroupDescribeResponseGroup {
	text, err := os.ReadFile("testdata/streams-" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	var g kmsg.StreamsGroupDescribeResponseGroup
	if err := json.Unmarshal(text, &g); err != nil {
		t.Fatal(err)
	}
	return &g
}

func readStreams(g *kmsg.StreamsGroupDescribeResponseGroup) *groupQuery {
	q := &groupQuery{}
	q.takeStreams(g)
	new(knownGroup).fill(q, cycleWith(g.Group, g.Group+"-counts-repartition", g.Group+"-counts-changelog"))
	return q
}

func TestRecordedStreamsApps(t *testing.T) {
	for name, members := range map[string]int{"healthy": 1, "stuck": 1, "restoring": 1, "dead": 0} {
		g := recorded(t, name)
		q := readStreams(g)
		if q.Members != members || len(q.MemberList) != members || q.Generation == 0 || len(q.Commits) != 2 || q.Commits[g.Group+"-counts-changelog"] != nil {
			t.Errorf("%s: got %+v", name, q.GroupReading)
		}
		for topic, commits := range q.Commits {
			for i, c := range commits {
				if c.Offset != lag.NoCommit || (c.Owner != nil) != (members > 0) {
					t.Errorf("%s: partition %d of %s has %+v", name, i, topic, c)
				}
			}
		}
		if restoring := q.LeftToRestore != nil && *q.LeftToRestore > 0; restoring != (name == "restoring") {
			t.Errorf("%s: restoring is %v", name, restoring)
		}
	}
}

func TestLeftToRestore(t *testing.T) {
	// Tasks 0 and 1 are active, and task 2 is a standby.
	for name, c := range map[string]struct {
		offsets, ends []int64
		want          string
	}{
		"two active tasks and a standby": {[]int64{10, 20, 0}, []int64{100, 50, 999}, "120"},
		"an end that is not known yet":   {[]int64{10, 20}, []int64{100, math.MaxInt64}, "90"},
		"past the last end it reported":  {[]int64{110}, []int64{100}, "0"},
		"more than can be summed":        {[]int64{0, 0}, []int64{math.MaxInt64 - 1, 5}, fmt.Sprint(int64(math.MaxInt64))},
		"a task that is running":         {[]int64{-2}, []int64{100}, "unknown"},
		"no ends":                        {[]int64{10}, nil, "unknown"},
	} {
		tasks := func(offsets []int64) (all []kmsg.TaskOffset) {
			for i, offset := range offsets {
				all = append(all, kmsg.TaskOffset{Partition: int32(i), Offset: offset})
			}
			return all
		}
		var q groupQuery
		q.addLeftToRestore(&kmsg.StreamsGroupDescribeResponseGroupMember{
			TaskOffsets: tasks(c.offsets), TaskEndOffsets: tasks(c.ends),
			Assignment: kmsg.StreamsAssignment{ActiveTasks: []kmsg.TaskIDs{{Partitions: []int32{0, 1}}}, StandbyTasks: []kmsg.TaskIDs{{Partitions: []int32{2}}}},
		})
		got := "unknown"
		if q.LeftToRestore != nil {
			got = fmt.Sprint(*q.LeftToRestore)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func FuzzStreamsReply(f *testing.F) {
	for _, name := range []string{"restoring", "dead"} {
		f.Add((&kmsg.StreamsGroupDescribeResponse{Groups: []kmsg.StreamsGroupDescribeResponseGroup{*recorded(f, name)}}).AppendTo(nil))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		var reply kmsg.StreamsGroupDescribeResponse
		if reply.ReadFrom(raw) != nil || len(reply.Groups) == 0 {
			return
		}
		if q := readStreams(&reply.Groups[0]); len(q.MemberList) != q.Members || (q.LeftToRestore != nil && *q.LeftToRestore < 0) {
			t.Errorf("got %+v", q.GroupReading)
		}
	})
}
