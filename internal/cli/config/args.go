package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kingpin/v2"
)

const passwordFlag = "--sasl.password"

var (
	flagName       = regexp.MustCompile(`^--[a-zA-Z][a-zA-Z.-]*$`)
	commandName    = regexp.MustCompile(`^[a-z]{1,10}$`)
	buriedPassword = regexp.MustCompile(`.` + regexp.QuoteMeta(passwordFlag) + `[=\s]`)
)

// checkArgs finds the mistakes in a command line's shape before kingpin does, which would quote the argument.
func checkArgs(app *kingpin.Application, args []string) error {
	if i := slices.IndexFunc(args, buriedPassword.MatchString); i >= 0 {
		return fmt.Errorf("argument %d holds several flags; give each as an argument of its own", i+1)
	}
	parses := func(args []string, more ...string) bool {
		context, err := app.ParseContext(slices.Concat(args, more))
		return err == nil && context.EOL()
	}
	if parses(args) {
		return nil
	}
	good := len(args) - 1
	for good > 0 && !parses(args[:good]) {
		good--
	}
	name, _, _ := strings.Cut(args[good], "=")
	switch {
	case parses(args[:good+1], "value"):
		return fmt.Errorf("%s needs a value; write one that starts with - or @ after an = sign", name)
	case good > 0 && strings.HasPrefix(args[good-1], passwordFlag), good > 1 && args[good-2] == passwordFlag:
		return fmt.Errorf("unexpected argument %d, after %s; put no space after the =, and quotes round a value with spaces", good+1, passwordFlag)
	case flagName.MatchString(name) && !strings.Contains(name, "password"):
		return fmt.Errorf("unknown long flag '%s'", name)
	case good == 0 && commandName.MatchString(name):
		return fmt.Errorf("unexpected %s", name)
	default:
		return fmt.Errorf("unexpected argument %d: it is neither a command nor a known --flag=value", good+1)
	}
}
