// Package alerts says what measurements mean: ok, warn or page, and why. It has the policy that
// users set, and the words of a verdict. Below it, each stage uses only those before it:
//
//	baseline ► signal ► cause ► incident
//
// Package judge runs the first three for each group. None of them does I/O or has a clock.
package alerts

import (
	"fmt"
	"math"
	"time"
)

// Level is a verdict. A higher level is worse.
type Level uint8

// The levels, whose values are also the exit codes of `lagwatch check`.
const (
	OK Level = iota
	Warn
	Page
)

func (l Level) String() string {
	switch l {
	case OK:
		return "ok"
	case Warn:
		return "warn"
	default:
		return "page"
	}
}

// Off is the value of a threshold level that never fires.
const Off = 0

// Auto is the value of a threshold level that is fitted to each group.
const Auto = math.MinInt64

// Threshold holds the values at which one signal warns and pages.
type Threshold[T ~int64] struct {
	Warn, Page T
}

// Validate refuses a negative level, and a warning above the page.
func (t Threshold[T]) Validate() error {
	if (t.Warn < 0 && t.Warn != Auto) || (t.Page < 0 && t.Page != Auto) {
		return fmt.Errorf("a threshold cannot be negative (warn %v, page %v)", t.Warn, t.Page)
	}
	if t.Page > 0 && t.Warn > t.Page {
		return fmt.Errorf("warn (%v) is above page (%v)", t.Warn, t.Page)
	}
	return nil
}

// At is the value of one level.
func (t Threshold[T]) At(level Level) T {
	if level == Page {
		return t.Page
	}
	return t.Warn
}

// Judge gives the highest level that a value reaches. Thresholds are inclusive. A level that is still Auto does not fire.
func (t Threshold[T]) Judge(value T) Level {
	switch {
	case t.Page > 0 && value >= t.Page:
		return Page
	case t.Warn > 0 && value >= t.Warn:
		return Warn
	}
	return OK
}

// Capped keeps the threshold from passing the ceiling. What would have paged
// still warns, even where the warning is off.
func (t Threshold[T]) Capped(ceiling Level) Threshold[T] {
	switch {
	case ceiling == OK:
		return Threshold[T]{}
	case ceiling == Page:
		return t
	case t.Warn == Off || (t.Page != Off && t.Page < t.Warn):
		return Threshold[T]{Warn: t.Page}
	default:
		return Threshold[T]{Warn: t.Warn}
	}
}

// Thresholds holds the threshold of each signal.
type Thresholds struct {
	Lag        Threshold[int64]
	LagSeconds Threshold[time.Duration]
	Checkpoint Threshold[time.Duration] // on checkpoint overdue
}

// Fill replaces the levels that are Auto, and keeps them on their own side of one that the user set.
func (t Threshold[T]) Fill(auto Threshold[T]) Threshold[T] {
	filled := t
	if t.Page == Auto {
		if filled.Page = auto.Page; auto.Page != Off {
			filled.Page = max(auto.Page, t.Warn)
		}
	}
	if t.Warn == Auto {
		if filled.Warn = auto.Warn; t.Page > 0 {
			filled.Warn = min(auto.Warn, t.Page)
		}
	}
	return filled
}
