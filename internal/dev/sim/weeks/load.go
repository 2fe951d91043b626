package weeks

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Load is the shape of a topic's traffic. It repeats, and its mean is 1.
type Load struct {
	name   string
	step   time.Duration
	levels []float64
}

func newLoad(name string, step time.Duration, counts []float64) Load {
	var sum float64
	for _, count := range counts {
		sum += count
	}
	for i := range counts {
		counts[i] *= float64(len(counts)) / sum
	}
	return Load{name, step, counts}
}

func (l Load) at(moment time.Duration) float64 { return l.levels[int(moment/l.step)%len(l.levels)] }

// ReadLoads reads each CSV file in a folder. It needs the columns seconds, in even steps, and count.
func ReadLoads(folder string) ([]Load, error) {
	paths, err := filepath.Glob(filepath.Join(folder, "*.csv"))
	if err != nil || len(paths) == 0 {
		return nil, fmt.Errorf("%s has no CSV files", folder)
	}
	var loads []Load
	for _, path := range paths {
		columns, err := readColumns(path, "seconds", "count")
		if err != nil {
			return nil, err
		}
		counts := columns[1]
		if !(slices.Min(counts) >= 0 && slices.Max(counts) > 0) {
			return nil, fmt.Errorf("%s: each count must be 0 or more, and one above 0", path)
		}
		loads = append(loads, newLoad(strings.TrimSuffix(filepath.Base(path), ".csv"), stepOf(columns[0]), counts))
	}
	return loads, nil
}

func stepOf(seconds []float64) time.Duration {
	return time.Duration((seconds[1] - seconds[0]) * float64(second))
}

// readColumns returns the named columns, of which the first must rise. An empty cell is NaN.
func readColumns(path string, names ...string) ([][]float64, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(string(text), "\ufeff"))).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(rows) < 3 {
		return nil, fmt.Errorf("%s needs a header and at least two rows", path)
	}
	columns := make([][]float64, len(names))
	for i, name := range names {
		column := slices.IndexFunc(rows[0], func(cell string) bool { return strings.EqualFold(strings.TrimSpace(cell), name) })
		if column < 0 {
			return nil, fmt.Errorf("%s has no column %q", path, name)
		}
		for line, row := range rows[1:] {
			value := math.NaN()
			if cell := strings.TrimSpace(row[column]); cell != "" {
				if value, err = strconv.ParseFloat(cell, 64); err != nil {
					return nil, fmt.Errorf("%s, line %d: %w", path, line+2, err)
				}
			}
			columns[i] = append(columns[i], value)
		}
	}
	if !(columns[0][1] > columns[0][0]) {
		return nil, fmt.Errorf("%s: %s must rise", path, names[0])
	}
	return columns, nil
}

// character is a way to make up a load.
type character struct {
	name           string
	wave, noise    float64       // the daily swing and the scatter, as logarithms
	weekend        float64       // how much quieter it is, as a share
	idle           float64       // the share of steps with no traffic
	dayOnly        bool          // nothing comes at night
	every, lasting time.Duration // the mean gap between two episodes, and the longest one
	low, high      float64       // an episode multiplies the traffic by something between these
}

var characters = []character{
	{name: "daily-wave", wave: 0.35, noise: 0.05},
	{name: "weekly-wave", wave: 0.8, noise: 0.35, weekend: 0.55},
	{name: "noisy", wave: 0.2, noise: 0.9},
	{name: "spikes", wave: 0.4, noise: 0.2, every: 5 * hour, lasting: 15 * minute, low: 1.5, high: 4},
	{name: "bursts", wave: 0.6, noise: 0.5, every: 30 * hour, lasting: 40 * minute, low: 8, high: 150},
	{name: "level-shifts", wave: 0.3, noise: 0.1, every: 4 * day, lasting: 5 * day, low: 1.8, high: 3},
	{name: "outages", wave: 0.6, noise: 0.15, every: 2 * day, lasting: 3 * hour, low: 0.001, high: 0.05},
	{name: "mostly-idle", wave: 0.6, noise: 0.6, idle: 0.8, every: 3 * day, lasting: 20 * minute, low: 5, high: 60},
	{name: "day-only", wave: 0.3, noise: 0.25, dayOnly: true},
}

func (r *Run) inventLoad(c character) Load {
	const step = 5 * minute
	levels, peak := make([]float64, longest/step), r.between(0, day)
	for i := range levels {
		moment := time.Duration(i) * step
		phase := math.Cos(2 * math.Pi * float64(moment-peak) / float64(day))
		if r.random.Float64() < c.idle || c.dayOnly && phase < 0.2 {
			continue
		}
		if levels[i] = math.Exp(c.wave*phase + c.noise*r.random.NormFloat64()); isWeekend(moment) {
			levels[i] *= 1 - c.weekend
		}
	}
	for from := r.between(0, c.every); c.every > 0 && from < longest; from += r.between(0, 2*c.every) {
		until, factor := min(from+r.between(step, c.lasting), longest), c.low*math.Pow(c.high/c.low, r.random.Float64())
		for i := from / step; i < until/step; i++ {
			levels[i] *= factor
		}
		from = until
	}
	return newLoad(c.name, step, levels)
}

func isWeekend(moment time.Duration) bool { return moment%week >= 5*day }
