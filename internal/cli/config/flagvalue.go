package config

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kingpin/v2"
)

// flagValue adapts a parser to kingpin, and adds the flag's name to its errors.
type flagValue struct {
	name       string
	set        func(string) error
	repeatable bool
}

func (v flagValue) String() string     { return "" }
func (v flagValue) IsCumulative() bool { return v.repeatable }

func (v flagValue) Set(text string) error {
	if err := v.set(strings.TrimSpace(text)); err != nil {
		return fmt.Errorf("--%s: %w", v.name, err)
	}
	return nil
}

func bind[T any](flag *kingpin.FlagClause, target *T, parse parser[T]) {
	flag.SetValue(flagValue{name: flag.Model().Name, set: func(text string) (err error) {
		*target, err = parse(text)
		return err
	}})
}

func bindRepeated(flag *kingpin.FlagClause, target *[]string, parse parser[[]string]) {
	flag.SetValue(flagValue{name: flag.Model().Name, repeatable: true, set: func(text string) error {
		items, err := parse(text)
		*target = append(*target, items...)
		return err
	}})
}

// parseOneName does not split at commas, which a group's name may hold.
func parseOneName(text string) ([]string, error) {
	name, err := parseName(text)
	return []string{name}, err
}
