package web

import (
	"fmt"
	"strings"

	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/lag"
)

// charts is the drawing of one topic's history. Each path is SVG path data in a box of 1000 by 100.
type charts struct {
	Times []tick

	BacklogScale, RateScale []tick
	Backlog                 string
	Written, Committed      string
	Checkpoints, Rebalances string

	UsualBacklog, UsualWritten string // areas, drawn behind the lines; empty until known

	Summary string // for readers who cannot see the drawing
}

// usual is what is normal at this hour. Times are in seconds, and 0 is unknown.
type usual struct {
	wait, delay int64
	written     float64 // a second
}

// vertex is a value at a time in Unix seconds.
type vertex struct {
	at    int64
	value float64
}

// timeline is the part of a history that is drawn.
type timeline struct {
	points   []lag.Point // the first may lie before from
	from, to int64
}

// newCharts draws the last two hours, or three usual waits if that is longer. Times are in seconds.
// It returns nil if there is no history yet, or if nothing was written or waiting in all of it.
func newCharts(points []lag.Point, presentBacklog *int64, now int64, u usual) *charts {
	const longestSpan = 2 * 3600
	if len(points) == 0 || points[0].Unix >= now {
		return nil
	}
	l := timeline{points: points, from: max(points[0].Unix, now-max(longestSpan, 3*u.wait)), to: now}
	for len(l.points) > 1 && l.points[1].Unix <= l.from {
		l.points = l.points[1:]
	}

	backlog := l.backlog(presentBacklog)
	written := l.rate(func(p lag.Point) float32 { return p.Written }, 0)
	committed := l.rate(func(p lag.Point) float32 { return p.Committed }, u.wait)
	if highest(backlog)+highest(written)+highest(committed) == 0 {
		return nil
	}
	usualBacklog := l.writtenWithin(u.delay, points)
	backlogTop, rateTop := roundUp(max(highest(backlog), highest(usualBacklog), 2)), roundUp(max(highest(written), highest(committed), u.written))

	c := &charts{
		Times: timeTicks(l.from, l.to), BacklogScale: scaleTicks(backlogTop), RateScale: scaleTicks(rateTop),
		Backlog: l.path(backlog, backlogTop), Written: l.path(written, rateTop), Committed: l.path(committed, rateTop),
		Checkpoints: l.marks(func(p lag.Point) uint16 { return p.Checkpoints }),
		Rebalances:  l.marks(func(p lag.Point) uint16 { return p.Rebalances }),
		Summary: fmt.Sprintf("The backlog went from %s to %s records, and was %s at its highest",
			words.Count(int64(backlog[0].value)), words.Count(int64(backlog[len(backlog)-1].value)), words.Count(int64(highest(backlog)))),
	}
	const closeArea = "V100H0Z"
	if highest(usualBacklog) > 0 {
		c.UsualBacklog = l.path(usualBacklog, backlogTop) + closeArea
	}
	if u.written > 0 {
		c.UsualWritten = l.path([]vertex{{l.from, u.written}, {l.to, u.written}}, rateTop) + closeArea
	}
	return c
}

// backlog ends at the present value, if that is known, since the last point may be a minute old.
func (l timeline) backlog(present *int64) []vertex {
	var line []vertex
	for _, p := range l.points {
		line = append(line, vertex{p.Unix, float64(p.Backlog)})
	}
	if present != nil {
		line = append(line, vertex{l.to, float64(*present)})
	}
	return line
}

// writtenWithin is the backlog of a consumer that is always so many seconds late, so a line above it is later
// than that. Before the history begins, the topic is taken to have been written at its mean rate.
func (l timeline) writtenWithin(delay int64, history []lag.Point) (line []vertex) {
	var total float64
	for _, p := range history[1:] {
		total += float64(p.Written)
	}
	began := history[0].Unix
	until := func(at int64) float64 {
		sum := total * float64(max(began-(at-delay), 0)) / float64(l.to-began)
		for i, p := range history[1:] {
			if before := history[i].Unix; p.Unix > before {
				sum += float64(p.Written) * float64(max(min(p.Unix, at)-max(before, at-delay), 0)) / float64(p.Unix-before)
			}
		}
		return sum
	}
	for _, p := range l.points {
		line = append(line, vertex{p.Unix, until(p.Unix)})
	}
	last := line[len(line)-1]
	if !l.endsQuietly() { // what was written since the last point is not known yet
		return append(line, vertex{l.to, last.value})
	}
	drained := min(last.at+delay, l.to)
	return append(line, vertex{drained, until(drained)}, vertex{l.to, until(l.to)})
}

// rate spreads each count over the time since the count before, so that a consumer that commits every
// ten minutes draws a level line and not spikes. A silence of more than two usual gaps is drawn as zero.
func (l timeline) rate(count func(lag.Point) float32, usualGap int64) []vertex {
	var line []vertex
	drawnTo := l.points[0].Unix
	drawTo := func(at int64, perSecond float64) {
		if at > drawnTo {
			line, drawnTo = append(line, vertex{drawnTo, perSecond}, vertex{at, perSecond}), at
		}
	}
	countedAt := drawnTo // when the count before was made; for the first one, a guess
	for i, p := range l.points {
		switch {
		case count(p) > 0 && i > 0:
			if p.Unix-countedAt > 2*usualGap {
				countedAt = l.points[i-1].Unix
				drawTo(countedAt, 0)
			} else if line == nil {
				countedAt = min(countedAt, p.Unix-usualGap)
			}
			drawTo(p.Unix, float64(count(p))/float64(max(p.Unix-countedAt, 1)))
			countedAt = p.Unix
		case p.Unix-countedAt > 2*usualGap:
			drawTo(p.Unix, 0)
		}
	}
	if l.endsQuietly() && l.to-countedAt > 2*usualGap {
		drawTo(l.to, 0)
	}
	return line
}

// endsQuietly relies on a history having a point for each minute in which anything happens.
func (l timeline) endsQuietly() bool {
	const quietAfter = 2 * 60
	return len(l.points) == 1 || l.to-l.points[len(l.points)-1].Unix > quietAfter
}

func highest(line []vertex) (most float64) {
	for _, v := range line {
		most = max(most, v.value)
	}
	return most
}

func (l timeline) x(at int64) float64 {
	return 1000 * float64(max(at-l.from, 0)) / float64(l.to-l.from)
}

func (l timeline) path(line []vertex, top float64) string {
	var path strings.Builder
	command := 'M'
	for _, v := range line {
		fmt.Fprintf(&path, "%c%.0f %.1f", command, l.x(v.at), 100-100*v.value/top)
		command = 'L'
	}
	return path.String()
}

// marks has a vertical line at each point where something was counted.
func (l timeline) marks(count func(lag.Point) uint16) string {
	var path strings.Builder
	for _, p := range l.points {
		if count(p) > 0 && p.Unix >= l.from {
			fmt.Fprintf(&path, "M%.0f 0V100", l.x(p.Unix))
		}
	}
	return path.String()
}
