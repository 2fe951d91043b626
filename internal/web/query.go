package web

import (
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/internal/report"
)

const (
	defaultPerPage = 50
	maxPerPage     = 1000
	maxSearchBytes = 500
	maxLabels      = 10
)

var parameterNames = []string{"cluster", "group", "topic", "q", "label", "verdict", "page", "per_page"}

// listParameters keeps the parameters of the query that the list and the API know and that have a value.
func listParameters(rawQuery string) url.Values {
	given, _ := url.ParseQuery(rawQuery)
	kept := url.Values{}
	for _, name := range parameterNames {
		for _, value := range given[name] {
			if value != "" {
				kept.Add(name, value)
			}
		}
	}
	return kept
}

// withQuery appends the parameters, if there are any, to the address.
func withQuery(address string, parameters url.Values) string {
	if len(parameters) == 0 {
		return address
	}
	return address + "?" + parameters.Encode()
}

// parseQuery reads the parameters that the list and the API share.
func parseQuery(raw string) (report.Query, error) {
	values, err := url.ParseQuery(raw)
	if err != nil {
		return report.Query{}, fmt.Errorf("the query is not URL-encoded: %w", err)
	}
	q := report.Query{
		Now:     time.Now(),
		Cluster: values.Get("cluster"), Topic: values.Get("topic"), Search: strings.TrimSpace(values.Get("q")),
		Verdict: report.Verdict(strings.ToLower(strings.TrimSpace(values.Get("verdict")))),
	}
	if values.Has("group") {
		q.Group = new(values.Get("group"))
	}
	if len(q.Search) > maxSearchBytes {
		return q, fmt.Errorf("q is longer than %d bytes", maxSearchBytes)
	}
	if q.Verdict != "" && !slices.Contains(report.Verdicts, q.Verdict) {
		return q, fmt.Errorf("verdict must be one of %v, not %q", report.Verdicts, q.Verdict)
	}
	if q.Labels, err = parseLabels(values["label"]); err != nil {
		return q, err
	}
	if q.Page, err = wholeNumber(values, "page", 1, math.MaxInt32); err != nil {
		return q, err
	}
	q.PerPage, err = wholeNumber(values, "per_page", defaultPerPage, maxPerPage)
	return q, err
}

func parseLabels(pairs []string) (labels []report.Label, err error) {
	if len(pairs) > maxLabels {
		return nil, fmt.Errorf("label is given more than %d times", maxLabels)
	}
	for _, pair := range pairs {
		if pair == "" {
			continue
		}
		name, value, ok := strings.Cut(pair, "=")
		if name = strings.TrimSpace(name); !ok || name == "" {
			return nil, fmt.Errorf("label must be NAME=VALUE, as in label=team=payments, not %q", pair)
		}
		labels = append(labels, report.Label{Name: name, Value: strings.TrimSpace(value)})
	}
	return labels, nil
}

func wholeNumber(values url.Values, name string, fallback, most int) (int, error) {
	text := strings.TrimSpace(values.Get(name))
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > most {
		return 0, fmt.Errorf("%s must be a whole number from 1 to %d, not %q", name, most, text)
	}
	return n, nil
}
