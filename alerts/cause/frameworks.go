package cause

import (
	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
)

// This file has the causes that Kafka Connect and Kafka Streams report themselves.

func taskTrouble(e *evidence) *alerts.Diagnosis {
	const restart = "Read the error in Connect's log, and restart what failed through its REST API."
	const resume = "Resume the connector through Connect's REST API, or find out who paused it."
	switch c := e.Group.Connector; {
	case c == nil:
		return nil
	case c.Failed > 0:
		return diagnosis(alerts.CauseTaskFailed, restart, "Connector %q has %s, of which %d failed.", c.Name, words.Counted(c.Tasks, "task"), c.Failed)
	case c.State == "FAILED":
		return diagnosis(alerts.CauseTaskFailed, restart, "Connector %q has failed.", c.Name)
	case c.Paused > 0:
		return diagnosis(alerts.CauseTaskPaused, resume, "Connector %q has %s, of which %d paused.", c.Name, words.Counted(c.Tasks, "task"), c.Paused)
	case c.State == "PAUSED" || c.State == "STOPPED":
		return diagnosis(alerts.CauseTaskPaused, resume, "Connector %q is %s.", c.Name, c.State)
	}
	return nil
}

func restoring(e *evidence) *alerts.Diagnosis {
	if e.Group.LeftToRestore == nil || *e.Group.LeftToRestore <= 0 {
		return nil
	}
	switch left := words.Records(*e.Group.LeftToRestore); {
	case e.Seen.Restore.Advancing(e.Now):
		return diagnosis(alerts.CauseRestoring, "Let it run; standby replicas would shorten the next restore.",
			"The application is restoring its state, with %s left.", left)
	default:
		return diagnosis(alerts.CauseRestoring, "Check that the number falls; if not, look in the application's log for an error in restoring.",
			"The application has %s of state left to restore, and was not seen to advance.", left)
	}
}
