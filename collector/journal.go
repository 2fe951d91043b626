package collector

import "log/slog"

// journal logs each trouble when it starts and when it ends, not every cycle.
type journal struct {
	log    *slog.Logger
	open   map[string]bool
	causes map[string]bool // of the outage under way
}

// maxCauses bounds the lines of one outage, since a cause can name a port that changes.
const maxCauses = 16

func newJournal(log *slog.Logger) journal {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	return journal{log: log, open: map[string]bool{}, causes: map[string]bool{}}
}

func (j journal) record(s *Snapshot) {
	if s.Err != nil {
		if cause := s.Err.Error(); !j.causes[cause] && len(j.causes) < maxCauses {
			j.causes[cause] = true
			j.log.Warn("Cannot reach the cluster", "err", s.Err)
		}
		return
	}
	if len(j.causes) > 0 {
		clear(j.causes)
		j.log.Info("Reached the cluster again")
	}
	j.note("listing", s.ListingError != nil, "Cannot list every group", "Listed every group again", "err", s.ListingError)
	for _, f := range s.Features {
		j.note(f.Name, f.Missing != "", "A feature is not available", "All of "+f.Name+" works again", "feature", f.Name, "needs", f.Missing)
	}
	for _, reason := range reasons {
		var first Unmeasured
		count := 0
		for _, u := range s.Unmeasured {
			if u.Reason == reason {
				if count++; count == 1 {
					first = u
				}
			}
		}
		j.note(reason, count > 0, "Groups are left out", "No group is left out for "+reason+" any more",
			"reason", reason, "groups", count, "first", first.Name, "err", first.Err)
	}
}

func (j journal) note(trouble string, holds bool, started, ended string, details ...any) {
	switch {
	case holds && !j.open[trouble]:
		j.log.Warn(started, details...)
	case !holds && j.open[trouble]:
		j.log.Info(ended)
	}
	j.open[trouble] = holds
}
