package stack

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/prometheus/common/model"
)

// API reads a path under Prometheus's /api/v1/ and decodes the answer's data.
func (s *Stack) API(ctx context.Context, path string, params url.Values, data any) error {
	return getJSON(ctx, s.PrometheusURL+"/api/v1/"+path+"?"+params.Encode(), &struct{ Data any }{data})
}

// Query evaluates an expression now.
func (s *Stack) Query(ctx context.Context, expr string) (model.Vector, error) {
	var data struct{ Result model.Vector }
	err := s.API(ctx, "query", url.Values{"query": {expr}}, &data)
	return data.Result, err
}

// Active returns the labels and annotations of the alerts that Alertmanager holds as firing.
func (s *Stack) Active(ctx context.Context) ([]Notification, error) {
	var alerts []struct{ Labels, Annotations map[string]string }
	err := getJSON(ctx, s.AlertmanagerURL+"/api/v2/alerts", &alerts)
	active := make([]Notification, len(alerts))
	for i, alert := range alerts {
		active[i] = Notification{Status: "firing", Labels: alert.Labels, Annotations: alert.Annotations}
	}
	return active, err
}

func getJSON(ctx context.Context, url string, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(response.Body)
		return fmt.Errorf("%s: %s: %s", request.URL.Path, response.Status, body)
	}
	return json.NewDecoder(response.Body).Decode(into)
}
