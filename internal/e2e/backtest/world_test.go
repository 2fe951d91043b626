package backtest_test

import (
	"context"
	"maps"
	"regexp"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/lag"
)

const (
	day             = 24 * hour
	worldPartitions = 2
)

// consumer has read all that was written up to the second that upTo returns.
type consumer struct {
	group, topic string
	upTo         func(second int64, partition int) int64
}

func prompt(second int64, _ int) int64  { return second - 10 }
func hourly(second int64, _ int) int64  { return second - (second+day)%hour }
func nightly(second int64, _ int) int64 { return second - (second+day-2*hour)%day }

// hangs is prompt, but stands for two hours on the partitions from the given one on.
func hangs(from int64, firstPartition int) func(int64, int) int64 {
	return func(second int64, partition int) int64 {
		if partition >= firstPartition && second > from && second < from+2*hour {
			second = from
		}
		return prompt(second, partition)
	}
}

// world is a cluster whose every partition gets a record a second. It is a lag.Source.
type world struct {
	began     time.Time
	second    int64
	consumers []consumer
	end       func(second int64) int64 // nil for the usual
}

func (w *world) now() time.Time { return w.began.Add(time.Duration(w.second) * time.Second) }

func (w *world) view(c consumer) view {
	v := view{at: w.now(), group: c.group, topic: c.topic, members: 1}
	for p := range worldPartitions {
		v.ends, v.commits = append(v.ends, w.offset(w.second)), append(v.commits, w.offset(c.upTo(w.second, p)))
	}
	return v
}

func (w *world) offset(second int64) int64 {
	if w.end != nil {
		return w.end(second)
	}
	return 1e6 + second
}

func (w *world) scrape(h history, by exporter, target string) {
	seen := history{} // readers of one topic each give its ends
	for _, c := range w.consumers {
		one := history{}
		by(one, target, w.view(c))
		maps.Copy(seen, one)
	}
	for series, line := range seen {
		if h[series] == nil {
			h[series] = line
		} else {
			h[series].Write(line.Bytes())
		}
	}
}

func (w *world) Read(context.Context) (*lag.Reading, error) {
	reading := &lag.Reading{Logs: map[string]*lag.Log{}}
	for _, c := range w.consumers {
		v, log, commits := w.view(c), &lag.Log{}, []lag.Commit{}
		for p, end := range v.ends {
			log.Partitions = append(log.Partitions, lag.LogPartition{Stable: end, End: end})
			commits = append(commits, lag.Commit{Offset: v.commits[p]})
		}
		reading.Logs[c.topic] = log
		reading.Groups = append(reading.Groups, lag.GroupReading{Name: c.group, Members: 1, Commits: map[string][]lag.Commit{c.topic: commits}})
	}
	return reading, nil
}

func (*world) Peek(context.Context, []lag.Probe) {}

func (w *world) settings(interval time.Duration, granularity collector.Granularity) collector.Settings {
	return collector.Settings{Cluster: "main", Interval: interval, Policy: alerts.Learning(), Granularity: granularity, Now: w.now}
}

// aboutOffsets keeps a history of lagwatch's own gauges small.
var aboutOffsets = regexp.MustCompile(`(current_offset|_sum|_lag|waiting_records|(committed|produced)_records_total|max_checkpoint_overdue_seconds|members)$`)

// lagwatch returns a function that adds a scrape of a real collector's gauges.
func (w *world) lagwatch(interval time.Duration, granularity collector.Granularity) func(h history, target string) {
	c := collector.New(w, w.settings(interval, granularity), nil)
	return func(h history, target string) {
		for family := range collector.Gauges(c.Collect(context.Background())) {
			if !aboutOffsets.MatchString(family.Name) {
				continue
			}
			for _, m := range family.Series {
				h.add(w.now(), int64(m.Value), family.Name, target+","+string(m.Labels))
			}
		}
	}
}
