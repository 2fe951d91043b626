package config

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lagwatch/lagwatch/alerts"
)

// alertLabels are set or merged away by Prometheus and the shipped rules.
var alertLabels = strings.Fields("severity alertname alertstate job instance pod lagwatch_url")

// capture finds what regexp.Expand would replace, and $$, which it turns into $.
var capture = regexp.MustCompile(`\$(?:\$|\{([\pL\p{Nd}_]+)\}|([\pL\p{Nd}_]+))`)

// routingKeys reads an override's labels, runbook_url and writes_to. It keeps their values
// until the group pattern is known, which may come later in the file.
type routingKeys struct {
	alerts.Routing
	templates []node
}

func (r *routingKeys) readLabels(n node, flagLabels map[string]string) error {
	r.Labels = map[string]string{}
	return n.entries("names such as team", strings.TrimSpace, func(key, value node) error {
		name := key.text()
		if value.isNull() && strings.Contains(name, ":") {
			return key.errorf("put a space after the colon")
		}
		if err := validateLabelName(name); err != nil {
			return key.wrap(err)
		}
		if slices.Contains(ownLabels, name) || slices.Contains(alertLabels, name) {
			return key.errorf("the label %q is reserved for lagwatch and Prometheus; choose another name", name)
		}
		if has(flagLabels, name) {
			return key.errorf("--kafka.labels already puts the label %q on every series; choose another name", name)
		}
		var text string
		err := scalar(&text, parseAnyText)(value)
		r.Labels[name], r.templates = text, append(r.templates, value)
		return err
	})
}

func (r *routingKeys) readRunbookURL(n node) error {
	r.templates = append(r.templates, n)
	return scalar(&r.RunbookURL, func(text string) (string, error) {
		_, err := parseWebURL(capture.ReplaceAllLiteralString(text, "0"))
		return text, err
	})(n)
}

func (r *routingKeys) readWritesTo(n node, topics *[]string) error {
	r.templates = append(r.templates, n.items()...)
	return list(topics, func(text string) ([]string, error) {
		names, err := parseList(text)
		for _, name := range names {
			if !topicName.MatchString(capture.ReplaceAllLiteralString(name, "0")) {
				return nil, errors.New("is not a topic's name, which has only letters, digits, '.', '_' and '-'")
			}
		}
		return names, err
	})(n)
}

var topicName = regexp.MustCompile(`^[\w.-]+$`)

// validateCaptures refuses a capture that the pattern lacks, which would silently expand to nothing.
func (r *routingKeys) validateCaptures(group *regexp.Regexp) error {
	for _, n := range r.templates {
		for _, found := range capture.FindAllStringSubmatch(n.text(), -1) {
			switch name := cmp.Or(found[1], found[2]); {
			case name == "":
			case group == nil:
				return n.errorf("%s needs a group pattern in match; write $$ for a dollar sign", found[0])
			case !hasCapture(group, name):
				return n.errorf("the group pattern has no capture %q; mark one with ( ), and write ${1}x where a letter, digit or _ follows", name)
			}
		}
	}
	return nil
}

func hasCapture(pattern *regexp.Regexp, name string) bool {
	if number, err := strconv.Atoi(name); err == nil && strconv.Itoa(number) == name {
		return number <= pattern.NumSubexp()
	}
	return pattern.SubexpIndex(name) >= 0
}
