package config

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/internal/source/secrets"
	"github.com/lagwatch/lagwatch/lag"
)

// parser reads one value. Flags and the file use the same ones.
// Its error never repeats the text: see package secrets.
type parser[T any] func(text string) (T, error)

// parseText is for a path, a name or an address, which lagwatch may print.
func parseText(text string) (string, error) { return text, secrets.CheckPlain(text) }

func parseAnyText(text string) (string, error) { return text, nil }

func parseName(text string) (string, error) {
	if text == "" {
		return "", errors.New("is empty")
	}
	return text, nil
}

func oneOf[T any](choices map[string]T) parser[T] {
	return func(text string) (T, error) {
		choice, ok := choices[canonical(text)]
		if !ok {
			return choice, fmt.Errorf("is not one of %s", keysOf(choices))
		}
		return choice, nil
	}
}

// canonical lets keys and choices be typed in any case, and with - for _.
func canonical(word string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(word)), "-", "_")
}

func keysOf[T any](m map[string]T) string {
	return strings.Join(slices.Sorted(maps.Keys(m)), ", ")
}

var parseBool = oneOf(map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false})

var (
	groupedDigits = regexp.MustCompile(`^[1-9]\d{0,2}([,_ ]\d{3})+$`)
	wholeNumber   = regexp.MustCompile(`^\d+$|^\d+(\.\d+)?[eE]\+?\d+$`) // Helm writes a million as 1e+06
)

func parseCount(text string) (int64, error) {
	digits := text
	if groupedDigits.MatchString(text) {
		digits = strings.NewReplacer(",", "", "_", "", " ", "").Replace(text)
	}
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil || !wholeNumber.MatchString(digits) || number != math.Trunc(number) || number >= 1<<53 {
		return 0, errors.New("is not a whole number, such as 10000")
	}
	return int64(number), nil
}

func parseInt(text string) (int, error) {
	count, err := parseCount(text)
	return int(min(count, math.MaxInt)), err
}

// parseSeconds also takes a bare number, for settings with "seconds" in their name.
func parseSeconds(text string) (time.Duration, error) {
	if seconds, err := parseCount(text); err == nil {
		text = fmt.Sprintf("%ds", seconds)
	}
	return words.ParseDuration(text)
}

func parsePeriod(text string) (time.Duration, error) {
	d, err := words.ParseDuration(text)
	if err == nil && d == 0 {
		err = errors.New("must be above zero")
	}
	return d, err
}

// isOff takes false too, which is what tools that speak YAML 1.1 make of off.
func isOff(text string) bool {
	word := canonical(text)
	return word == "off" || word == "false"
}

// threshold takes a positive value, off or auto.
func threshold[T ~int64](parse parser[T]) parser[T] {
	return func(text string) (T, error) {
		if canonical(text) == "auto" {
			return alerts.Auto, nil
		}
		level, err := orOff(parse)(text)
		if err != nil {
			err = fmt.Errorf("%w or auto", err)
		}
		return level, err
	}
}

// orOff takes a positive value or off.
func orOff[T ~int64](parse parser[T]) parser[T] {
	return func(text string) (T, error) {
		if isOff(text) {
			return alerts.Off, nil
		}
		level, err := parse(text)
		if err != nil {
			return 0, fmt.Errorf("%w, nor off", err)
		}
		if level == 0 {
			return 0, errors.New("0 would always fire: give a value above zero, or off")
		}
		return level, nil
	}
}

var byteUnits = map[string]float64{
	"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9,
	"ki": 1 << 10, "kib": 1 << 10, "mi": 1 << 20, "mib": 1 << 20, "gi": 1 << 30, "gib": 1 << 30,
}

// parseBytes is our own because no library takes all of 16MB, 16Mi, "2 mib" and Helm's 1.6e+07.
func parseBytes(text string) (int64, error) {
	lower := strings.ToLower(text)
	digits := strings.TrimRight(lower, "kmgib")
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	unit, known := byteUnits[lower[len(digits):]]
	if size := number * unit; err == nil && known && size >= 0 && size < 1<<53 {
		return int64(size), nil
	}
	return 0, errors.New("is not a size, such as 512KiB, 16MiB or 0")
}

func parseShard(text string) (lag.Shard, error) {
	left, right, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(strings.TrimSpace(left))
	count, countErr := strconv.Atoi(strings.TrimSpace(right))
	if indexErr != nil || countErr != nil || index < 0 || index >= count {
		return lag.Shard{}, errors.New("is not I/N with I from 0 to N-1, such as 0/3")
	}
	return lag.Shard{Index: index, Count: count}, nil
}

// parseFilter treats an empty pattern as none. As an exclusion, it would hide every name.
func parseFilter(text string) (*regexp.Regexp, error) {
	if text == "" {
		return nil, nil
	}
	pattern, err := regexp.Compile(text)
	return pattern, patternError(err)
}

func patternError(err error) error {
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return fmt.Errorf("error parsing regexp: %s", bad.Code)
	}
	return err
}

func parseWebURL(text string) (string, error) {
	if u, err := url.Parse(text); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return "", errors.New("is not a URL that starts with https:// or http://")
	}
	return text, nil
}

// parseList splits at commas.
func parseList(text string) ([]string, error) {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items, nil
}
