package connect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/lagwatch/lagwatch/internal/source/secrets"
	"github.com/lagwatch/lagwatch/lag"
)

const (
	// maxReplyBytes leaves room for the stack traces of about 2,000 failed tasks.
	maxReplyBytes = 16 << 20

	requestTimeout = 20 * time.Second
)

// states are those that Connect has. No other text from a reply is shown, apart from names.
var states = []string{"UNASSIGNED", "RUNNING", "PAUSED", "FAILED", "DESTROYED", "RESTARTING", "STOPPED"}

// fetchSinks makes the only request that lagwatch sends to Connect. Its reply has no configs.
// Errors leave out the body of a reply, which may quote the request.
func fetchSinks(ctx context.Context, client *http.Client, base *url.URL) (map[string]lag.Connector, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, base.JoinPath("connectors").String()+"?expand=status", nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("no answer: %w", secrets.OfRequest(err))
	}
	defer response.Body.Close()
	switch code := response.StatusCode; {
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return nil, fmt.Errorf("HTTP %d: give the username and password of a user who may read the status of connectors", code)
	case code == http.StatusNotFound, code/100 == 3:
		return nil, fmt.Errorf("HTTP %d: give the address of a worker's REST API, such as http://connect:8083", code)
	case code != http.StatusOK:
		return nil, fmt.Errorf("HTTP %d", code)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading the reply: %w", err)
	}
	return parseSinks(body)
}

// parseSinks returns the sink connectors by name. It does not decode the stack
// traces of failed tasks, which can quote a config.
func parseSinks(body []byte) (map[string]lag.Connector, error) {
	if len(body) > maxReplyBytes {
		return nil, fmt.Errorf("the reply is larger than %d MiB", maxReplyBytes>>20)
	}
	type part struct{ State string }
	var reply map[string]struct {
		Status *struct {
			Type      string
			Connector part
			Tasks     []part
		}
	}
	if json.Unmarshal(body, &reply) != nil || reply == nil {
		return nil, errors.New("the reply is not the status of connectors, as Kafka Connect gives it from 2.3 on")
	}
	sinks := map[string]lag.Connector{}
	for name, entry := range reply {
		if entry.Status == nil || entry.Status.Type == "source" {
			continue
		}
		sink := lag.Connector{Name: name, Tasks: len(entry.Status.Tasks)}
		if state := entry.Status.Connector.State; slices.Contains(states, state) {
			sink.State = state
		}
		for _, task := range entry.Status.Tasks {
			switch task.State {
			case "FAILED":
				sink.Failed++
			case "PAUSED":
				sink.Paused++
			}
		}
		sinks[name] = sink
	}
	return sinks, nil
}
