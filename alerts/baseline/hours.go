package baseline

import (
	"math"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

const (
	hoursInDay = int64(day / time.Hour)
	keptHours  = int64(alerts.Remembered / time.Hour)
)

// Hours learns how late a group is, and how fast its topic is written, at each hour.
type Hours struct {
	// These are rings with one logarithmic byte for each hour, which is 0 where nothing was seen.
	Delays []uint8 // the worst at a checkpoint
	Rates  []uint8 // the mean
	Latest int64   // the present hour, counted from 1970

	LateSince lag.Instant   // every checkpoint since then was later than usual; 0 if the last was not
	Level     time.Duration // the delay of a group that is always late by the same amount

	cached         hourly
	cachedForHour  int64
	cachedForStart int64
}

// hourly is what the other days say about the present hour.
type hourly struct {
	delay      time.Duration
	rate, peak float64
}

func hourOf(at lag.Instant) int64 { return int64(at) / time.Hour.Milliseconds() }

// A byte has so many steps for each doubling. That reaches a delay of weeks, and a trillion records an hour.
const delaySteps, rateSteps = 12, 6

func encode(value, steps float64) uint8 {
	return uint8(min(1+math.Round(steps*math.Log2(1+value)), math.MaxUint8))
}

func decode(code uint8, steps float64) float64 { return math.Exp2(float64(max(code, 1)-1)/steps) - 1 }

func delayOf(code uint8) time.Duration {
	return lag.Seconds(decode(code, delaySteps)).Round(time.Second)
}

func rateOf(code uint8) float64 {
	if code == 0 {
		return lag.Unknown
	}
	return decode(code, rateSteps) / time.Hour.Seconds()
}

func (h *Hours) at(ring []uint8, hour int64) uint8 {
	if hour > h.Latest || hour <= max(0, h.Latest-keptHours) || int64(len(ring)) != keptHours {
		return 0
	}
	return ring[hour%keptHours]
}

// worked reports whether a checkpoint was seen in that hour.
func (h *Hours) worked(at lag.Instant) bool { return h.at(h.Delays, hourOf(at)) != 0 }

// turn begins a new hour when it is time.
func (h *Hours) turn(t *lag.Measurement) {
	hour := hourOf(t.Now)
	if int64(len(h.Delays)) != keptHours || int64(len(h.Rates)) != keptHours || hour < h.Latest-hoursInDay {
		h.Delays, h.Rates, h.Latest = make([]uint8, keptHours), make([]uint8, keptHours), 0
	}
	if hour <= h.Latest {
		return
	}
	if span := min(time.Hour, t.Reader.Flow.Watched); t.Elapsed > 0 && span >= time.Hour/4 {
		h.Rates[(hour-1)%keptHours] = encode(t.Reader.Topic.Total.WriteRate(span, t.Now)*time.Hour.Seconds(), rateSteps)
	}
	if worst := h.at(h.Delays, h.Latest); worst != 0 && delayOf(worst) < h.Level/2 {
		h.Level = 0
	}
	h.learnLevel()
	for next := max(h.Latest+1, hour-keptHours); next <= hour; next++ {
		h.Delays[next%keptHours], h.Rates[next%keptHours] = 0, 0
	}
	h.Latest = hour
}

// learnLevel accepts a delay that has stayed level since it began. One that keeps growing never does.
func (h *Hours) learnLevel() {
	if h.LateSince == 0 {
		return
	}
	var delays []uint8
	for hour := max(hourOf(h.LateSince), h.Latest-keptHours); hour <= h.Latest; hour++ {
		if code := h.at(h.Delays, hour); code != 0 {
			delays = append(delays, code)
		}
	}
	if n := len(delays); n >= alerts.LevelHours {
		slices.Sort(delays)
		if low, high := delayOf(delays[n/4]), delayOf(delays[n-1-n/4]); float64(high) <= alerts.Alike*float64(low) {
			h.Level = high
		}
	}
}

// add takes the delay that a checkpoint ended. owed is what a habitual rest explains.
func (h *Hours) add(now lag.Instant, delay, owed time.Duration) {
	worst := &h.Delays[hourOf(now)%keptHours]
	*worst = max(*worst, encode(delay.Seconds(), delaySteps))
	usual, _, _ := h.usual()
	if float64(delay-alerts.LateMargin) <= alerts.Alike*float64(max(usual, owed)) {
		h.LateSince = 0
	} else if h.LateSince == 0 {
		h.LateSince = now
	}
}

// usual goes by the hours before the present delay, so that trouble is not learnt while it lasts.
func (h *Hours) usual() (delay time.Duration, rate, peak float64) {
	start := h.Latest
	if h.LateSince != 0 {
		start = hourOf(h.LateSince)
	}
	if h.cachedForHour != h.Latest || h.cachedForStart != start {
		h.cachedForHour, h.cachedForStart = h.Latest, start
		h.cached = h.recall(start)
	}
	return max(h.cached.delay, h.Level), h.cached.rate, h.cached.peak
}

func (h *Hours) recall(before int64) hourly {
	worst := func(ring []uint8, from, until int64) (code uint8) {
		for hour := from; hour <= min(until, before-1); hour++ {
			code = max(code, h.at(ring, hour))
		}
		return code
	}
	// atThisHour is what came on two of the last seven days, or on this weekday twice, give or take an hour.
	atThisHour := func(ring []uint8) uint8 {
		around := func(days int64) uint8 { return worst(ring, h.Latest-days*hoursInDay-1, h.Latest-days*hoursInDay+1) }
		var daily top[uint8]
		for days := range int64(7) {
			daily.add(around(days + 1))
		}
		return max(daily.second, min(around(7), around(14)))
	}
	// atAnyHour takes each of the last seven days' highest, without those above a limit.
	atAnyHour := func(ring []uint8, limit uint8) (daily top[uint8]) {
		for from := h.Latest - 7*hoursInDay; from < h.Latest; from += hoursInDay {
			var highest uint8
			for hour := from; hour < min(from+hoursInDay, before); hour++ {
				if code := h.at(ring, hour); code <= limit {
					highest = max(highest, code)
				}
			}
			daily.add(highest)
		}
		return daily
	}

	rate, peaks := atThisHour(h.Rates), atAnyHour(h.Rates, math.MaxUint8)
	if rate == 0 {
		rate = worst(h.Rates, before-2, before-2)
	}
	if rate == 0 {
		rate = worst(h.Rates, before-1, before-1)
	}
	if peaks.second == 0 {
		peaks.second = peaks.first
	}
	short := atAnyHour(h.Delays, encode(alerts.LongestPause.Seconds(), delaySteps))
	recurring := min(delayOf(short.second), alerts.MostRecurringDelay)
	return hourly{delay: max(delayOf(atThisHour(h.Delays)), recurring), rate: rateOf(rate), peak: rateOf(peaks.second)}
}
