package config

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/model"

	"github.com/lagwatch/lagwatch/alerts"
)

func (f *Flags) addAlertFlags(app *kingpin.Application) {
	t := &f.settings.Policy.Defaults
	*t = alerts.Defaults()
	addThreshold(app, "lag", "a partition is this many records behind", &t.Lag, parseCount)
	addThreshold(app, "lag-seconds", "the first waiting record is this old", &t.LagSeconds, parseSeconds)
	addThreshold(app, "checkpoint", "work has waited this long with no new checkpoint", &t.Checkpoint, parseDuration)
}

func addThreshold[T ~int64](app *kingpin.Application, signal, when string, t *alerts.Threshold[T], parse parser[T]) {
	bind(app.Flag("alert."+signal+".warn", "Warn when "+when+", or off.").Default(levelText(t.Warn)), &t.Warn, threshold(parse))
	bind(app.Flag("alert."+signal+".page", "Page when "+when+", or off.").Default(levelText(t.Page)), &t.Page, threshold(parse))
}

func levelText[T ~int64](level T) string {
	if level == alerts.Off {
		return "off"
	}
	if d, ok := any(level).(time.Duration); ok {
		return model.Duration(d).String()
	}
	return fmt.Sprint(level)
}

func (f *Flags) validateThresholds() error {
	t := f.settings.Policy.Defaults
	return cmp.Or(validateFlags("lag", t.Lag), validateFlags("lag-seconds", t.LagSeconds), validateFlags("checkpoint", t.Checkpoint))
}

func validateFlags[T ~int64](signal string, t alerts.Threshold[T]) error {
	if t.Validate() == nil {
		return nil
	}
	return fmt.Errorf("--alert.%s.warn (%s) is above --alert.%[1]s.page (%[3]s)", signal, levelText(t.Warn), levelText(t.Page))
}

// changes gathers what the overrides say about one signal, to hold each against
// the flags once all are known.
type changes[T ~int64] []placedChange[T]

type placedChange[T ~int64] struct {
	alerts.Change[T]
	at node
}

// read takes {warn: …, page: …}, or off for both.
func (all *changes[T]) read(target *alerts.Change[T], parse parser[T]) reader {
	level := threshold(parse)
	return func(n node) error {
		if n.isScalar() {
			if value, err := level(n.text()); err != nil || value != alerts.Off {
				return n.errorf("must be off, or have the keys warn and page")
			}
			target.Warn, target.Page = new(T), new(T)
		} else if err := n.mapping(keys{"warn": optional(&target.Warn, level), "page": optional(&target.Page, level)}); err != nil {
			return err
		}
		*all = append(*all, placedChange[T]{*target, n})
		return nil
	}
}

// validate refuses a warning above the page. An override that sets one level is
// held against the flags' other level, unless some override may supply that one.
func (all changes[T]) validate(flags alerts.Threshold[T]) error {
	warnSet := slices.ContainsFunc(all, func(c placedChange[T]) bool { return c.Warn != nil })
	pageSet := slices.ContainsFunc(all, func(c placedChange[T]) bool { return c.Page != nil })
	for _, c := range all {
		t := c.Apply(flags)
		warn, page := levelText(t.Warn), levelText(t.Page)
		switch {
		case t.Validate() == nil:
		case c.Warn != nil && c.Page != nil:
			return c.at.errorf("warn (%s) is above page (%s)", warn, page)
		case c.Page == nil && !pageSet:
			return c.at.errorf("warn (%s) is above the page level of the flags (%s); set page too", warn, page)
		case c.Warn == nil && !warnSet:
			return c.at.errorf("the warn level of the flags (%s) is above page (%s); set warn too", warn, page)
		}
	}
	return nil
}
