package config

import (
	"cmp"
	"fmt"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/model"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
)

// typedLevels are the threshold levels that the command line gives.
type typedLevels struct {
	learn                          bool
	lag                            alerts.Change[int64]
	lagSeconds, checkpoint, behind alerts.Change[time.Duration]
}

// baseline is what a warning is compared with, to refuse one above its page. A level that
// is left unset counts as auto's starting value. One typed as auto conflicts with nothing.
type baseline struct {
	alerts.Thresholds
	behind alerts.Threshold[time.Duration]
}

func (t typedLevels) baseline() baseline {
	return baseline{t.apply(alerts.Defaults()), t.behind.Apply(alerts.Learning().Behind)}
}

func (t typedLevels) apply(to alerts.Thresholds) alerts.Thresholds {
	return alerts.Thresholds{Lag: t.lag.Apply(to.Lag), LagSeconds: t.lagSeconds.Apply(to.LagSeconds), Checkpoint: t.checkpoint.Apply(to.Checkpoint)}
}

func (f *Flags) addAlertFlags(app *kingpin.Application) {
	f.settings.Policy = alerts.Learning()
	app.Flag("alert.learn", "Fit each level that is auto to the group's own habits.").Default("true").BoolVar(&f.levels.learn)
	addThreshold(app, "lag", "a partition is this many records behind", &f.levels.lag, parseCount)
	addThreshold(app, "lag-seconds", "the first waiting record is this old", &f.levels.lagSeconds, parseSeconds)
	addThreshold(app, "checkpoint", "work has waited this long with no new checkpoint", &f.levels.checkpoint, words.ParseDuration)
	addThreshold(app, "behind", "the delay is this far beyond the usual wait and the backlog grows", &f.levels.behind, words.ParseDuration)
	bind(app.Flag("alert.for", "How long a finding must hold before it is an alert; may be 0s. Default: each signal's own wait.").PlaceHolder("TIME"),
		&f.settings.Policy.For, func(text string) (*time.Duration, error) {
			wait, err := words.ParseDuration(text)
			return &wait, err
		})
}

func addThreshold[T ~int64](app *kingpin.Application, signal, when string, typed *alerts.Change[T], parse parser[T]) {
	level := func(text string) (*T, error) {
		value, err := threshold(parse)(text)
		return &value, err
	}
	bind(app.Flag("alert."+signal+".warn", "Warn when "+when+"; or off.").PlaceHolder("auto"), &typed.Warn, level)
	bind(app.Flag("alert."+signal+".page", "Page when "+when+"; or off.").PlaceHolder("auto"), &typed.Page, level)
}

func levelText[T ~int64](level T) string {
	if d, ok := any(level).(time.Duration); ok {
		return model.Duration(d).String()
	}
	return fmt.Sprint(level)
}

func (f *Flags) setThresholds() error {
	f.settings.Policy.Defaults = f.levels.apply(f.settings.Policy.Defaults)
	f.expandFlagShorthands()
	b := f.levels.baseline()
	return cmp.Or(validateFlags("lag", b.Lag), validateFlags("lag-seconds", b.LagSeconds),
		validateFlags("checkpoint", b.Checkpoint), validateFlags("behind", b.behind))
}

func validateFlags[T ~int64](signal string, t alerts.Threshold[T]) error {
	if t.Validate() == nil {
		return nil
	}
	return fmt.Errorf("--alert.%s.warn (%s) is above --alert.%[1]s.page (%[3]s); set both, if only to auto", signal, levelText(t.Warn), levelText(t.Page))
}
