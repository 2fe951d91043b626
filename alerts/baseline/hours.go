package baseline

import (
	"math"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/lag"
)

const hoursInDay = int64(day / time.Hour)

// The lengths of the rings: two weeks and one week, with the hours around.
const (
	KeptHours     = 14*hoursInDay + 4
	KeptWaitHours = 7*hoursInDay + alerts.SlowHoursAround + 1
)

// Hours learns how late a group is, and how fast its topic is written, at each hour.
type Hours struct {
	// These are rings with one logarithmic byte for each hour, which is 0 where nothing was seen.
	Delays []uint8 // the worst at a checkpoint
	Waits  []uint8 // the shortest; nil until the group has had a long one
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
	delay, wait time.Duration
	rate, peak  float64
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
	if hour > h.Latest || hour <= max(0, h.Latest-int64(len(ring))) {
		return 0
	}
	return ring[hour%int64(len(ring))]
}

// worked reports whether a checkpoint was seen in that hour.
func (h *Hours) worked(at lag.Instant) bool { return h.at(h.Delays, hourOf(at)) != 0 }

// turn begins a new hour when it is time.
func (h *Hours) turn(t *lag.Measurement) {
	hour := hourOf(t.Now)
	if int64(len(h.Delays)) != KeptHours || int64(len(h.Rates)) != KeptHours || hour < h.Latest-hoursInDay {
		h.Delays, h.Rates, h.Waits, h.Latest = make([]uint8, KeptHours), make([]uint8, KeptHours), nil, 0
	}
	if hour <= h.Latest {
		return
	}
	if span := min(time.Hour, t.Reader.Flow.Watched); t.Elapsed > 0 && span >= time.Hour/4 {
		h.Rates[(hour-1)%KeptHours] = encode(t.Reader.Topic.Total.WriteRate(span, t.Now)*time.Hour.Seconds(), rateSteps)
	}
	if worst := h.at(h.Delays, h.Latest); worst != 0 && delayOf(worst) < h.Level/2 {
		h.Level = 0
	}
	h.learnLevel()
	for next := max(h.Latest+1, hour-KeptHours); next <= hour; next++ {
		for _, ring := range [...][]uint8{h.Delays, h.Rates, h.Waits} {
			if len(ring) > 0 {
				ring[next%int64(len(ring))] = 0
			}
		}
	}
	h.Latest = hour
}

// learnLevel accepts a delay that has stayed level since it began. One that keeps growing never does.
func (h *Hours) learnLevel() {
	if h.LateSince == 0 {
		return
	}
	var delays []uint8
	for hour := max(hourOf(h.LateSince), h.Latest-KeptHours); hour <= h.Latest; hour++ {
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

// add takes the wait and the delay that a checkpoint ended. owed is what a habitual rest explains.
func (h *Hours) add(now lag.Instant, wait, delay, owed time.Duration) {
	worst, slot := &h.Delays[hourOf(now)%KeptHours], hourOf(now)%KeptWaitHours
	if int64(len(h.Waits)) != KeptWaitHours && wait >= alerts.RestFrom {
		h.Waits = make([]uint8, KeptWaitHours)
	}
	if int64(len(h.Waits)) == KeptWaitHours {
		if code := encode(wait.Seconds(), delaySteps); *worst == 0 || code < h.Waits[slot] {
			h.Waits[slot] = code
		}
	}
	*worst = max(*worst, encode(delay.Seconds(), delaySteps))
	if float64(delay-alerts.LateMargin) <= alerts.Alike*float64(max(h.usual().delay, owed)) {
		h.LateSince = 0
	} else if h.LateSince == 0 {
		h.LateSince = now
	}
}

// usual goes by the hours before the present delay, so that trouble is not learnt while it lasts.
func (h *Hours) usual() hourly {
	start := h.Latest
	if h.LateSince != 0 {
		start = hourOf(h.LateSince)
	}
	if h.cachedForHour != h.Latest || h.cachedForStart != start {
		h.cachedForHour, h.cachedForStart = h.Latest, start
		h.cached = h.recall(start)
	}
	usual := h.cached
	usual.delay = max(usual.delay, h.Level)
	return usual
}

func (h *Hours) recall(before int64) hourly {
	worst := func(ring []uint8, from, until int64) (code uint8) {
		for hour := from; hour <= min(until, before-1); hour++ {
			code = max(code, h.at(ring, hour))
		}
		return code
	}
	// atThisHour is what came on two of the last seven days, or on this weekday twice, give or take an hour.
	// What is so small that it comes by chance must have come on most days, or on the last two.
	atThisHour := func(ring []uint8, small uint8) uint8 {
		around := func(days int64) uint8 { return worst(ring, h.Latest-days*hoursInDay-1, h.Latest-days*hoursInDay+1) }
		var daily [7]uint8
		for days := range daily {
			daily[days] = around(int64(days) + 1)
		}
		lastTwo, weekly := min(daily[0], daily[1]), min(around(7), around(14))
		slices.Sort(daily[:])
		if twice := max(daily[len(daily)-alerts.SeenTwice], weekly); twice > small {
			return twice
		}
		return max(lastTwo, daily[len(daily)/2])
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

	rate, peaks := atThisHour(h.Rates, 0), atAnyHour(h.Rates, math.MaxUint8)
	if rate == 0 {
		rate = worst(h.Rates, before-2, before-2)
	}
	if rate == 0 {
		rate = worst(h.Rates, before-1, before-1)
	}
	if peaks.second == 0 {
		peaks.second = peaks.first
	}
	pause := encode(alerts.TooLateMargin.Seconds(), delaySteps)
	short := atAnyHour(h.Delays, encode(alerts.LongestPause.Seconds(), delaySteps))
	recurring := min(delayOf(short.second), alerts.MostRecurringDelay)
	return hourly{delay: max(delayOf(atThisHour(h.Delays, pause)), recurring), wait: h.slowWait(before), rate: rateOf(rate), peak: rateOf(peaks.second)}
}

// slowWait is how long every wait took around this time, for hours on end, on two of the last seven days.
// A sink that flushes by size or by time is that slow each night. An outage has prompt work on either side.
func (h *Hours) slowWait(before int64) time.Duration {
	var daily top[uint8]
	for then := h.Latest - hoursInDay; h.Waits != nil && then >= h.Latest-7*hoursInDay; then -= hoursInDay {
		var slowest, last uint8
		for hour := then - alerts.SlowHoursAround; hour <= min(then+alerts.SlowHoursAround, before-1); hour++ {
			if code := h.at(h.Waits, hour); code != 0 {
				slowest, last = max(slowest, min(last, code)), code
			}
		}
		daily.add(slowest)
	}
	if wait := delayOf(daily.second); wait >= alerts.RestFrom && wait <= alerts.SlowHoursAround*time.Hour {
		return roundWait(wait)
	}
	return 0
}
