package words

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xhit/go-str2duration/v2"
)

// years matches Prometheus's largest unit, which the parser lacks.
var years = regexp.MustCompile(`^\d{1,3}y`)

// ParseDuration reads a span of time as people type it, in a flag, the config file or a URL.
func ParseDuration(text string) (time.Duration, error) {
	text = years.ReplaceAllStringFunc(strings.ToLower(strings.ReplaceAll(text, " ", "")), func(count string) string {
		n, _ := strconv.Atoi(strings.TrimSuffix(count, "y"))
		return fmt.Sprintf("%dd", 365*n)
	})
	if d, err := str2duration.ParseDuration(text); err == nil && d >= 0 {
		return d, nil
	}
	return 0, errors.New("is not a time with a unit, such as 90s, 10m, 2h or 1d")
}
