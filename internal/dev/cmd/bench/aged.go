package main

import (
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	metrics "github.com/prometheus/client_golang/prometheus"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/baseline"
	"github.com/lagwatch/lagwatch/alerts/judge"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/store"
	"github.com/lagwatch/lagwatch/lag"
)

const clusterName = "reference"

// agedState writes a state file for the cluster with every baseline, chart and history of ends as
// full as it can get. Each group has the habit of a job that runs every two hours, so it may stand still.
func (b *bench) agedState() (path string, err error) {
	dir, err := os.MkdirTemp(b.dir, "state")
	if err != nil {
		return "", err
	}
	random, now, cluster := rand.New(rand.NewPCG(1, 2)), lag.At(time.Now()), b.cluster
	measured, judged, began := lag.NewMemory(), judge.Memory{}, now.Add(-alerts.Remembered)
	for i := range cluster.topics {
		topic := &lag.TopicMemory{Partitions: make([]lag.LogHistory, partitions)}
		for p := range topic.Partitions {
			topic.Partitions[p].Samples = agedSamples(cluster.end, now)
		}
		measured.Topics[cluster.topic(i)] = topic
	}
	for _, g := range cluster.groups {
		reader := &lag.Reader{Topic: measured.Topics[g.topic], ReportedAt: now, Chart: agedChart(random, now)}
		reader.Flow.LookedAt, reader.Flow.Watched = now, alerts.Remembered
		measured.Groups[g.name] = &lag.GroupMemory{Readers: lag.ByTopic[lag.Reader]{}.With(g.topic, reader), FirstSeen: began, ListedAt: now, Committed: true}
		judged[g.name] = judged[g.name].With(g.topic, &judge.Reader{Baseline: agedBaseline(random, now)})
	}

	keeper := collector.New(nil, collector.Settings{}, nil)
	keeper.Restore(measured, judged)
	path = filepath.Join(dir, "state")
	file := store.Open(path, store.Owner{Clusters: []string{clusterName}}, slog.New(slog.DiscardHandler), metrics.NewRegistry())
	file.Keep(clusterName, store.From(keeper))
	file.Changed(false)
	file.Close()
	return path, os.Remove(filepath.Join(dir, ".state.lock")) // a file with no owner is anybody's
}

func agedSamples(end int64, now lag.Instant) []lag.Sample {
	samples := make([]lag.Sample, lag.MaxSamples)
	for i := range samples {
		at := now.Add(time.Duration(i+1-len(samples)) * interval)
		samples[i] = lag.Sample{End: end * int64(i) / int64(len(samples)-1), First: at, Last: at}
	}
	return samples
}

func agedChart(random *rand.Rand, now lag.Instant) (chart lag.Chart) {
	for ago := lag.MostPoints; ago > 0; ago-- {
		count := func() float32 { return float32(1900 + random.IntN(200)) }
		chart.Append(lag.Point{
			Unix: now.Time().Unix() - 60*int64(ago), Backlog: count(), Written: count(), Committed: count(), Checkpoints: 4,
		})
	}
	return chart
}

func agedBaseline(random *rand.Rand, now lag.Instant) baseline.Baseline {
	const period = 2 * time.Hour
	b := baseline.Baseline{
		Watched: alerts.Remembered, Cadence: baseline.Cadence{Count: 1000}, CheckpointAt: now, WokeAt: now,
		Rhythm: baseline.Rhythm{Period: period, Rest: period, Job: true}, Hours: baseline.Hours{Latest: now.Time().Unix() / 3600},
	}
	for turn := alerts.KeptRests - 1; turn >= 0; turn-- {
		end := now.Add(-time.Duration(turn)*period - time.Duration(random.Int64N(int64(time.Minute))))
		b.Rests = append(b.Rests, baseline.Rest{End: end, StoppedAgo: baseline.InSeconds(period), BeganAgo: baseline.InSeconds(period), Habitual: true, Twin: true})
	}
	for range baseline.KeptHours {
		b.Hours.Delays, b.Hours.Rates = append(b.Hours.Delays, uint8(60+random.IntN(8))), append(b.Hours.Rates, uint8(100+random.IntN(8)))
	}
	b.Hours.Waits = slices.Clone(b.Hours.Delays[:baseline.KeptWaitHours])
	return b
}
