package config

import (
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
)

// Two settings are shorthands for others, so nothing outside this file knows of them:
//
//   - --no-alert.learn fixes each auto at its starting value, and turns off all that needs a history.
//   - Turning off lag, lag_seconds and checkpoint together turns that off too.

func (f *Flags) expandFlagShorthands() {
	p := &f.settings.Policy
	if !f.levels.learn {
		d, plain := &p.Defaults, alerts.Defaults()
		d.Lag, d.LagSeconds, d.Checkpoint = d.Lag.Fill(plain.Lag), d.LagSeconds.Fill(plain.LagSeconds), d.Checkpoint.Fill(plain.Checkpoint)
	}
	p.Trends = f.levels.learn && p.Defaults != (alerts.Thresholds{})
	p.Behind = f.behind(p.Trends)
}

// behind is that threshold as the flags set it, with auto as off unless trends are on.
func (f *Flags) behind(trends bool) alerts.Threshold[time.Duration] {
	typed := f.levels.behind.Apply(alerts.Learning().Behind)
	if trends {
		return typed
	}
	return typed.Fill(alerts.Threshold[time.Duration]{})
}

// expandShorthands adds overrides for what the given ones imply. They come last, so whatever a user wrote wins.
func (f *Flags) expandShorthands(given []alerts.Override) []alerts.Override {
	given = slices.Clone(given)
	if !f.levels.learn {
		return append(given, f.withoutLearning(given)...)
	}
	var implied []alerts.Override
	anyOff := !f.settings.Policy.Trends
	for _, o := range given {
		own := typedLevels{lag: o.Lag, lagSeconds: o.LagSeconds, checkpoint: o.Checkpoint}
		turnsOn := own.apply(alerts.Thresholds{}) != alerts.Thresholds{}
		turnsOff := own != typedLevels{} && own.apply(f.settings.Policy.Defaults) == alerts.Thresholds{}
		if anyOff = anyOff || turnsOff; turnsOn || turnsOff {
			implied = append(implied, alerts.Override{Match: o.Match, Until: o.Until, Descriptive: true, Trends: &turnsOn, Behind: changeTo(f.behind(turnsOn))})
		}
	}
	if !anyOff {
		return given
	}
	return append(given, implied...)
}

// withoutLearning fixes each auto in place, except where the override declares the wait, which needs no learning.
func (f *Flags) withoutLearning(given []alerts.Override) (implied []alerts.Override) {
	plain, typed := alerts.Defaults(), f.levels.apply(alerts.Learning().Defaults)
	for i := range given {
		o := &given[i]
		fixAuto(&o.Behind, alerts.Threshold[time.Duration]{})
		if o.Schedule != nil || o.RunsEvery != nil && *o.RunsEvery != alerts.Off {
			implied = append(implied, alerts.Override{
				Match: o.Match, Until: o.Until, Descriptive: true,
				Lag: changeTo(typed.Lag), LagSeconds: changeTo(typed.LagSeconds), Checkpoint: changeTo(typed.Checkpoint),
			})
			continue
		}
		fixAuto(&o.Lag, plain.Lag)
		fixAuto(&o.LagSeconds, plain.LagSeconds)
		fixAuto(&o.Checkpoint, plain.Checkpoint)
	}
	return implied
}

func fixAuto[T ~int64](c *alerts.Change[T], to alerts.Threshold[T]) {
	fixed := c.Apply(alerts.Threshold[T]{}).Fill(to)
	if c.Warn != nil {
		c.Warn = &fixed.Warn
	}
	if c.Page != nil {
		c.Page = &fixed.Page
	}
}

func changeTo[T ~int64](t alerts.Threshold[T]) alerts.Change[T] {
	return alerts.Change[T]{Warn: &t.Warn, Page: &t.Page}
}
