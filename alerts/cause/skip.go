package cause

import (
	"fmt"
	"strings"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
)

// offerSkip adds the command that moves the commit past the first waiting record. It names
// the offset, where --shift-by would skip one more record each time that it is run.
func (e *Evidence) offerSkip(d *alerts.Diagnosis, p *Partition) {
	if e.Server == "" || strings.ContainsRune(e.Group, 0) { // no argument can hold a NUL
		return
	}
	d.NextStep += " To skip that record for good, first stop every member of the group, then run:"
	d.Command = fmt.Sprintf("kafka-consumer-groups.sh --bootstrap-server %s --group=%s --topic=%s --reset-offsets --to-offset %d --execute",
		words.ShellQuote(e.Server), words.ShellQuote(e.Group), words.ShellQuote(fmt.Sprintf("%s:%d", e.Topic, p.ID)), p.FirstWaiting+1)
}
