package incident

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/lag"
)

// fault is a partition that is offline or under its minimum of replicas in sync.
type fault struct {
	topic     string // empty for __consumer_offsets
	partition int32
	cause     alerts.Cause
	missing   []int32
	hits      bool // some group needs the partition
}

// faults are those of one look.
type faults struct {
	all     []*fault
	topics  map[string][]*fault
	offsets map[int]*fault
}

func findFaults(r *lag.Reading) faults {
	found := faults{topics: map[string][]*fault{}, offsets: map[int]*fault{}}
	for topic, log := range r.Logs {
		for i := range log.Partitions {
			if f := faultOf(log, i); f != nil {
				f.topic, found.topics[topic], found.all = topic, append(found.topics[topic], f), append(found.all, f)
			}
		}
	}
	for i := 0; r.OffsetsLog != nil && i < len(r.OffsetsLog.Partitions); i++ {
		if f := faultOf(r.OffsetsLog, i); f != nil {
			f.cause, found.offsets[i], found.all = alerts.CauseCommitsRefused, f, append(found.all, f)
		}
	}
	return found
}

func faultOf(log *lag.Log, i int) *fault {
	if !log.Faulty(i) {
		return nil
	}
	p, cause := &log.Partitions[i], alerts.CauseUnderMinISR
	if p.Offline() {
		cause = alerts.CausePartitionOffline
	}
	if len(p.Missing) == 0 {
		return &fault{partition: int32(i), cause: cause, missing: p.Replicas}
	}
	return &fault{partition: int32(i), cause: cause, missing: p.Missing}
}

// refusal is the fault that refuses a group's commits, or nil.
func (t *Tracker) refusal(s *Summary) *fault {
	if len(t.faults.offsets) > 0 {
		if p, known := t.look.Reading.OffsetsPartitionOf(&lag.GroupReading{Name: s.Name, Type: s.Type}); known {
			return t.faults.offsets[p]
		}
	}
	return nil
}

// markFaults notes the faults that hit a group, and returns the first, or nil.
func (t *Tracker) markFaults(s *Summary) (first *fault) {
	if len(t.faults.all) == 0 {
		return nil
	}
	if first = t.refusal(s); first != nil {
		first.hits = true
	}
	for _, r := range slices.Backward(s.Readers) {
		for _, f := range t.faults.topics[r.Topic] {
			f.hits, first = true, f
		}
	}
	return first
}

// brokerFault explains a group that needs a partition with a fault. Its end stands, so its
// readers drain it: work that waits is the group's own fault, unless its commits are refused.
func (t *Tracker) brokerFault(g *Group) explanation {
	if g.fault == nil {
		return explanation{}
	}
	own := g.hasOwnCause() || t.crashed(g) || t.refusal(g.now) == nil && t.stuck(g)
	if g.Cause == nil && g.WasLate {
		var allowance time.Duration
		if t.refusal(g.now) != nil {
			allowance = alerts.FaultShowsWithin
		}
		own = own || g.hasAlert(func(a *Alert) bool { return a.ownLateness() && a.WarnHeld >= allowance }) ||
			g.hasReader(func(r Reader) bool { return r.StandingSince != 0 && t.look.Now.Since(r.StandingSince) >= allowance })
	}
	return explanation{t.outage(g.fault), own}
}

// outage returns the cause behind a fault. Brokers that the same partition lacks are one outage.
func (t *Tracker) outage(f *fault) *Cause {
	if c := t.outages[f.missing[0]]; c != nil {
		return c
	}
	brokers, among := map[int32]bool{f.missing[0]: true}, []*fault(nil)
	for known := 0; known < len(brokers); {
		known, among = len(brokers), among[:0]
		for _, other := range t.faults.all {
			if other.hits && slices.ContainsFunc(other.missing, func(b int32) bool { return brokers[b] }) {
				among = append(among, other)
				for _, b := range other.missing {
					brokers[b] = true
				}
			}
		}
	}
	c := describeOutage(slices.Sorted(maps.Keys(brokers)), among)
	c.ID = t.outageID(c.Brokers)
	for _, b := range c.Brokers {
		t.outages[b] = c
	}
	return c
}

// outageID names the lowest broker. An outage that is open keeps its id while brokers come and go.
func (t *Tracker) outageID(brokers []int32) string {
	for _, g := range t.seen {
		if c := g.Cause; c != nil && t.isOpen(c.ID) && slices.ContainsFunc(c.Brokers, func(b int32) bool { return slices.Contains(brokers, b) }) {
			return c.ID
		}
	}
	return brokerID(brokers[0])
}

func brokerID(broker int32) string { return "broker:" + strconv.Itoa(int(broker)) }

func (t *Tracker) isOpen(id string) bool {
	in := find(t.Active, id)
	return in != nil && in.State == Open
}

var outageEffects = []struct {
	cause  alerts.Cause
	effect string
}{
	{alerts.CausePartitionOffline, "no leader on %s of %s, so nothing can be read or written there"},
	{alerts.CauseUnderMinISR, "fewer replicas in sync than min.insync.replicas on %s of %s, so writes fail or stay unreadable although lag shows 0"},
	{alerts.CauseCommitsRefused, "too few replicas on %s of %s, so commits are refused"},
}

func describeOutage(brokers []int32, faults []*fault) *Cause {
	var ids, effects []string
	for _, b := range brokers {
		ids = append(ids, strconv.Itoa(int(b)))
	}
	c, verb := &Cause{Subject: "broker " + ids[0], Brokers: brokers}, "is"
	if len(ids) > 1 {
		c.Subject, verb = "brokers "+list(ids), "are"
	}
	for _, kind := range outageEffects {
		partitions, topics := 0, map[string]bool{}
		for _, f := range faults {
			if f.cause == kind.cause {
				partitions, topics[f.topic] = partitions+1, true
			}
		}
		if partitions == 0 {
			continue
		}
		if c.Cause == "" {
			c.Cause = kind.cause
		}
		where := list(slices.Sorted(maps.Keys(topics)))
		if kind.cause == alerts.CauseCommitsRefused {
			where = "__consumer_offsets"
		}
		effects = append(effects, fmt.Sprintf(kind.effect, words.Counted(partitions, "partition"), where))
	}
	c.Evidence = fmt.Sprintf("B%s %s down or out of sync: %s.", c.Subject[1:], verb, strings.Join(effects, "; "))
	c.NextStep = fmt.Sprintf("Whoever runs the cluster must bring %s back. Restarting consumers will not help.", c.Subject)
	return c
}

// addBrokerFinding makes a fault a finding, whatever the lag. Once it fires, it is held until the group has recovered.
func (t *Tracker) addBrokerFinding(g *Group, r Reader) {
	f := alerts.Finding{Signal: alerts.BrokerFault, Level: r.Limits.Ceiling, Partition: alerts.NoPartition, Bound: 1}
	var worst *fault
	if on := t.faults.topics[r.Topic]; len(on) > 0 {
		worst, f.Partition, f.Partitions, f.Measured = on[0], on[0].partition, len(on), int64(len(on))
	} else if worst = t.refusal(g.now); worst != nil {
		f.Measured = 1
	} else {
		tr := g.trouble(r.Topic)
		f.Held = !r.Recovered && tr != nil && tr.Alert(f.Signal) != nil && tr.Alert(f.Signal).Firing != alerts.OK
	}
	if f.Level == alerts.OK || worst == nil && !f.Held {
		return
	}
	if r.Add(f); r.Diagnosis.Cause == "" && worst != nil {
		r.Diagnosis = t.outage(worst).Diagnosis
	}
}
