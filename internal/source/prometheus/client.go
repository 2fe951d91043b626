package prometheus

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/internal/source/secrets"
)

const (
	queryTimeout = 2 * time.Minute
	firstPause   = 500 * time.Millisecond // doubles with each try
	maxTries     = 8                      // which wait for about a minute in all
	longestPause = 5 * time.Minute        // whatever Retry-After says
)

// client asks one query at a time.
type client struct {
	http     *http.Client
	url      string
	answered bool         // the address is right, so a lost connection is worth another try
	body     bytes.Buffer // kept from one query to the next
}

// refusal is an answer that does not have the whole result.
type refusal struct {
	status     int
	kind       string // Prometheus's errorType
	message    string
	retryAfter time.Duration
}

func (r *refusal) Error() string {
	if r.status == http.StatusOK {
		return r.message
	}
	return strings.TrimSuffix(fmt.Sprintf("%d %s: %s", r.status, http.StatusText(r.status), r.message), ": ")
}

// mayWorkWithLess reports whether a query may have been past a limit. Servers differ in the status that says so.
func mayWorkWithLess(err error) bool {
	r, refused := errors.AsType[*refusal](err)
	if !refused {
		return errors.Is(err, context.DeadlineExceeded)
	}
	return r.kind == "timeout" || slices.Contains([]int{
		http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity, http.StatusInternalServerError, http.StatusGatewayTimeout,
	}, r.status)
}

// mayWorkLater also returns how long the server asks to be left alone.
func (c *client) mayWorkLater(err error) (time.Duration, bool) {
	r, refused := errors.AsType[*refusal](err)
	switch {
	case err == nil || mayWorkWithLess(err):
		return 0, false
	case !refused:
		return 0, c.answered
	default:
		return r.retryAfter, r.kind == partial || slices.Contains([]int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable}, r.status)
	}
}

// instant evaluates an expression at one moment.
func (c *client) instant(ctx context.Context, expression string, at time.Time) ([]result, error) {
	return c.query(ctx, "query", url.Values{"query": {expression}, "time": {unixSeconds(at)}})
}

// stepped evaluates an expression at each step from first to last.
func (c *client) stepped(ctx context.Context, expression string, first, last time.Time, step time.Duration) ([]result, error) {
	return c.query(ctx, "query_range", url.Values{
		"query": {expression}, "start": {unixSeconds(first)}, "end": {unixSeconds(last)}, "step": {strconv.Itoa(int(step.Seconds()))},
	})
}

func unixSeconds(t time.Time) string {
	return strconv.FormatFloat(float64(t.UnixMilli())/1000, 'f', -1, 64)
}

// query backs off while the server is busy.
func (c *client) query(ctx context.Context, endpoint string, parameters url.Values) ([]result, error) {
	parameters.Set("partial_response", "false")  // Thanos
	parameters.Set("deny_partial_response", "1") // VictoriaMetrics
	parameters.Set("nocache", "1")               // which otherwise moves the steps
	address := strings.TrimSuffix(c.url, "/") + "/api/v1/" + endpoint + "?" + parameters.Encode()
	for try := 1; ; try++ {
		results, err := c.get(ctx, address)
		asked, again := c.mayWorkLater(err)
		if !again || try == maxTries {
			return results, err
		}
		select {
		case <-time.After(min(max(asked, firstPause<<(try-1)), longestPause)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *client) get(ctx context.Context, address string) ([]result, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, secrets.OfRequest(err)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, secrets.OfRequest(err)
	}
	defer func() { _ = response.Body.Close() }()
	c.answered = true
	c.body.Reset()
	if _, err := c.body.ReadFrom(response.Body); err != nil {
		return nil, err
	}
	results, refused := decode(c.body.Bytes())
	if refused == nil && response.StatusCode == http.StatusOK {
		return results, nil
	}
	if refused == nil || (refused.kind == unreadable && response.StatusCode != http.StatusOK) {
		refused = &refusal{}
	}
	refused.status, refused.retryAfter = response.StatusCode, retryAfter(response.Header.Get("Retry-After"))
	return nil, refused
}

// retryAfter reads a number of seconds, or a date.
func retryAfter(header string) time.Duration {
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	seconds, _ := strconv.ParseInt(header, 10, 32)
	return time.Duration(seconds) * time.Second
}
