package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/collector"
)

// alertNames has the shipped rule for each signal.
var alertNames = map[alerts.Signal]string{
	alerts.Lag:               "KafkaConsumerLag",
	alerts.LagSeconds:        "KafkaConsumerLagSeconds",
	alerts.CheckpointOverdue: "KafkaConsumerCheckpointOverdue",
	alerts.RecordsLost:       "KafkaConsumerRecordsLost",
	alerts.OffsetsReset:      "KafkaConsumerOffsetsReset",
	alerts.RetentionNear:     "KafkaConsumerNearRetention",
	alerts.CommitAhead:       "KafkaConsumerCommitPastEnd",
	alerts.TransactionOpen:   "KafkaTopicTransactionOpen",
	alerts.OffsetsExpiring:   "KafkaConsumerOffsetsExpiring",
	alerts.Behind:            "KafkaConsumerFallingBehind",
	alerts.TopicSilent:       "KafkaTopicSilent",
	alerts.RebalanceStorm:    "KafkaConsumerRebalanceStorm",
	alerts.EndToEnd:          "KafkaPipelineLate",
	alerts.BrokerFault:       "KafkaIncident",
	alerts.GroupMissing:      "KafkaConsumerGroupMissing",
}

// reasonWithoutFigures is the one reason of a group that is missing or was left out.
func (e *entry) reasonWithoutFigures() Reason {
	if m := e.missing; m != nil {
		return Reason{
			Verdict: e.verdict, Signal: string(m.Finding.Signal), Text: m.Finding.String(),
			Alert: alertNames[m.Finding.Signal], RunbookURL: m.Routing.RunbookURL,
		}
	}
	u := e.unmeasured
	r := Reason{Verdict: e.verdict, Signal: u.Reason, Text: "its commits could not be read", Alert: "LagwatchGroupsUnmeasured"}
	switch u.Reason {
	case collector.OverSeriesCap:
		r.Text = "left out to stay within --collect.max-series"
		return r
	case collector.Unsupported:
		r.Text, r.Alert = "lagwatch cannot read the lag of this kind of group", ""
	case collector.Denied:
		r.Text, r.Alert = "lagwatch lacks the ACL Describe on this group", ""
	}
	if cause := oneLine(u.Err); cause != "" {
		r.Text += ": " + cause
	}
	return r
}

// groupReasons has the worst first, and otherwise keeps the order of the topics.
func groupReasons(g *collector.Group, topics []Topic) []Reason {
	reasons := []Reason{}
	if g.HiddenTopic != "" {
		reasons = append(reasons, Reason{
			Verdict: Unknown, Signal: "hidden_topic",
			Text: fmt.Sprintf("it is assigned the topic %.250q, which has been deleted or needs a Describe ACL", g.HiddenTopic),
		})
	}
	for i := range topics {
		reasons = append(reasons, topics[i].reasons()...)
	}
	slices.SortStableFunc(reasons, func(a, b Reason) int { return worseFirst(a.Verdict, b.Verdict) })
	return reasons
}

// reasons has those of the group's reasons that concern this topic.
func (t *Topic) reasons() []Reason {
	var reasons []Reason
	for _, f := range t.measured.Findings {
		reasons = append(reasons, t.findingReason(f))
	}
	if t.Unmeasured > 0 {
		reasons = append(reasons, Reason{
			Verdict: Unknown, Signal: "unmeasured_partitions", Topic: t.Name, Alert: "LagwatchPartitionsUnmeasured", Partitions: t.Unmeasured,
			Text: "the offsets of " + t.ofPartitions(t.Unmeasured) + " could not be read",
		})
	}
	if t.measured.TimesPending {
		reasons = append(reasons, Reason{
			Verdict: Unknown, Signal: "commit_times_pending", Topic: t.Name,
			Text: "work is waiting, and commit times had not loaded, so a stall cannot be ruled out",
		})
	}
	if t.measured.MayBeStuckAtStart() {
		reasons = append(reasons, Reason{
			Verdict: Unknown, Signal: "no_first_commit", Topic: t.Name, Partitions: t.measured.Unstarted,
			Text: "records have waited since before lagwatch looked, with no commit, on " + t.ofPartitions(t.measured.Unstarted) +
				": the consumer may be stuck on its first record. If it starts at the end, give it offset_reset: latest",
		})
	}
	return reasons
}

func (t *Topic) findingReason(f alerts.Finding) Reason {
	r := Reason{
		Verdict: verdictOf(f.Level, true), Signal: string(f.Signal), Topic: t.Name, Partition: known(int(f.Partition)), Text: f.String(),
		Alert: alertNames[f.Signal], Partitions: f.Partitions, Value: new(f.Value()), Threshold: nilIfZero(f.Threshold()),
		Learnt: t.measured.Limits.BasisAt(f.Signal, f.Level), Cause: t.Cause, RunbookURL: t.RunbookURL,
	}
	if threshold := f.ThresholdText(); threshold != "" && r.Learnt != "" {
		r.Text = strings.Replace(r.Text, threshold, threshold+", learnt from "+r.Learnt, 1)
	}
	if f.Partitions > 1 {
		r.Text += "; " + t.ofPartitions(f.Partitions) + " affected"
	}
	return r
}

// ofPartitions says how many of the topic's partitions some is.
func (t *Topic) ofPartitions(some int) string {
	if t.PartitionCount() == 1 {
		return "its only partition"
	}
	return fmt.Sprintf("%s of %s partitions", words.Count(int64(some)), words.Count(int64(t.PartitionCount())))
}
