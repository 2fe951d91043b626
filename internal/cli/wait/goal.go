// Package wait tells when groups have checkpointed all that was in the log at
// a first look. It does no I/O and has no clock.
package wait

import (
	"fmt"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/lag"
)

// paceCheckpoints is how many steps forward the pace is taken over.
const paceCheckpoints = 10

// Goal is the end of each partition when it was first measured. The zero value is ready for use.
type Goal struct {
	targets  map[partitionKey]*target
	topicIDs map[string]string
}

type partitionKey struct {
	group, topic string
	partition    int
}

type target struct {
	end   int64
	first int64  // the first waiting record, for a partition with no commit
	steps []step // the latest changes of what is left
}

type step struct {
	at   time.Time
	left int64
}

// Status is how far the groups are from the goal.
type Status struct {
	Left    int64         // offsets still to checkpoint, which may include markers
	Pending int           // partitions that are not done
	Worst   string        // what holds up the partition with the most left
	Drain   time.Duration // lag.Unknown unless each pending partition is seen to move
	Blind   error         // why a part could not be measured; the rest then tells too little
}

// Done reports whether there is evidence that the goal is reached.
func (s Status) Done() bool { return s.Blind == nil && s.Pending == 0 }

func (s Status) String() string {
	text := fmt.Sprintf("%s to go in %d partitions", words.Records(s.Left), s.Pending)
	if s.Pending == 1 {
		text = words.Records(s.Left) + " to go in 1 partition"
	}
	if s.Drain != lag.Unknown {
		text += ", about " + words.Duration(s.Drain) + " at this pace"
	}
	return text
}

// Update takes a look that reached the cluster. It fails if the goal has lost its meaning.
func (g *Goal) Update(snapshot *collector.Snapshot) (Status, error) {
	if g.targets == nil {
		g.targets, g.topicIDs = map[partitionKey]*target{}, map[string]string{}
	}
	for _, topic := range snapshot.Topics {
		if known := g.topicIDs[topic.Name]; known != "" && topic.ID != "" && known != topic.ID {
			return Status{}, fmt.Errorf("topic %q was deleted and created anew", topic.Name)
		}
	}
	var status Status
	seen, mostLeft := map[partitionKey]bool{}, int64(-1)
	for i := range snapshot.Groups {
		group := &snapshot.Groups[i]
		for j := range group.Topics {
			topic := &group.Topics[j]
			g.rememberID(snapshot, topic.Topic)
			for number := range topic.Partitions {
				key, p := partitionKey{group.Name, topic.Topic, number}, &topic.Partitions[number]
				if !p.Measured() {
					status.Blind = fmt.Errorf("cannot read the offsets of %v", key)
					continue
				}
				if seen[key] = true; g.targets[key] == nil {
					g.targets[key] = &target{end: p.End, first: max(p.Start, p.Stable-p.Window)}
				}
				t := g.targets[key]
				obstacle := t.obstacle(p, topic.MovedOn)
				if obstacle == "" {
					continue
				}
				left := max(0, t.end-max(p.Commit, p.Start, 0))
				status.add(left, t.drainTime(snapshot.LastSuccess, left))
				if left > mostLeft {
					mostLeft, status.Worst = left, fmt.Sprintf("%v %s", key, obstacle)
				}
			}
		}
	}
	for key := range g.targets {
		if !seen[key] && status.Blind == nil {
			status.Blind = fmt.Errorf("%v is no longer there", key)
		}
	}
	if len(g.targets) == 0 && status.Blind == nil {
		status.Blind = fmt.Errorf("there is no partition to wait for on %s", snapshot.Cluster)
	}
	return status, nil
}

func (g *Goal) rememberID(snapshot *collector.Snapshot, name string) {
	if i := slices.IndexFunc(snapshot.Topics, func(t collector.Topic) bool { return t.Name == name }); i >= 0 && g.topicIDs[name] == "" {
		g.topicIDs[name] = snapshot.Topics[i].ID
	}
}

func (k partitionKey) String() string {
	return fmt.Sprintf("group %q on partition %d of %q", k.group, k.partition, k.topic)
}

// add counts a pending partition. Partitions are read side by side, so the slowest sets the drain time.
func (s *Status) add(left int64, drain time.Duration) {
	s.Left += left
	s.Pending++
	if drain == lag.Unknown || (s.Drain != lag.Unknown && drain > s.Drain) {
		s.Drain = drain
	}
}

// obstacle says why a partition has not reached its target. It is empty once it has.
func (t *target) obstacle(p *lag.Partition, movedOn bool) string {
	// Only markers and aborted records may lie between the commit and the target.
	nothingWaits := p.Window == 0 || (p.First != nil && !p.Estimated && p.First.Offset >= t.end)
	switch {
	case p.Ahead() > 0:
		return fmt.Sprintf("has a commit of %d, past the end at %d, which shows nothing about what was read", p.Commit, p.End)
	case p.Commit >= t.end:
		return ""
	case p.Lost() > 0, !p.Committed() && t.first < t.end && p.Start > t.first:
		return "had not checkpointed offsets that have been deleted"
	case nothingWaits && p.Stable >= t.end:
		return ""
	case nothingWaits:
		return fmt.Sprintf("is held back by a transaction that is open at offset %d", p.Stable)
	case movedOn:
		return "is behind, but its members no longer subscribe to that topic; name the others with --topic"
	case !p.Committed():
		return "has no commit"
	case p.Estimated:
		return fmt.Sprintf("is at %d of %d; the records between could not be read, so they may be only transaction markers", p.Commit, t.end)
	default:
		return fmt.Sprintf("is at %d of %d", p.Commit, t.end)
	}
}

// drainTime goes from checkpoint to checkpoint, so that it does not swing between two of them.
// Records that are written meanwhile do not count, which makes it shorter than the group's own drain time.
func (t *target) drainTime(now time.Time, left int64) time.Duration {
	switch n := len(t.steps); {
	case n > 0 && left > t.steps[n-1].left: // the commit went back
		t.steps = []step{{now, left}}
	case n == 0 || left < t.steps[n-1].left:
		t.steps = append(t.steps[max(0, n-paceCheckpoints):], step{now, left})
	}
	// The oldest step may be the first look, which came at any time between two checkpoints.
	if len(t.steps) < 3 {
		return lag.Unknown
	}
	first, last := t.steps[1], t.steps[len(t.steps)-1]
	span, idle := last.at.Sub(first.at), now.Sub(last.at)
	if usualGap := span / time.Duration(len(t.steps)-2); idle > 3*usualGap {
		return lag.Unknown
	}
	const longest = float64(10 * 365 * 24 * time.Hour)
	return max(0, time.Duration(min(longest, float64(span)*float64(left)/float64(first.left-last.left)))-idle)
}
