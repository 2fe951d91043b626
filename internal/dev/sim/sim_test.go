//go:build !race

// The days run on one goroutine each, so the race detector would only make them ten times slower.

package sim

import (
	"flag"
	"fmt"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/lag"
)

var (
	seeds     = flag.Uint64("seeds", 20, "how many days of each kind to simulate, with each sight in turn")
	firstSeed = flag.Uint64("first-seed", 0, "the seed to begin with")
	traceSize = flag.Int("lines", 16, "how many lines of trace to print for a day that fails")
)

func TestEachDayGetsThePagesThatItDeserves(t *testing.T) {
	// The heap is tiny, so at the default the garbage collector would hardly ever rest.
	before := debug.SetGCPercent(1000)
	t.Cleanup(func() { debug.SetGCPercent(before) })

	for _, kind := range Kinds() {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			for parity, sight := range []Sight{FullSight, OffsetsOnly} {
				var failed []uint64
				for seed := *firstSeed + uint64(parity); seed < *firstSeed+*seeds; seed += 2 {
					day := New(kind, seed)
					if err := day.Check(day.Replay(sight, nil), sight); err != nil {
						if failed = append(failed, seed); len(failed) == 1 {
							t.Errorf("%s: %v\n%v\n%s", sight, err, day, trace(New(kind, seed), sight))
						}
					}
				}
				if len(failed) > 0 {
					t.Errorf("%s: %d of %d seeds fail: %v", sight, len(failed), *seeds, failed)
				}
			}
		})
	}
}

// trace has a line for each change of verdict, cause or trend, from shortly before judging begins.
func trace(day *Day, sight Sight) string {
	var lines []string
	var last string
	day.Replay(sight, func(s *collector.Snapshot) {
		topic := &s.Groups[0].Topics[0]
		var findings []string
		for _, f := range topic.Findings {
			findings = append(findings, fmt.Sprintf("%s:%s", f.Signal, f.Level))
		}
		state := fmt.Sprintf("trend=%s cause=%s %v", topic.Trend, topic.Diagnosis.Cause, findings)
		if day.now >= day.judgedFrom-5*time.Minute && state != last && len(lines) < *traceSize {
			last = state
			lines = append(lines, fmt.Sprintf("%9v lag=%v overdue=%v usual=%v delay=%v drain=%v headroom=%v %s", day.now,
				show(topic.MaxLag), show(topic.MaxOverdue), show(topic.UsualWait), show(topic.Delay), show(topic.Drain), show(topic.Headroom), state))
		}
	})
	return strings.Join(lines, "\n")
}

func show[N lag.Number](value N) any {
	if value == lag.Unknown {
		return "-"
	}
	if span, ok := any(value).(time.Duration); ok {
		return span.Round(time.Second)
	}
	return value
}
