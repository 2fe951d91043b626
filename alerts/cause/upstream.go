package cause

import (
	"strconv"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/lag"
)

// Upstream is the diagnosis of a group whose records are held up by an earlier stage of its pipeline. delay may be Unknown.
func Upstream(group, topic string, delay time.Duration) alerts.Diagnosis {
	state := "is " + words.Duration(delay) + " behind"
	if delay == lag.Unknown {
		state = "cannot be measured"
	}
	return *diagnosis(alerts.CauseUpstream, "Look at that stage: this one has no fault of its own.",
		"The earlier stage %q %s on topic %s.", group, state, topic)
}

// SlowestStage is the diagnosis of a late pipeline in which no stage has reached a threshold of its own, and this one adds the most.
func SlowestStage(delay time.Duration) alerts.Diagnosis {
	return *diagnosis(alerts.CauseUnknown, "Speed this group up, or have it commit more often.",
		"No earlier stage adds more to the delay than this one, which is %s behind.", words.Duration(delay))
}

// Starving is the sentence that names the later stages that a group holds up.
func Starving(groups []string) string { return "It starves " + listed(groups, strconv.Quote) + "." }
