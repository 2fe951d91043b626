package kafka

import (
	"regexp"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func commitRecord(group string, offset, millis int64) record {
	key := kmsg.OffsetCommitKey{Version: 1, Group: group, Topic: "t"}
	value := kmsg.OffsetCommitValue{Version: 3, Offset: offset, CommitTimestamp: millis}
	return record{key: key.AppendTo(nil), value: value.AppendTo(nil)}
}

func inTransaction(producer int64, r record) record {
	r.producer, r.transactional = producer, true
	return r
}

func marker(producer int64, kind byte) record {
	return record{producer: producer, transactional: true, control: true, key: []byte{0, 0, 0, kind}}
}

func tombstone(group string) record { return record{key: commitRecord(group, 0, 0).key} }

func TestLedger(t *testing.T) {
	commit := func(offset, millis int64) record { return commitRecord("g", offset, millis) }
	newVersion := commit(9, 90)
	newVersion.value[1] = 9

	for name, c := range map[string]struct {
		records                     []record
		offset, committed, advanced int64
	}{
		"the same offset again":        {[]record{commit(1, 10), commit(5, 20), commit(5, 30)}, 5, 30, 20},
		"a rewind":                     {[]record{commit(5, 10), commit(1, 20)}, 1, 20, 20},
		"an open transaction":          {[]record{commit(1, 10), inTransaction(7, commit(5, 20))}, 1, 10, 10},
		"a committed transaction":      {[]record{inTransaction(7, commit(5, 20)), marker(8, abortMarker), marker(7, commitMarker)}, 5, 20, 20},
		"an abort, then a bare commit": {[]record{commit(1, 10), inTransaction(7, commit(5, 20)), marker(7, abortMarker), marker(7, commitMarker)}, 1, 10, 10},
		"an overtaken transaction":     {[]record{inTransaction(7, commit(5, 20)), commit(6, 30), marker(7, commitMarker)}, 6, 30, 30},
		"a tombstone":                  {[]record{commit(1, 10), tombstone("g")}, 0, 0, 0},
		"a tombstone in a transaction": {[]record{inTransaction(7, commit(5, 20)), tombstone("g"), marker(7, commitMarker)}, 0, 0, 0},
		"a commit after a tombstone":   {[]record{commit(1, 10), tombstone("g"), commit(1, 20)}, 1, 20, 20},
		"a version from the future":    {[]record{commit(1, 10), newVersion}, 0, 0, 0},
		"a group that is filtered out": {[]record{commitRecord("skipped", 1, 10)}, 0, 0, 0},
	} {
		l := newLedger(Filter{Exclude: regexp.MustCompile("skipped")}, Filter{})
		for i, r := range c.records {
			r.offset = int64(i)
			if err := l.apply(0, &r); (err != nil) != (len(r.value) > 1 && r.value[1] == 9) {
				t.Errorf("%s: record %d: %v", name, i, err)
			}
		}
		if c.committed == 0 {
			if len(l.groups)+len(l.pending) > 0 {
				t.Errorf("%s: something is still remembered", name)
			}
		} else if got := l.groups["g"].topics["t"][0]; got.offset != c.offset || got.committed != c.committed || got.advanced != c.advanced {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func FuzzLedger(f *testing.F) {
	stateKey, state := kmsg.GroupMetadataKey{Version: 2, Group: "g"}, kmsg.GroupMetadataValue{Version: 3, ProtocolType: "consumer", CurrentStateTimestamp: 5}
	for _, r := range []record{commitRecord("g", 1, 2), tombstone("g"), marker(1, commitMarker), {key: stateKey.AppendTo(nil), value: state.AppendTo(nil)}, {key: []byte{0, 99}}, {}} {
		f.Add(r.key, r.value, r.control, r.transactional)
	}
	f.Fuzz(func(t *testing.T, key, value []byte, control, transactional bool) {
		const bystander = "a name that is longer than any which the fuzzer will spell"
		l := newLedger(Filter{}, Filter{})
		for _, r := range []record{commitRecord(bystander, 4, 40), {key: key, value: value, control: control, transactional: transactional, offset: 1}, marker(0, commitMarker)} {
			_ = l.apply(0, &r)
		}
		if got := l.groups[bystander].topics["t"][0]; got.offset != 4 || got.committed != 40 {
			t.Errorf("another group's commit became %+v", got)
		}
		if l.forget(0); len(l.groups)+len(l.pending) > 0 {
			t.Error("forgetting the partition left something")
		}
	})
}
