//go:build !race

package incident_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/lag"
)

// sharedCause is a fault that hits every reader of the topic orders.
type sharedCause struct {
	cause       alerts.Cause
	id, subject string
	begin, end  func(*world)
}

func mend(w *world) {
	orders := w.topics["orders"]
	w.offsets, orders.replicas, orders.heldAt = replicas{}, replicas{}, nil
	orders.write(usualRate)
	for _, g := range w.groups {
		if g.pace > 0 {
			g.pace = 20 * usualRate
		}
	}
}

var sharedCauses = []sharedCause{
	{alerts.CauseUnderMinISR, "broker:2", "broker 2", func(w *world) { w.topics["orders"].missing = []int32{2} }, mend},
	{alerts.CausePartitionOffline, "broker:1", "broker 1", func(w *world) { w.topics["orders"].replicas = replicas{[]int32{1}, true} }, mend},
	{alerts.CauseCommitsRefused, "broker:0", "brokers 0 and 2", func(w *world) { w.offsets.missing = []int32{0, 2} }, mend},
	{alerts.CauseTrafficSurge, "traffic_surge:orders", "topic orders", func(w *world) { w.topics["orders"].write(10 * usualRate) }, mend},
	{alerts.CauseOpenTransaction, "open_transaction:orders", "topic orders, producer 77", func(w *world) {
		w.configure(func(p *alerts.Policy) { p.Defaults.Lag.Page = 600 * usualRate })
		w.topics["orders"].heldAt = new(w.topics["orders"].ends)
	}, mend},
}

// pages is one for each team, and one for the cluster's owner if a broker is at fault.
func (c *sharedCause) pages(more ...string) []string {
	if strings.HasPrefix(c.id, "broker") {
		more = append(more, c.id)
	}
	return append(more, c.id+" pay", c.id+" search")
}

func eachSharedCause(t *testing.T, story func(*testing.T, *world, *sharedCause)) {
	for _, c := range sharedCauses {
		t.Run(string(c.cause), func(t *testing.T) { story(t, newWorld(t, teams(3, "pay", "search")...).learn(), &c) })
	}
}

func lists(in *incident.Incident, group string) bool {
	return slices.ContainsFunc(in.Groups, func(h incident.Hit) bool { return h.Group == group })
}

func TestOneCauseIsOnePageForEachTeam(t *testing.T) {
	eachSharedCause(t, func(t *testing.T, w *world, c *sharedCause) {
		c.begin(w)
		w.run(30 * minute).restart()
		in := w.run(15 * minute).open(c.id)
		want(t, "the incident", fmt.Sprint(in.Cause, ", ", in.Subject, ", ", in.GroupCount()), fmt.Sprint(c.cause, ", ", c.subject, ", 6"))
		want(t, "a group's verdict", fmt.Sprint(w.verdict("pay-0").Level(), " ", w.verdict("pay-0").Diagnosis.Cause), "page "+string(c.cause))
		want(t, "a team's summary", in.Notices[0].Summary, fmt.Sprintf(`Cause: %s (%s). It hits 3 groups: "pay-0", "pay-1" and "pay-2".`, c.cause, c.subject))
		c.end(w)
		w.wantQuietEnd(40 * minute)
		w.wantPages(c.pages()...)
		want(t, "in the history", fmt.Sprint(len(w.last.History), " ", w.last.History[0].Cause), "1 "+string(c.cause))
	})
}

func TestAGroupWithItsOwnFaultHasItsOwnPage(t *testing.T) {
	for _, crashAt := range []time.Duration{-20 * minute, -2 * minute, minute, 25 * minute, 45 * minute} {
		t.Run(crashAt.String(), func(t *testing.T) {
			eachSharedCause(t, func(t *testing.T, w *world, c *sharedCause) {
				for at := -20 * minute; at < 90*minute; at += minute {
					switch at {
					case crashAt:
						w.groups["pay-1"].crash()
					case 0:
						c.begin(w)
					case 40 * minute:
						// Where no work waits, a crash does no harm yet.
						if waits := c.cause != alerts.CauseUnderMinISR || crashAt < 0; waits && crashAt < at {
							want(t, "the shared incident lists it", lists(w.open(c.id), "pay-1"), false)
							w.open("consumer:pay-1")
						}
						c.end(w)
					}
					w.run(minute)
				}
				want(t, "active incidents", len(w.last.Incidents), 1)
				want(t, "its own", w.open("consumer:pay-1").Level, alerts.Page)
				w.sent = slices.DeleteFunc(w.sent, func(alert string) bool { return strings.Contains(alert, "pay-1") })
				w.wantPages(c.pages()...)
			})
		})
	}
}

func TestAGroupThatFailsToRecoverWithTheOthersGetsItsOwnIncident(t *testing.T) {
	eachSharedCause(t, func(t *testing.T, w *world, c *sharedCause) {
		c.begin(w)
		w.run(40 * minute).wantPages(c.pages()...)
		w.groups["pay-1"].pace = 0 // it hangs
		c.end(w)
		if w.run(10 * minute); c.cause != alerts.CausePartitionOffline { // which leaves it no backlog, so its wait only begins now
			w.open("consumer:pay-1")
		}
		w.run(30 * minute)
		want(t, "active incidents", len(w.last.Incidents), 1)
		want(t, "its cause", w.open("consumer:pay-1").Cause, alerts.CauseNotCommitting)
	})
}

func TestUnderMinISRIsAFindingAtOnceAndAtLagZero(t *testing.T) {
	w := newWorld(t, "g")
	w.topics["orders"].missing = []int32{1}
	v := w.run(interval).verdict("g")
	want(t, "the verdict", fmt.Sprint(v.LagSum, " ", v.Level(), " ", v.Diagnosis.Cause), "0 page under_min_isr")
	want(t, "the incident", w.last.Incidents[0].State, incident.Pending)
}

func TestGroupsThatALostCoordinatorHidesAreInItsIncident(t *testing.T) {
	w := newWorld(t, teams(9, "pay")...).run(10 * minute)
	w.offsets = replicas{[]int32{1}, true}
	in := w.run(20 * minute).open("broker:1")
	for name := range w.groups {
		want(t, "it lists "+name, lists(in, name), lag.OffsetsPartition(name, partitions)%brokers == 1)
	}
	want(t, "its cause", in.Cause, alerts.CauseCommitsRefused)
	mend(w)
	w.wantQuietEnd(15 * minute)
	w.wantPages("broker:1", "broker:1 pay")
}

func TestCommitsThatHangJustBeforeTheirRefusalShowsAreItsFault(t *testing.T) {
	w := newWorld(t, "pay-0", "pay-1")
	w.configure(func(p *alerts.Policy) { p.Defaults.Checkpoint.Warn = 2 * interval })
	for _, g := range w.learn().groups {
		g.pace = 0
	}
	w.run(minute).offsets.missing = []int32{2}
	w.run(45*minute).wantPages("broker:2", "broker:2 pay")
}

func TestARollingRestartPagesNobody(t *testing.T) {
	w := newWorld(t, teams(3, "pay")...).learn()
	for broker := range int32(brokers) { // with no pause between them, and a minimum that each one breaks
		w.topics["orders"].missing, w.offsets.missing = []int32{broker}, []int32{broker}
		w.run(90 * time.Second)
	}
	mend(w)
	w.wantQuietEnd(10 * minute)
	want(t, "alerts", len(w.sent), 0)
}

func TestAnOutageKeepsItsIdAsItsCauseAndBrokersChange(t *testing.T) {
	w := newWorld(t, teams(3, "pay")...).run(10 * minute)
	for _, next := range []replicas{{[]int32{2}, false}, {[]int32{1, 2}, false}, {[]int32{1}, true}} {
		w.topics["orders"].replicas = next
		w.run(5 * minute)
	}
	want(t, "its cause", w.open("broker:2").Cause, alerts.CausePartitionOffline)
	w.wantPages("broker:2", "broker:2 pay")
}

func TestShardsAgreeOnIds(t *testing.T) {
	for _, c := range sharedCauses {
		for shard, names := range [][]string{{"pay-0"}, teams(2, "search")} {
			w := newWorld(t, names...)
			w.settings.Shard = lag.Shard{Index: shard, Count: 2}
			w.configure(func(*alerts.Policy) {})
			c.begin(w.run(time.Duration(10+shard*20) * minute))
			want(t, c.id+" has notices", len(w.run(45*minute).open(c.id).Notices) > 0, true)
		}
	}
}

func TestWhatIsNoSurge(t *testing.T) {
	for name, c := range map[string]struct {
		fault func(*world)
		cause alerts.Cause
	}{
		"a slow consumer":       {func(w *world) { w.groups["g"].pace = usualRate / 4 }, alerts.CauseTooSlow},
		"twice the usual":       {func(w *world) { w.groups["g"].pace = usualRate * 1.1; w.topics["orders"].write(2 * usualRate) }, alerts.CauseTooSlow},
		"one partition's flood": {func(w *world) { w.topics["orders"].rates[4] = 100 * usualRate }, alerts.CauseHotPartition},
		"a flood on a group that is slower than usual": {func(w *world) {
			w.groups["g"].pace = usualRate / 4
			w.topics["orders"].write(10 * usualRate)
		}, alerts.CauseTooSlow},
	} {
		w := newWorld(t, "g").learn()
		c.fault(w)
		want(t, name, w.run(time.Hour).open("consumer:g").Cause, c.cause)
	}
}

func TestAFloodOfAnIdleTopicIsASurge(t *testing.T) {
	w := newWorld(t, teams(3, "pay")...)
	w.topics["orders"].write(0)
	w.run(2 * time.Hour).topics["orders"].write(10 * usualRate)
	w.run(45 * minute).wantPages("traffic_surge:orders pay")
	mend(w)
	w.wantQuietEnd(40 * minute)
}

func TestAWarningAfterATeamsPageHasEndedIsNoPage(t *testing.T) {
	w := newWorld(t, teams(2, "pay", "search")...).learn()
	w.configure(func(p *alerts.Policy) { p.For = new(time.Duration) })
	w.topics["orders"].write(10 * usualRate)
	w.run(30 * minute)
	for _, pace := range []float64{1000, 2} {
		w.groups["pay-0"].pace, w.groups["pay-1"].pace = pace*usualRate, pace*usualRate
		w.run(10 * minute)
	}
	want(t, "it warns", w.firing["warn traffic_surge:orders pay"], true)
	w.wantPages("traffic_surge:orders pay", "traffic_surge:orders search")
}

// Groups differ in how often they commit, in their pace, and in whether they have members.
func TestUnlikeGroupsShareOneIncident(t *testing.T) {
	for seed := range uint64(15) {
		c, random := sharedCauses[seed%5], rand.New(rand.NewPCG(seed, 2))
		w, wait := newWorld(t, teams(3, "pay", "search")...), []*time.Duration{nil, new(time.Duration), new(30 * time.Second)}[seed/5]
		w.configure(func(p *alerts.Policy) { p.For = wait })
		for _, name := range teams(3, "pay", "search") {
			g := w.groups[name]
			g.pace, g.members, g.every = usualRate*(1.3+3*random.Float64()), random.IntN(2), time.Duration(1+random.IntN(12))*interval
		}
		t.Run(fmt.Sprint(c.cause, "-", seed), func(t *testing.T) {
			w.t = t
			c.begin(w.learn())
			w.run(40*minute + time.Duration(random.IntN(40))*interval)
			c.end(w)
			w.wantQuietEnd(time.Hour)
			w.wantPages(c.pages()...)
		})
	}
}

func TestTheOnlyReaderOfAFloodedTopicSendsItsOwnAlert(t *testing.T) {
	w := newWorld(t, "g").learn()
	w.topics["orders"].write(10 * usualRate)
	w.run(time.Hour).wantPages("g falling_behind")
	want(t, "the cause", w.open("traffic_surge:orders").Groups[0].Diagnosis.Cause, alerts.CauseTrafficSurge)
}

func TestAnOpenTransactionThatOnlyWarnsKeepsItsOwnAlert(t *testing.T) {
	w := newWorld(t, "a", "b")
	w.configure(func(p *alerts.Policy) { *p = alerts.Policy{} })
	w.run(10 * minute).topics["orders"].heldAt = new(w.topics["orders"].ends)
	want(t, "groups", w.run(25*minute).open("open_transaction:orders").GroupCount(), 2)
	want(t, "alerts", fmt.Sprint(w.sent), "[warn a transaction_open warn b transaction_open]")
}

func TestAHangingTransactionPagesAtTheDefaults(t *testing.T) {
	for _, readers := range []int{1, 3} {
		w := newWorld(t, teams(readers, "pay")...).learn()
		w.topics["orders"].heldAt = new(w.topics["orders"].ends)
		w.run(29 * minute).wantPages()
		w.run(4 * minute).wantPages("open_transaction:orders pay")
		mend(w)
		w.wantQuietEnd(20 * minute)
	}
}

// unrelated has twelve groups, each on a topic and a host of its own.
func unrelated(t *testing.T) *world {
	w := newWorld(t)
	for i, name := range teams(6, "pay", "search") {
		w.add(name, fmt.Sprint("topic-", i))
	}
	return w
}

func TestGroupsThatStopTogether(t *testing.T) {
	for _, c := range []struct {
		groups     []string
		id, shared string
		teams      []string
	}{
		{[]string{"pay-0", "pay-1", "search-0"}, "stalled_together:host:10.0.0.7", "host 10.0.0.7", []string{"pay", "search"}},
		{[]string{"pay-2", "pay-3", "pay-4"}, "stalled_together:label:team=pay", "label team=pay", []string{"pay"}},
		{[]string{"pay-4", "pay-5", "search-4", "search-5"}, "stalled_together:cluster", "no host, topic or label", []string{"pay", "search"}},
	} {
		w := unrelated(t)
		for _, name := range []string{"pay-0", "pay-1", "search-0"} {
			w.groups[name].host = "/10.0.0.7"
		}
		w.learn().groups["search-3"].crash()
		w.run(3 * minute)
		for _, name := range c.groups {
			w.groups[name].crash()
			w.run(30 * time.Second)
		}
		in := w.run(20 * minute).open(c.id)
		want(t, in.Evidence, strings.HasSuffix(in.Evidence, "share "+c.shared+"."), true)
		want(t, "its groups", in.GroupCount(), len(c.groups))

		for _, name := range c.groups[1:] {
			w.groups[name].restart()
		}
		pages := []string{"search-3 checkpoint_overdue", c.groups[0] + " checkpoint_overdue"}
		for _, team := range c.teams {
			pages = append(pages, c.id+" "+team)
		}
		w.run(40 * minute).wantPages(pages...)
		want(t, "active incidents", len(w.last.Incidents), 2)
	}
}

func TestGroupsThatWereDeadAtFirstSightDidNotStopTogether(t *testing.T) {
	w := newWorld(t, teams(3, "pay")...)
	for _, g := range w.groups {
		g.crash()
	}
	w.run(time.Hour).wantPages("pay-0 checkpoint_overdue", "pay-1 checkpoint_overdue", "pay-2 checkpoint_overdue")
}

func TestASlowBroker(t *testing.T) {
	for name, slow := range map[string]func(name string, g *group){
		"leads": func(_ string, g *group) { g.stuck[1], g.stuck[1+brokers] = true, true },
		"coordinates": func(name string, g *group) {
			g.pace *= float64(min(1, (lag.OffsetsPartition(name, partitions)+2)%brokers))
		},
	} {
		w := unrelated(t).learn()
		for name, g := range w.groups {
			slow(name, g)
		}
		in := w.run(20 * minute).open("broker:1")
		want(t, in.Evidence, in.Cause == alerts.CauseSlowBroker && strings.Contains(in.Evidence, "broker 1 "+name), true)
		for _, g := range w.groups {
			g.restart()
		}
		w.wantQuietEnd(40 * minute)
		w.wantPages("broker:1", "broker:1 pay", "broker:1 search")
	}
}

func TestAFewStuckPartitionsDoNotBlameTheirBroker(t *testing.T) {
	w := unrelated(t).learn()
	for _, name := range teams(3, "pay") {
		w.groups[name].stuck[1] = true
	}
	w.run(20*minute).wantPages("pay-0 checkpoint_overdue", "pay-1 checkpoint_overdue", "pay-2 checkpoint_overdue")
}

func TestTheNoticeOfTwoThousandGroupsIsShort(t *testing.T) {
	w := newWorld(t, teams(2000, strings.Repeat("long", 20))...)
	w.configure(func(p *alerts.Policy) { p.For = new(time.Duration) })
	w.topics["orders"].missing = []int32{1}
	notices := w.run(interval).open("broker:1").Notices
	want(t, "notices", len(notices), 2)
	for _, n := range notices {
		want(t, n.Summary+n.Advice, len(n.Summary+n.Advice) < 800 && strings.Contains(n.Summary, "2,000 groups") && strings.HasSuffix(n.Summary, " more."), true)
	}
}
