package cause

import (
	"fmt"
	"strings"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/lag"
)

// offerSkip adds the command that moves the commit past the first waiting record. It names
// the offset, where --shift-by would skip one more record each time that it is run.
func (e *evidence) offerSkip(d *alerts.Diagnosis, p *lag.Partition) {
	movable := len(e.brokers) > 0 && (e.Group.Type == "classic" || e.Group.Type == "consumer")
	if !movable || strings.ContainsRune(e.Group.Name, 0) { // no argument can hold a NUL
		return
	}
	d.NextStep += " To skip that record for good, first stop every member of the group, then run:"
	d.Command = fmt.Sprintf("kafka-consumer-groups.sh --bootstrap-server %s --group=%s --topic=%s --reset-offsets --to-offset %d --execute",
		words.ShellQuote(e.brokers[0].Address), words.ShellQuote(e.Group.Name), words.ShellQuote(fmt.Sprintf("%s:%d", e.Topic, p.ID)), p.FirstWaiting+1)
}
