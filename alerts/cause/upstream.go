package cause

import (
	"fmt"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/lag"
)

// namedStarved keeps an alert's text short.
const namedStarved = 5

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
func Starving(groups []string) string {
	var names []string
	for _, name := range groups[:min(len(groups), namedStarved)] {
		names = append(names, fmt.Sprintf("%q", name))
	}
	if more := len(groups) - len(names); more > 0 {
		names = append(names, fmt.Sprint(more, " more"))
	}
	if last := len(names) - 1; last > 0 {
		return fmt.Sprintf("It starves %s and %s.", strings.Join(names[:last], ", "), names[last])
	}
	return fmt.Sprintf("It starves %s.", names[0])
}
