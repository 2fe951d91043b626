package collector

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

const minute, hour, day = time.Minute, time.Hour, 24 * time.Hour

var monday = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)

// weeks is a topic that gets a record each second, and groups that read all of it whenever they work.
// The broker's clock is right, and lagwatch's is off by skew.
type weeks struct {
	collector *Collector
	now, skew time.Duration
	works     map[string]func(now time.Duration) bool
	commits   map[string]lag.Commit
	latest    *Snapshot
}

func newWeeks(works map[string]func(time.Duration) bool, overrides ...alerts.Override) *weeks {
	w := &weeks{works: works, commits: map[string]lag.Commit{}}
	policy := alerts.Learning()
	policy.Overrides = overrides
	w.collector = New(w, Settings{
		Interval: minute, Policy: policy,
		Now: func() time.Time { return monday.Add(w.now + w.skew) }, Uptime: func() time.Duration { return w.now },
	}, nil)
	return w
}

func (w *weeks) Read(context.Context) (*lag.Reading, error) {
	end := int64(w.now.Seconds())
	r := &lag.Reading{Logs: map[string]*lag.Log{"t": {Partitions: []lag.LogPartition{{Stable: end, End: end}}}}}
	for name, works := range w.works {
		members := 0
		if works(w.now) {
			members, w.commits[name] = 1, lag.Commit{Offset: end, Time: lag.At(monday.Add(w.now)), Advanced: lag.At(monday.Add(w.now))}
		}
		if commit, exists := w.commits[name]; exists {
			r.Groups = append(r.Groups, lag.GroupReading{Name: name, Members: members, Commits: map[string][]lag.Commit{"t": {commit}}})
		}
	}
	return r, nil
}

func (w *weeks) Peek(_ context.Context, probes []lag.Probe) {
	for i := range probes {
		probes[i].First = &lag.Record{Offset: probes[i].From, Time: monday.Add(time.Duration(probes[i].From) * time.Second)}
	}
}

func (w *weeks) until(moment time.Duration) {
	for ; w.now < moment; w.now += minute {
		w.latest = w.collector.Collect(context.Background())
	}
}

func (w *weeks) group(name string) *GroupTopic {
	return &w.latest.Groups[slices.IndexFunc(w.latest.Groups, func(g Group) bool { return g.Name == name })].Topics[0]
}

func between(from, until time.Duration) func(time.Duration) bool {
	return func(now time.Duration) bool { return now >= from && now < until }
}

func every(period, from, until time.Duration) func(time.Duration) bool {
	return func(now time.Duration) bool { return now == 0 || between(from, until)(now%period) }
}

// Each row is an example in the manual's page on judging.
func TestWhenAConsumerThatStopsPages(t *testing.T) {
	always := between(0, 99*day)
	except := func(rests ...func(time.Duration) bool) func(time.Duration) bool {
		return func(now time.Duration) bool {
			return now == 0 || !slices.ContainsFunc(rests, func(rest func(time.Duration) bool) bool { return rest(now) })
		}
	}
	for name, c := range map[string]struct {
		works        func(time.Duration) bool
		stops, pages time.Duration
		learntFrom   string
	}{
		"prompt":                {always, hour, hour + 4*minute, "checkpoints every 1m"},
		"new to lagwatch":       {always, 2 * minute, 30 * minute, ""},
		"slow checkpoints":      {every(10*minute, 0, minute), 6*hour + minute, 6*hour + 25*minute, "checkpoints every 10m"},
		"hourly":                {every(hour, 0, minute), 5*hour + minute, 7*hour + 20*minute, "checkpoints every 1h"},
		"office hours, at noon": {every(day, 7*hour, 19*hour), 3*day + 12*hour, 3*day + 12*hour + 4*minute, "checkpoints every 1m"},
		"office hours, at night": {every(day, 7*hour, 19*hour), 3 * day, 3*day + 8*hour + 20*minute,
			"its habit: usually waits up to 12h 1m between 18:59 and 07:00 UTC"},
		"three outages": {except(between(2*hour, 5*hour), between(day+13*hour, day+17*hour), between(2*day+3*hour, 2*day+9*hour)),
			3*day + 4*hour, 3*day + 4*hour + 4*minute, "checkpoints every 1m"},
		"short pauses": {except(between(hour, hour+12*minute), between(3*hour, 3*hour+7*minute), between(8*hour, 8*hour+9*minute)),
			9 * hour, 9*hour + 24*minute, "its habit: pauses for up to 13m at no fixed time"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWeeks(map[string]func(time.Duration) bool{"g": func(now time.Duration) bool { return now < c.stops && c.works(now) }})
			w.until(c.pages)
			want(t, "a page a minute before", w.group("g").Level() == alerts.Page, false)
			w.until(c.pages + minute)
			want(t, "verdict", w.group("g").Level(), alerts.Page)
			want(t, "basis", w.group("g").Limits.BasisAt(alerts.CheckpointOverdue, alerts.Page), c.learntFrom)
		})
	}
}

func TestWaitsAreNotLearntWhileMuted(t *testing.T) {
	muted := alerts.Override{MaxLevel: new(alerts.OK), Until: monday.Add(5 * hour)}
	w := newWeeks(map[string]func(time.Duration) bool{"g": every(hour, 0, minute)}, muted)
	w.until(5*hour + 45*minute)
	want(t, "verdict", w.group("g").Level(), alerts.Page)
}

func TestWhoDoesNotPage(t *testing.T) {
	const swap = 2 * hour
	before, after := between(0, swap), between(swap, day)
	for name, c := range map[string]struct {
		others map[string]func(time.Duration) bool
		works  func(time.Duration) bool
		want   string
	}{
		"trial":                   {nil, between(swap, swap+20*minute), "warn stopped"},
		"longer-than-a-trial":     {nil, between(swap, swap+40*minute), "page stopped"},
		"billing-v1":              {map[string]func(time.Duration) bool{"billing-v2": after}, before, "warn replaced"},
		"billing":                 {map[string]func(time.Duration) bool{"billing-v2": after}, before, "warn replaced"},
		"billing-v3":              {map[string]func(time.Duration) bool{"billing-v4": between(swap, swap+5*minute)}, before, "page stopped"},
		"billing-1":               {map[string]func(time.Duration) bool{"billing-2": between(0, day)}, before, "page stopped"},
		"invoices":                {map[string]func(time.Duration) bool{"billing": after}, before, "page stopped"},
		"sink-pgsql":              {map[string]func(time.Duration) bool{"sink-mssql": after}, before, "warn replaced"},
		"cache-7d9f8b6c5d-x2k4p":  {map[string]func(time.Duration) bool{"cache-5c8b9d7f64-qwrtz": after}, before, "ok "},
		"app-1772409600000-group": {map[string]func(time.Duration) bool{"app-1772416800000-group": after}, before, "ok "},
	} {
		groups := map[string]func(time.Duration) bool{name: c.works, "other": between(0, day)}
		maps.Copy(groups, c.others)
		w := newWeeks(groups)
		w.until(swap + 2*hour)
		want(t, name, fmt.Sprint(w.group(name).Level(), " ", w.group(name).Diagnosis.Cause), c.want)
	}
}

func TestAStepOfTheClockChangesNoVerdict(t *testing.T) {
	for _, step := range []time.Duration{-hour, hour, -400 * day, 400 * day} {
		groups := map[string]func(time.Duration) bool{
			"prompt": between(0, day), "flink": every(10*minute, 0, minute),
			"stalled": between(0, 5*hour), "stalls-now": between(0, 6*hour), "stalls-later": between(0, 7*hour),
		}
		plain, stepped := newWeeks(groups), newWeeks(groups)
		for now := 6 * hour; now < 8*hour; now += minute {
			if now == 6*hour+3*minute {
				stepped.skew = step
			}
			plain.until(now)
			stepped.until(now)
			for name := range groups {
				a, b := plain.group(name), stepped.group(name)
				// Where timestamps lie in the future, an age is a lower bound, and a wait counts from the look that saw it.
				sooner := a.MaxOverdue - b.MaxOverdue
				if sooner == 0 && a.Level() != b.Level() || sooner.Abs() > minute || b.MaxAge < a.MaxAge*3/4-minute {
					t.Fatalf("%v after a step of %v, %s is %s, %v overdue and %v old; want %s, %v and %v",
						now, step, name, b.Level(), b.MaxOverdue, b.MaxAge, a.Level(), a.MaxOverdue, a.MaxAge)
				}
			}
		}
	}
}

func TestNoDelayIsInterpolatedAcrossDowntime(t *testing.T) {
	r := newReader()
	r.keepUp(time.Hour)
	// It kept up with a trickle for seven hours, and is now half way through a burst that began minutes ago.
	r.now, r.commit, r.end = r.now.Add(7*hour), r.commit+500_000, r.end+1_000_000
	for range 20 {
		r.checkpoint(period, 500)
		if f := r.figures; f.Delay != lag.Unknown || f.Level() == alerts.Page {
			t.Fatalf("a delay of %v, and %v", f.Delay, f.Findings)
		}
	}
}

// edited changes each reading of the weeks before the collector gets it.
type edited struct {
	*weeks
	edit func(*lag.Reading)
}

func (e edited) Read(ctx context.Context) (*lag.Reading, error) {
	r, err := e.weeks.Read(ctx)
	e.edit(r)
	return r, err
}

func (w *weeks) with(edit func(*lag.Reading)) *weeks {
	w.collector.source = edited{w, edit}
	return w
}

func TestWhatIsNoTrial(t *testing.T) {
	old := newWeeks(map[string]func(time.Duration) bool{"g": between(0, 10*minute)})
	old.with(func(r *lag.Reading) {
		if old.now == 0 {
			r.Groups[0].Err = errors.New("the coordinator is loading")
		}
	}).until(hour)
	want(t, "an old group that the first look could not read", old.group("g").Level(), alerts.Page)

	hung := newWeeks(map[string]func(time.Duration) bool{"g": between(hour, hour+20*minute)}).with(func(r *lag.Reading) {
		for i := range r.Groups {
			r.Groups[i].State, r.Groups[i].Members = "Stable", lag.Unknown
		}
	})
	hung.until(3 * hour)
	want(t, "a new group that hangs, and cannot be described", hung.group("g").Level(), alerts.Page)
}

func TestOldRecordsOnAPartitionWithNoCommitHoldNoPage(t *testing.T) {
	w := newWeeks(map[string]func(time.Duration) bool{"g": func(now time.Duration) bool { return !between(hour, 2*hour)(now) }}).with(func(r *lag.Reading) {
		r.Logs["t"].Partitions = append(r.Logs["t"].Partitions, lag.LogPartition{Stable: 50, End: 50})
		r.Groups[0].Commits["t"] = append(r.Groups[0].Commits["t"], lag.Commit{Offset: lag.NoCommit})
	})
	w.until(50 * minute)
	want(t, "falling behind while it works", w.group("g").Finding(alerts.Behind).Level, alerts.OK)
	w.until(2 * hour)
	want(t, "a page while it hangs", w.group("g").Level(), alerts.Page)
	w.until(2*hour + 10*minute)
	want(t, "a page once it works again", w.group("g").Level() == alerts.Page, false)
}

func TestASuccessorEndsAPageWhateverElseIsSet(t *testing.T) {
	w := newWeeks(map[string]func(time.Duration) bool{"billing-v1": between(0, hour), "billing-v2": between(90*minute, day)})
	settings := *w.collector.settings.Load()
	settings.Policy.Defaults.Lag.Page = 100_000
	w.collector.Configure(settings)
	w.until(89 * minute)
	want(t, "before the successor", w.group("billing-v1").Level(), alerts.Page)
	w.until(2 * hour)
	want(t, "after it", w.group("billing-v1").Level(), alerts.Warn)
}

func TestAStallIsLateWhereOnlyLatenessIsSet(t *testing.T) {
	w := newWeeks(map[string]func(time.Duration) bool{"g": between(0, hour)})
	settings := *w.collector.settings.Load()
	settings.Policy.Defaults.Checkpoint, settings.Policy.Behind = alerts.Threshold[time.Duration]{}, alerts.Threshold[time.Duration]{Page: 10 * minute}
	w.collector.Configure(settings)
	w.until(hour + 15*minute)
	want(t, "verdict", w.group("g").Finding(alerts.Behind).Level, alerts.Page)
}

func TestASilentTopicPagesForAnOffByOneClient(t *testing.T) {
	const silentFrom = 3600
	w := newWeeks(map[string]func(time.Duration) bool{"g": between(0, day)}, alerts.Override{ExpectRecordsEvery: new(10 * minute)})
	w.with(func(r *lag.Reading) {
		end := min(int64(w.now/(3*minute))*180, silentFrom) + 2
		r.Logs["t"].Partitions[0], r.Groups[0].Commits["t"][0] = lag.LogPartition{Stable: end, End: end}, lag.Commit{Offset: end - 1}
	}).until(2 * hour)
	want(t, "silence", w.group("g").Finding(alerts.TopicSilent).Level, alerts.Page)
	want(t, "the record that it rests on", w.group("g").Finding(alerts.CheckpointOverdue).Level, alerts.Warn)
}
