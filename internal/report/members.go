package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/lag"
)

func describeOwner(o lag.Owner) Owner { return Owner{o.ClientID, o.Host, o.MemberID} }

// workload sums up the partitions that one member holds.
type workload struct {
	partitions     map[string][]int
	level          alerts.Level
	lag            int64
	overdue        time.Duration
	overdueAtLeast bool
}

func (w *workload) add(t *collector.GroupTopic, id int) {
	p := &t.Partitions[id]
	if w.partitions == nil {
		w.partitions = map[string][]int{}
	}
	w.partitions[t.Topic] = append(w.partitions[t.Topic], id)
	w.level, w.lag, w.overdue = max(w.level, t.PartitionLevel(id)), lag.Sum(w.lag, p.Lag), max(w.overdue, p.Overdue)
	w.overdueAtLeast = w.overdueAtLeast || p.OverdueAtLeast
}

// describeMembers gives no figures for a member that holds no partition. That includes
// every member of a share group, where several take records from each partition.
func describeMembers(g *collector.Group) []Member {
	workloads := make(map[lag.Owner]*workload, len(g.MemberList))
	for _, owner := range g.MemberList {
		workloads[owner] = &workload{}
	}
	for i := range g.Topics {
		t := &g.Topics[i]
		for id := range t.Partitions {
			owner := t.Partitions[id].Owner
			if owner == nil || g.Type == shareType {
				continue
			}
			if workloads[*owner] == nil {
				workloads[*owner] = &workload{}
			}
			workloads[*owner].add(t, id)
		}
	}

	members := make([]Member, 0, len(workloads))
	for owner, w := range workloads {
		m := Member{Owner: describeOwner(owner), Verdict: badge(w.level), Partitions: w.partitions}
		if w.partitions != nil {
			m.Overdue, m.OverdueAtLeast = bounded(seconds(w.overdue), w.overdueAtLeast || w.lag == lag.Unknown)
			m.Lag = known(w.lag)
		}
		members = append(members, m)
	}
	slices.SortFunc(members, func(a, b Member) int {
		return cmp.Or(worseFirst(cmp.Or(a.Verdict, OK), cmp.Or(b.Verdict, OK)), cmp.Compare(orZero(b.Lag), orZero(a.Lag)),
			len(b.Partitions)-len(a.Partitions), strings.Compare(a.Host, b.Host), strings.Compare(a.ClientID, b.ClientID), strings.Compare(a.MemberID, b.MemberID))
	})
	return members
}
