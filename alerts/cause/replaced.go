package cause

import "github.com/lagwatch/lagwatch/alerts"

func replaced(e *evidence) *alerts.Diagnosis {
	if e.Successor == "" {
		return nil
	}
	return diagnosis(alerts.CauseReplaced, "If that was meant, delete this group.",
		"The group %q appeared as this one left, and reads the same topics.", e.Successor)
}
