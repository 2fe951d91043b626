package signal

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
)

func topicSilent(s *Subject) alerts.Finding {
	if s.Limits.Silence == alerts.Off {
		return alerts.Finding{}
	}
	silence := s.Reader.Topic.Silence()
	level := alerts.Threshold[time.Duration]{Page: s.Limits.Silence}.Judge(silence)
	return alerts.Finding{Signal: alerts.TopicSilent, Level: level, Partition: alerts.NoPartition, Measured: int64(silence), Bound: int64(s.Limits.Silence)}
}
