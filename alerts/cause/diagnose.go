package cause

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/signal"
	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/lag"
)

// A test returns nil unless its cause fits the evidence.
type test func(*evidence) *alerts.Diagnosis

// tests has the most specific first: a failed task also has no members, and a crash loop also rebalances.
var tests = []test{
	replaced, taskTrouble, restoring, skippedAhead, commitsLastRead, neverCommitted, crashLoop, rebalancing, rewinding, replaying,
	stuckMember, stuckPartition, stopped, notCommitting, commitPastEnd, openTransaction,
	catchingUp, hotPartition, slowMember, slowPartition, tooSlow, deletedUnread, unknown,
}

// Diagnose names the cause. Of a group with no findings it says nothing, unless that is replaying.
func Diagnose(s *signal.Subject, findings []alerts.Finding, brokers []lag.Broker) alerts.Diagnosis {
	if _, left := s.Reset.Repeated(s.Partitions); len(findings) == 0 && left == 0 {
		return alerts.Diagnosis{}
	}
	e := &evidence{Subject: s, findings: findings, brokers: brokers, members: s.Group.Members, rebalances: s.Seen.Membership.Ongoing(s.Now)}
	if s.Group.Memberless() || s.Group.NoMembership {
		e.members = 0
	}
	e.sortPartitions()
	if len(findings) == 0 {
		return *cmp.Or(replaying(e), &alerts.Diagnosis{})
	}
	var d *alerts.Diagnosis
	for i := 0; d == nil; i++ {
		d = tests[i](e)
	}
	e.mentionReset(d)
	if len(e.standing) > 0 {
		d.Since = e.waitStart(e.standing[0]).Time()
	}
	return *d
}

func unknown(e *evidence) *alerts.Diagnosis {
	return diagnosis(alerts.CauseUnknown, "Read the consumer's log, and this alert's section of the runbook.",
		"The offsets do not single out a cause: %s.", e.findings[0])
}

func diagnosis(cause alerts.Cause, nextStep, evidence string, args ...any) *alerts.Diagnosis {
	return &alerts.Diagnosis{Cause: cause, Evidence: fmt.Sprintf(evidence, args...), NextStep: nextStep}
}

// since gives the time of day too, because an alert's text is read long after it was written.
func (e *evidence) since(then lag.Instant) string {
	if e.Now.Since(then) < time.Second {
		return e.clock(then)
	}
	return fmt.Sprintf("%s (%s)", e.clock(then), words.Duration(e.Now.Since(then)))
}

func (e *evidence) clock(then lag.Instant) string {
	layout := "15:04 UTC"
	if e.Now.Since(then) >= 12*time.Hour {
		layout = "2006-01-02 " + layout
	}
	return then.Time().UTC().Format(layout)
}

func (e *evidence) waitingSince() string { return e.since(e.waitStart(e.standing[0])) }

func times(n int) string {
	if n == 2 {
		return "twice"
	}
	return words.Counted(n, "time")
}

func partitionsNamed(partitions []*lag.Partition) string {
	noun := "partition "
	if len(partitions) > 1 {
		noun = "partitions "
	}
	return noun + listed(partitions, func(p *lag.Partition) string { return fmt.Sprint(p.ID) })
}

// listed is such as "1, 2 and 4". It only counts the items that would make an alert long.
func listed[T any](items []T, name func(T) string) string {
	const mostNamed = 5
	var names []string
	for _, item := range items[:min(len(items), mostNamed)] {
		names = append(names, name(item))
	}
	if more := len(items) - mostNamed; more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

func member(m *lag.Owner) string {
	if m.MemberID == "" {
		return fmt.Sprintf("client %q at %s", m.ClientID, m.Host)
	}
	return fmt.Sprintf("member %q (client %q at %s)", m.MemberID, m.ClientID, m.Host)
}

// MissingAdvice is the evidence and the next step for an expected group that does not exist.
const MissingAdvice = "No broker lists the group: it never started, its commits expired, or it was renamed. " +
	"Start the consumer, or take it out of expected_groups."
