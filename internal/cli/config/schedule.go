package config

import (
	"cmp"
	"errors"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // the image has no zone files

	"github.com/robfig/cron/v3"

	"github.com/lagwatch/lagwatch/alerts"
)

// schedule is a cron schedule that can say what it is.
type schedule struct {
	*cron.SpecSchedule
	text string
}

func (s schedule) String() string { return s.text + " " + s.Location.String() }

// scheduleKeys reads an override's schedule and timezone, which may come in either order.
type scheduleKeys struct {
	schedule schedule
	zone     *time.Location
}

func (k *scheduleKeys) finish(override node) (alerts.Schedule, error) {
	switch {
	case k.schedule.SpecSchedule != nil:
		k.schedule.Location = cmp.Or(k.zone, time.UTC)
		return k.schedule, nil
	case k.zone != nil:
		return nil, override.errorf("timezone needs a schedule in the same override")
	}
	return nil, nil
}

// Crontabs take 7 for Sunday, and the parser only 0.
var (
	upToSunday = regexp.MustCompile(`\b([0-6])-7(,|$)`)
	sunday     = regexp.MustCompile(`(^|,)7(,|$)`)
)

func parseSchedule(text string) (schedule, error) {
	fields := strings.Fields(strings.ToLower(text))
	text = strings.Join(fields, " ")
	if strings.Contains(text, "tz=") {
		return schedule{}, errors.New("has a time zone; give that as the key timezone")
	}
	if len(fields) == 5 {
		fields[4] = sunday.ReplaceAllString(upToSunday.ReplaceAllString(fields[4], "$1-6,0$2"), "${1}0$2")
	}
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	spec, byClock := parsed.(*cron.SpecSchedule)
	switch {
	case err != nil:
		return schedule{}, errors.New(`is not a cron schedule: minute, hour, day, month and weekday, such as "30 2 * * 1-5"`)
	case !byClock:
		return schedule{}, errors.New("names no time of day; give a period as the key runs_every")
	case spec.Next(time.Unix(0, 0)).IsZero():
		return schedule{}, errors.New("names a day that never comes")
	}
	return schedule{spec, text}, nil
}

func parseTimezone(text string) (*time.Location, error) {
	zone, err := time.LoadLocation(text)
	if err != nil || text == "" {
		return nil, errors.New("is not a time zone, such as Europe/Berlin or UTC")
	}
	return zone, nil
}

// parseTime insists on a zone, since the exporter's is seldom the author's.
func parseTime(text string) (time.Time, error) {
	text = strings.ReplaceAll(strings.Replace(strings.ToUpper(text), " ", "T", 1), " ", "")
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z0700"} {
		if until, err := time.Parse(layout, strings.Replace(text, "UTC", "Z", 1)); err == nil && !until.IsZero() {
			return until.UTC(), nil
		}
	}
	return time.Time{}, errors.New("is not a date and time with a zone, such as 2027-01-15T06:00:00Z or 2027-01-15T07:00+01:00")
}
