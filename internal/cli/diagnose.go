package cli

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/cli/config"
	"github.com/lagwatch/lagwatch/internal/cli/doctor"
	"github.com/lagwatch/lagwatch/lag"
)

// The doctor gets what is left of check's timeout, within these bounds.
const minDoctorTime, maxDoctorTime = 2 * time.Second, 15 * time.Second

// notAKafkaGroup matches the names that lagwatch gives to checkpoints for which Kafka has no group ACL.
var notAKafkaGroup = regexp.MustCompile(`^(spark|mirrormaker):`)

// diagnose examines each Kafka cluster whose snapshot lacks something, and returns what
// to print after check's own report. Where stderr is not a terminal, a failed connection
// stays one line: its snapshot is replaced by one whose error ends with the steps.
func diagnose(ctx context.Context, c *config.Check, clusters []config.Cluster, snapshots []*collector.Snapshot, stderr io.Writer) string {
	advice := make([]string, len(clusters))
	var examining sync.WaitGroup
	for i, cluster := range clusters {
		s := *snapshots[i]
		if cluster.Kafka == nil || ctx.Err() != nil {
			continue
		}
		target, lacksSomething := doctorTarget(c, cluster, &s)
		if !lacksSomething {
			continue
		}
		examining.Go(func() {
			limited, cancel := context.WithTimeout(ctx, min(max(c.Timeout-s.Took, minDoctorTime), maxDoctorTime))
			defer cancel()
			switch report := doctor.Examine(limited, target); {
			case !report.FoundFault(), ctx.Err() != nil:
			case s.Err != nil && !isTerminal(stderr) && len(report.Fixes.Lines) == 0:
				s.Err = fmt.Errorf("%w [%s]", s.Err, report.Summary())
				snapshots[i] = &s
			default:
				advice[i] = report.String()
			}
		})
	}
	examining.Wait()
	return strings.Join(advice, "")
}

// doctorTarget picks the groups and topics whose ACLs matter. Kafka hides what a user
// may not describe, so where nothing names the hidden ones, it asks about all.
func doctorTarget(c *config.Check, cluster config.Cluster, s *collector.Snapshot) (t doctor.Target, lacksSomething bool) {
	t = doctor.Target{Servers: cluster.Kafka.Servers, Security: cluster.Kafka.Security, ReadsRecords: cluster.Kafka.FetchBudget > 0}
	wanted := slices.Clone(c.Groups)
	if len(c.Groups) == 0 && len(c.Topics) == 0 {
		wanted = slices.Clone(cluster.Settings.Policy.Expected)
	}
	for _, g := range s.Unmeasured {
		if g.Reason == collector.Denied || g.Reason == collector.Failed {
			wanted = append(wanted, g.Name)
		}
	}

	measured, topicsHidden := map[string]bool{}, len(s.Groups) == 0
	lacksSomething = s.Err != nil || s.ListingError != nil || slices.ContainsFunc(s.Features, func(f lag.Feature) bool { return f.Missing != "" })
	for _, g := range s.Groups {
		measured[g.Name] = true
		topicsHidden = topicsHidden || len(g.Topics) == 0 && len(c.Groups) > 0
		for _, topic := range g.Topics {
			t.Topics, lacksSomething = append(t.Topics, topic.Topic), lacksSomething || topic.Unmeasured > 0
		}
	}
	for _, name := range c.Topics {
		lacksSomething = lacksSomething || !slices.Contains(t.Topics, name)
	}
	t.Topics = append(t.Topics, c.Topics...)
	if len(c.Topics) == 0 && (topicsHidden || len(t.Topics) == 0) {
		t.Topics, lacksSomething = append(t.Topics, doctor.Any), true
	}

	t.Groups = slices.DeleteFunc(wanted, func(name string) bool { return measured[name] || notAKafkaGroup.MatchString(name) })
	if len(t.Groups) == 0 && len(s.Groups) == 0 {
		t.Groups = []string{doctor.Any}
	}
	return t, lacksSomething || len(t.Groups) > 0
}
