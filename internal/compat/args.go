package compat

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/alecthomas/kingpin/v2"
)

// Args rewrites --switch=true and --switch=false, which kafka_exporter's Helm
// chart emits and kingpin does not take, as --switch and --no-switch.
func Args(app *kingpin.Application, args []string) ([]string, error) {
	rewritten := make([]string, len(args))
	for i, arg := range args {
		rewritten[i] = arg
		name, value, hasValue := strings.Cut(arg, "=")
		name, isFlag := strings.CutPrefix(name, "--")
		flag := app.GetFlag(name)
		if !isFlag || !hasValue || flag == nil || !flag.Model().IsBoolFlag() {
			continue
		}
		on, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(value)))
		switch {
		case err != nil:
			return nil, fmt.Errorf("--%s: is neither true nor false", name)
		case on:
			rewritten[i] = "--" + name
		default:
			rewritten[i] = "--no-" + name
		}
	}
	return rewritten, nil
}
