package collector

import (
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// followTrend hands the measurement to the topic's tracker, and takes over its figures.
func (c *cycle) followTrend(t *measurement, g *groupMemory) {
	r, look, f := t.reader, t.look, t.figures
	look.Now, look.Interval, look.Written, look.Live = c.now, c.settings.Interval, r.topic.Produced, t.group.Members > 0
	look.Period, look.RunsEvery, look.Trimmed = t.group.CommitPeriods[t.Topic], r.rules.RunsEvery, isRepartition(t.Topic)

	first, written, read := r.Trend.LookedAt == 0, r.Trend.Written, r.Trend.Read
	r.Trend.Observe(look)
	look.Patience = r.rules.Patience(r.Trend.Habits(r.rules.RunsEvery))
	r.Trend.Conclude(look, f)

	t.Trend, t.Drain, t.Skipped = f.Trend, f.Drain, r.Trend.Loss.Total
	if f.UsualWait > 0 {
		t.UsualWait = new(f.UsualWait)
	}
	if f.DelayKnown {
		t.Delay = new(f.Delay)
	}
	if f.RatesKnown {
		t.WriteRate, t.CommitRate = new(f.WriteRate), new(f.CommitRate)
	}
	for i := range t.signals {
		p := &f.Partitions[t.signals[i].ID]
		t.signals[i].Delay, t.signals[i].TimeToLoss = p.Delay, p.TimeToLoss
	}

	if first {
		written = r.Trend.Written
	}
	if t.Waiting != nil {
		r.Chart.Add(c.now, *t.Waiting, max(0, r.Trend.Written-written), r.Trend.Read-read, g.Membership.latest)
	}
	t.History = slices.Clip(r.Chart.Points)
}

// judge sets the thresholds in force, the findings and their cause.
func (c *cycle) judge(t *measurement, g *groupMemory, abandoned bool) {
	r, f := t.reader, t.figures
	progress := alerts.Progress{
		Trend: f.Trend, LosingGround: f.LosingGround, Recovering: f.Recovering,
		Draining:  f.Trend == alerts.CatchingUp && alerts.DrainsInTime(*f.Drain, f.TimeToLoss),
		WasBehind: r.BehindSince != 0 && c.now.Since(r.BehindSince) >= alerts.Behind.For(alerts.Page),
		Skipped:   f.Skipped, SkippedPartition: int32(r.Trend.Loss.Partition),
		Silence: r.topic.silence(), Rebalances: g.Membership.ongoing(c.now),
	}
	if expires := t.group.OffsetsExpire; !expires.IsZero() {
		progress.ExpiresIn = new(expires.Sub(c.now.Time()))
	}
	subject := alerts.Subject{
		Retention: t.retention, MovedOn: t.MovedOn, Abandoned: abandoned, CommitsAtClose: t.group.CommitsAtClose,
		Habits: f.Habits, Traffic: r.topic, Draining: progress.Draining || f.Settling,
		Restoring: g.Restore.advancing(c.now), RestsOnLastRead: f.RestsOnLastRead,
	}
	if t.MaxLag != nil {
		subject.MaxLag = *t.MaxLag
	}
	t.Limits, t.Routing = r.rules.Limits(subject), r.rules.Routing
	t.Findings = t.Limits.JudgeProgress(t.signals, progress)

	switch behind := slices.ContainsFunc(t.Findings, func(f alerts.Finding) bool { return f.Signal == alerts.Behind && f.Level == alerts.Page }); {
	case behind && r.BehindSince == 0:
		r.BehindSince = c.now
	case !behind && t.Unmeasured == 0:
		r.BehindSince = 0
	}

	if len(t.Findings) > 0 {
		for i := range t.signals {
			t.Partitions[t.signals[i].ID].Level = t.Limits.LevelOf(&t.signals[i], t.Findings)
		}
		t.Diagnosis, r.TroubleAt = c.diagnose(t, g), c.now
	}
	r.advice = r.advice.renewed(&t.GroupTopic, c.now)
	t.advice = r.advice
}

// abandoned tells a group that has no members, and has shown no sign of life for a day.
func (c *cycle) abandoned(g *lag.GroupReading, m *groupMemory) bool {
	if !g.Memberless() && !g.NoMembership {
		return false
	}
	if !m.Committed {
		// A broker soon deletes an empty group that has no commits, so it cannot be much older than this.
		return c.now.Since(max(m.FirstSeen, m.Membership.EmptySince)) >= alerts.AbandonedAfter(0)
	}
	// The latest that it can have been alive, and the latest that it is known to have been.
	possible, known := m.Membership.EmptySince, m.Membership.EmptySince
	var usualWait time.Duration
	for _, r := range m.Readers {
		usualWait = max(usualWait, r.Trend.Habits(r.rules.RunsEvery).UsualWait)
		for _, p := range c.clocksOf(r) {
			if p.Commit >= 0 {
				possible, known = max(possible, p.Moved, p.LastCommit), max(known, p.LastCommit)
			}
		}
	}
	if g.TimesPending {
		// Until commit times have loaded, a group that died long ago would pass for one that just did.
		possible = known
	}
	return c.now.Since(possible) >= alerts.AbandonedAfter(usualWait)
}
