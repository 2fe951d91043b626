package report

import (
	"cmp"
	"strings"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/signal"
	"github.com/lagwatch/lagwatch/alerts/words"
)

// describeHabit gives, in one sentence, the highest thresholds on time and what they were learnt from. It is empty if all are off.
func describeHabit(l *signal.Limits) string {
	level := alerts.Page
	if l.Checkpoint.Page == alerts.Off && l.Behind.Page == alerts.Off {
		level = alerts.Warn
	}
	var bounds, bases []string
	if stall := l.Checkpoint.At(level); stall != alerts.Off {
		bounds, bases = append(bounds, "stands for "+words.Duration(stall)), append(bases, l.BasisAt(alerts.CheckpointOverdue, level))
	}
	if late := l.Behind.At(level); late != alerts.Off {
		bounds, bases = append(bounds, "falls "+words.Duration(late)+" behind"), append(bases, l.BasisAt(alerts.Behind, level))
	}
	if bounds == nil {
		return ""
	}
	if len(bases) == 2 && bases[0] == bases[1] {
		bounds, bases = []string{strings.Join(bounds, " or ")}, bases[:1]
	}
	for i, basis := range bases {
		if basis != "" {
			bounds[i] += " (learnt from " + basis + ")"
		}
	}
	sentence := "it " + level.String() + "s when a partition " + strings.Join(bounds, ", or ")
	if cmp.Or(bases...) == "" && l.Habit.String() == "" {
		sentence += "; no habit is known yet"
	}
	return sentence
}
