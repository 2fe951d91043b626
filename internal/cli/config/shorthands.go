package config

import (
	"cmp"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
)

// Two settings are shorthands for others. --no-alert.learn fixes each auto where it starts.
// It, or turning off lag, lag_seconds and checkpoint together, also turns off all that needs a history.

func (f *Flags) expandFlagShorthands() {
	p := &f.settings.Policy
	if !f.levels.learn {
		d, plain := &p.Defaults, alerts.Defaults()
		d.Lag, d.LagSeconds, d.Checkpoint = d.Lag.Fill(plain.Lag), d.LagSeconds.Fill(plain.LagSeconds), d.Checkpoint.Fill(plain.Checkpoint)
	}
	if p.Trends = f.levels.learn && p.Defaults != (alerts.Thresholds{}); !p.Trends {
		p.Behind = p.Behind.Fill(alerts.Threshold[time.Duration]{})
	}
}

func (f *Flags) expandShorthands(o *alerts.Override) {
	typed, none := f.levels, alerts.Change[time.Duration]{}
	if !typed.learn {
		plain := alerts.Defaults()
		fixAuto(&o.Lag, plain.Lag)
		fixAuto(&o.LagSeconds, plain.LagSeconds)
		fixAuto(&o.Behind, alerts.Threshold[time.Duration]{})
		if o.RunsEvery == nil || *o.RunsEvery == alerts.Off {
			fixAuto(&o.Checkpoint, plain.Checkpoint)
		} else { // a declared wait needs no learning
			defaultTo(&o.Checkpoint, typed.checkpoint.Apply(alerts.Learning().Defaults.Checkpoint))
		}
		return
	}
	if o.Lag == (alerts.Change[int64]{}) && o.LagSeconds == none && o.Checkpoint == none {
		return
	}
	policy := &f.settings.Policy
	own := typedLevels{lag: o.Lag, lagSeconds: o.LagSeconds, checkpoint: o.Checkpoint}
	if on := own.apply(policy.Defaults) != (alerts.Thresholds{}); on != policy.Trends {
		behind := typed.behind.Apply(alerts.Learning().Behind)
		if o.Trends = &on; !on {
			behind = behind.Fill(alerts.Threshold[time.Duration]{})
		}
		defaultTo(&o.Behind, behind)
	}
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

func defaultTo[T ~int64](c *alerts.Change[T], t alerts.Threshold[T]) {
	c.Warn, c.Page = cmp.Or(c.Warn, &t.Warn), cmp.Or(c.Page, &t.Page)
}
