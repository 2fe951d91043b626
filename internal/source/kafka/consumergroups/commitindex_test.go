package consumergroups

import (
	"math"
	"regexp"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/internal/source"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/source/kafka/records"
)

func commitRecord(group string, offset, millis int64) records.Record {
	key := kmsg.OffsetCommitKey{Version: 1, Group: group, Topic: "t"}
	value := kmsg.OffsetCommitValue{Version: 3, Offset: offset, CommitTimestamp: millis}
	return records.Record{Key: key.AppendTo(nil), Value: value.AppendTo(nil)}
}

func inTransaction(producer int64, r records.Record) records.Record {
	r.Producer, r.Transactional = producer, true
	return r
}

func marker(producer int64, kind byte) records.Record {
	return records.Record{Producer: producer, Transactional: true, Control: true, Key: []byte{0, 0, 0, kind}}
}

func tombstone(group string) records.Record {
	return records.Record{Key: commitRecord(group, 0, 0).Key}
}

func TestCommitIndex(t *testing.T) {
	commit := func(offset, millis int64) records.Record { return commitRecord("g", offset, millis) }
	newVersion := commit(9, 90)
	newVersion.Value[1] = 9

	for name, c := range map[string]struct {
		log                         []records.Record
		offset, committed, advanced int64
	}{
		"the same offset again":        {[]records.Record{commit(1, 10), commit(5, 20), commit(5, 30)}, 5, 30, 20},
		"a rewind":                     {[]records.Record{commit(5, 10), commit(1, 20)}, 1, 20, 20},
		"an open transaction":          {[]records.Record{commit(1, 10), inTransaction(7, commit(5, 20))}, 1, 10, 10},
		"a committed transaction":      {[]records.Record{inTransaction(7, commit(5, 20)), marker(8, records.AbortMarker), marker(7, records.CommitMarker)}, 5, 20, 20},
		"an abort, then a bare commit": {[]records.Record{commit(1, 10), inTransaction(7, commit(5, 20)), marker(7, records.AbortMarker), marker(7, records.CommitMarker)}, 1, 10, 10},
		"an overtaken transaction":     {[]records.Record{inTransaction(7, commit(5, 20)), commit(6, 30), marker(7, records.CommitMarker)}, 6, 30, 30},
		"a tombstone":                  {[]records.Record{commit(1, 10), tombstone("g")}, 0, 0, 0},
		"a tombstone in a transaction": {[]records.Record{inTransaction(7, commit(5, 20)), tombstone("g"), marker(7, records.CommitMarker)}, 0, 0, 0},
		"a commit after a tombstone":   {[]records.Record{commit(1, 10), tombstone("g"), commit(1, 20)}, 1, 20, 20},
		"a version from the future":    {[]records.Record{commit(1, 10), newVersion}, 0, 0, 0},
		"a group that is filtered out": {[]records.Record{commitRecord("skipped", 1, 10)}, 0, 0, 0},
	} {
		l := newCommitIndex(source.Filter{Exclude: regexp.MustCompile("skipped")}, source.Filter{})
		for i, r := range c.log {
			r.Offset = int64(i)
			if err := l.apply(0, &r); (err != nil) != (len(r.Value) > 1 && r.Value[1] == 9) {
				t.Errorf("%s: record %d: %v", name, i, err)
			}
		}
		if c.committed == 0 {
			if len(l.groups)+len(l.pending)+len(l.open) > 0 {
				t.Errorf("%s: something is still remembered", name)
			}
		} else if got := l.groups["g"].topic("t").at(0); got.offset != c.offset || got.committed != c.committed || got.advanced != c.advanced {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func FuzzCommitIndex(f *testing.F) {
	stateKey, state := kmsg.GroupMetadataKey{Version: 2, Group: "g"}, kmsg.GroupMetadataValue{Version: 3, ProtocolType: "consumer", CurrentStateTimestamp: 5}
	for _, r := range []records.Record{commitRecord("g", 1, 2), tombstone("g"), marker(1, records.CommitMarker), {Key: stateKey.AppendTo(nil), Value: state.AppendTo(nil)}, {Key: []byte{0, 99}}, {}} {
		f.Add(r.Key, r.Value, r.Control, r.Transactional)
	}
	f.Fuzz(func(t *testing.T, key, value []byte, control, transactional bool) {
		const bystander = "a name that is longer than any which the fuzzer will spell"
		l := newCommitIndex(source.Filter{}, source.Filter{})
		for _, r := range []records.Record{commitRecord(bystander, 4, 40), {Key: key, Value: value, Control: control, Transactional: transactional, Offset: 1}, marker(0, records.CommitMarker)} {
			_ = l.apply(0, &r)
		}
		if got := l.groups[bystander].topic("t").at(0); got.offset != 4 || got.committed != 40 {
			t.Errorf("another group's commit became %+v", got)
		}
		if l.forget(0); len(l.groups)+len(l.pending)+len(l.open) > 0 {
			t.Error("forgetting the partition left something")
		}
	})
}

func play(t *testing.T, log ...records.Record) *commitIndex {
	t.Helper()
	index := newCommitIndex(source.Filter{}, source.Filter{})
	for i, r := range log {
		r.Offset = int64(i)
		if err := index.apply(0, &r); err != nil {
			t.Fatal(err)
		}
	}
	return index
}

func TestCommitPeriods(t *testing.T) {
	const minute = 60_000
	for name, c := range map[string]struct {
		offsetAt func(minute int64) (offset int64, commits bool)
		want     time.Duration
	}{
		"a checkpoint every ten minutes":         {func(m int64) (int64, bool) { return m, m%10 == 0 }, 10 * time.Minute},
		"the same, repeated in between":          {func(m int64) (int64, bool) { return m / 10, true }, 10 * time.Minute},
		"a batch that runs four minutes an hour": {func(m int64) (int64, bool) { return m, m%60 < 4 }, 57 * time.Minute},
		"one long outage":                        {func(m int64) (int64, bool) { return m, m < 100 || m > 200 }, time.Minute},
		"an offset that never moves":             {func(m int64) (int64, bool) { return 7, m%10 == 0 }, 0},
		"an offset that only goes back":          {func(m int64) (int64, bool) { return 1000 - m, m%10 == 0 }, 0},
	} {
		var log []records.Record
		for m := int64(1); m < 300; m++ {
			if offset, commits := c.offsetAt(m); commits {
				log = append(log, commitRecord("g", offset, m*minute))
			}
		}
		g := play(t, log...).groups["g"]
		g.refresh()
		if got := g.period("t"); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestGenerationLastsUntilTheGroupIsDeleted(t *testing.T) {
	key := (&kmsg.GroupMetadataKey{Version: 2, Group: "g"}).AppendTo(nil)
	state := kmsg.GroupMetadataValue{Version: 3, ProtocolType: "consumer", Generation: 7, Members: make([]kmsg.GroupMetadataValueMember, 1)}
	joined := records.Record{Key: key, Value: state.AppendTo(nil)}
	if g := play(t, joined, commitRecord("g", 1, 10), tombstone("g")).groups["g"]; g == nil || g.generation != 7 {
		t.Errorf("got %+v", g)
	}
	if left := play(t, joined, records.Record{Key: key}).groups; len(left) > 0 {
		t.Errorf("still remembered: %v", left)
	}
}

func TestAbsurdPartitionIsRefused(t *testing.T) {
	for _, partition := range []int32{-1, maxPartitions, math.MaxInt32} {
		r, index := commitRecord("g", 1, 10), play(t)
		r.Key = (&kmsg.OffsetCommitKey{Version: 1, Group: "g", Topic: "t", Partition: partition}).AppendTo(nil)
		if err := index.apply(0, &r); err == nil || len(index.groups) > 0 {
			t.Errorf("partition %d: error %v, groups %v", partition, err, index.groups)
		}
	}
}
