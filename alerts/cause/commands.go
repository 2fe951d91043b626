package cause

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/lag"
)

// This file has the commands that lagwatch offers. It never runs one.

// offerSkip is for a partition on which the evidence shows one bad record. The command names
// the offset, where --shift-by would skip one more record each time that it is run.
func (e *evidence) offerSkip(d *alerts.Diagnosis, p *lag.Partition) {
	if isOvertaken(p) {
		e.offerStart(d, p)
	} else if p.Committed() {
		e.offer(d, "If that record is what fails, and you can do without it", e.resetOf(fmt.Sprintf("--to-offset %d", e.waitsAt(p)+1), p))
	}
}

// offerStart keeps auto.offset.reset=latest from skipping what retention has left.
func (e *evidence) offerStart(d *alerts.Diagnosis, overtaken ...*lag.Partition) {
	const purpose = "To resume from the oldest record that retention has left"
	if len(overtaken) == 1 {
		e.offer(d, purpose, e.resetOf(fmt.Sprintf("--to-offset %d", overtaken[0].Start), overtaken...))
	} else if len(overtaken) > 1 {
		e.offer(d, purpose, e.resetOf("--to-earliest", overtaken...))
	}
}

func isOvertaken(p *lag.Partition) bool { return p.Lost() > 0 }

func (e *evidence) resetOf(target string, partitions ...*lag.Partition) string {
	scope, separator := e.Topic, ":"
	if len(partitions) < len(e.Partitions) || len(partitions) == 1 {
		for _, p := range partitions {
			scope, separator = fmt.Sprint(scope, separator, p.ID), ","
		}
	}
	return "--topic=" + words.ShellQuote(scope) + " --reset-offsets " + target
}

func (e *evidence) offerRestore(d *alerts.Diagnosis, purpose string) {
	query := url.Values{"group": {e.Group.Name}, "topic": {e.Topic}}
	e.offer(d, purpose+", save lagwatch's /api/v1/offsets.csv?"+query.Encode()+" as offsets.csv", "--reset-offsets --from-file offsets.csv")
}

// offer adds nothing where the command would not work. A job that never joins its group, as with
// Flink and Beam, restores its place from its own state.
func (e *evidence) offer(d *alerts.Diagnosis, purpose, arguments string) {
	g := e.Group
	movable := len(e.brokers) > 0 && (g.Type == "classic" || g.Type == "consumer") && e.Seen.Membership.Joins(g)
	if !movable || strings.ContainsRune(g.Name, 0) { // no argument can hold a NUL
		return
	}
	steps := "first stop every member of the group, then run:"
	if e.members == 0 {
		steps = "keep the group stopped, and run:"
	}
	d.NextStep += " " + purpose + ": " + steps
	d.Command = fmt.Sprintf("kafka-consumer-groups.sh --bootstrap-server %s --group=%s %s --execute",
		words.ShellQuote(e.brokers[0].Address), words.ShellQuote(g.Name), arguments)
}

// waitsAt is the offset of the first record that the consumer has not processed.
func (e *evidence) waitsAt(p *lag.Partition) int64 {
	if e.Reader.Flow.OffByOne() && p.FirstWaiting == p.Commit {
		return p.Commit + 1
	}
	return p.FirstWaiting
}
