package signal

import (
	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

// offsetsReset finds commits that were moved past unread records. It pages where nobody chose that.
func offsetsReset(s *Subject) alerts.Finding {
	if !s.Rules.Trends || !s.Reset.Recent(s.Now) {
		return alerts.Finding{}
	}
	f := alerts.Finding{Signal: alerts.OffsetsReset, Level: alerts.Warn, Bound: 1}
	if f.Measured, f.Readable = s.Reset.Skipped(s.Partitions); f.Measured == 0 {
		return alerts.Finding{}
	}
	if s.Reset.By == lag.ByAutoReset {
		f.Level = alerts.Page
	}
	var most int64
	for _, m := range s.Reset.Moves {
		if m.Skipped > 0 {
			f.Partitions++
		}
		if m.Skipped > most {
			most, f.Partition = m.Skipped, m.Partition
		}
	}
	return f
}
