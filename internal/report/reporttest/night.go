package reporttest

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/lag"
)

// night is a cluster in which each topic gets a record a second, and each group reads at once unless it hangs.
type night struct {
	began, now time.Time
	commits    map[string]lag.Commit
}

// nightlyGroups has the hours before the end of the night from and until which each group hangs.
var nightlyGroups = []struct {
	name, reads, writes string
	from, until         float64
}{
	{"billing", "orders", "", 7, 5.5},
	{"mailer", "signups", "", 3, 2},
	{"cleaner", "raw", "clean", 1, -1},
	{"enricher", "clean", "rich", 0, 0},
	{"loader", "rich", "", 0, 0},
	{"migrated", "audit", "", 1.5, -1},
}

const nightLasts = 10 * time.Hour

func (n *night) Read(context.Context) (*lag.Reading, error) {
	r, elapsed := &lag.Reading{Logs: map[string]*lag.Log{}}, n.now.Sub(n.began)
	ends := map[string]int64{}
	for _, g := range nightlyGroups {
		end, written := ends[g.reads]
		if !written {
			end = int64(elapsed.Seconds())
		}
		if left := (nightLasts - elapsed).Hours(); (left > g.from || left <= g.until) && n.commits[g.name].Offset != end {
			n.commits[g.name] = lag.Commit{Offset: end, Time: lag.At(n.now), Advanced: lag.At(n.now), Owner: &lag.Owner{ClientID: g.name, Host: "10.0.0.7"}}
		}
		group := lag.GroupReading{Name: g.name, Type: "classic", State: "Stable", Members: 1, Commits: map[string][]lag.Commit{g.reads: {n.commits[g.name]}}}
		if g.writes != "" {
			ends[g.writes] = n.commits[g.name].Offset
		}
		r.Logs[g.reads], r.Groups = &lag.Log{Partitions: []lag.LogPartition{{Stable: end, End: end}}}, append(r.Groups, group)
	}
	r.Groups = append(r.Groups, lag.GroupReading{Name: "unused", Type: "classic", State: "Empty"})
	return r, nil
}

func (n *night) Peek(_ context.Context, probes []lag.Probe) {
	for i := range probes {
		probes[i].First = &lag.Record{Offset: probes[i].From, Time: n.began.Add(time.Duration(probes[i].From+1) * time.Second)}
	}
}

// Night is the cluster prod after the collector has watched it for ten hours, up to a time. billing hung
// for 90 minutes and mailer for 60. cleaner, which feeds enricher and so loader, has hung for the last hour.
// migrated has hung too, but is muted for two more hours. unused has no topic.
// billing belongs to the team payments, and the others to data.
func Night(until time.Time) *collector.Snapshot {
	n := &night{began: until.Add(-nightLasts), commits: map[string]lag.Commit{}}
	named := func(group string) alerts.Match {
		return alerts.Match{Group: regexp.MustCompile(fmt.Sprintf("^(%s)$", group))}
	}
	team := func(name string) *alerts.Routing { return &alerts.Routing{Labels: map[string]string{"team": name}} }
	policy := alerts.Learning()
	policy.Overrides = []alerts.Override{
		{Match: named("migrated"), MaxLevel: new(alerts.OK), Until: until.Add(2 * time.Hour)},
		{Match: named("billing"), Routing: team("payments"), Descriptive: true},
		{Routing: team("data"), Descriptive: true},
	}
	for _, g := range nightlyGroups {
		if g.writes != "" {
			policy.Overrides = append(policy.Overrides, alerts.Override{Match: named(g.name), WritesTo: []string{g.writes}, Descriptive: true})
		}
	}
	c := collector.New(n, collector.Settings{Cluster: "prod", Interval: time.Minute, Policy: policy, Now: func() time.Time { return n.now }}, nil)
	for n.now = n.began; !n.now.After(until); n.now = n.now.Add(time.Minute) {
		c.Collect(context.Background())
	}
	return c.Snapshot()
}
