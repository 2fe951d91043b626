package store

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/lag"
)

// busyCluster has 5,000 group-partitions, and all of them move in each cycle.
type busyCluster struct {
	*script
	random *rand.Rand
}

func (c busyCluster) Read(context.Context) (*lag.Reading, error) {
	const topics, partitions, groupsPerTopic, recordsPerCycle = 20, 25, 10, 1000
	r := &lag.Reading{Logs: map[string]*lag.Log{}}
	written := recordsPerCycle * int64(1000+c.elapsed/cycle)
	for t := range topics {
		topic, log := fmt.Sprint("topic-", t), &lag.Log{}
		for range partitions {
			end := written + c.random.Int64N(100)
			log.Partitions = append(log.Partitions, lag.LogPartition{Stable: end, End: end})
		}
		r.Logs[topic] = log
		for g := range groupsPerTopic {
			commits := make([]lag.Commit, partitions)
			for p := range commits {
				commits[p] = lag.Commit{Offset: written - c.random.Int64N(300), Time: lag.At(c.now().Add(-time.Duration(c.random.Int64N(5e9))))}
			}
			r.Groups = append(r.Groups, lag.GroupReading{Name: fmt.Sprint(topic, "-", g), Members: 1, Commits: map[string][]lag.Commit{topic: commits}})
		}
	}
	return r, nil
}

// BenchmarkSave encodes and compresses the state of three hours of watching.
func BenchmarkSave(b *testing.B) {
	s := &script{}
	c := s.newCollectorOf(b, busyCluster{s, rand.New(rand.NewPCG(1, 4))})
	for ; s.elapsed <= savedAt; s.elapsed += cycle {
		c.Collect(b.Context())
	}
	var lines bytes.Buffer
	must(b, From(c)(&lines))
	var saved bytes.Buffer
	for b.Loop() {
		saved.Reset()
		must(b, writePart(&saved, partHeader{"prod"}, From(c)))
	}
	b.ReportMetric(float64(saved.Len())/(1<<20), "MiB")
	b.ReportMetric(float64(lines.Len())/(1<<20), "MiB-unzipped")
}
