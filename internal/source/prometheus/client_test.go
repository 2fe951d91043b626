package prometheus

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const oneSeries = `"data":{"resultType":"matrix","result":[{"metric":{"a":"b"},"values":[[10.001,"7"],[11,"NaN"],[12,"1e+06"],[13,"+Inf"]]}]}`

type answer struct {
	status     int // 0 for a lost connection
	retryAfter string
	body       string
}

var whole = answer{status: 200, body: `{"status":"success",` + oneSeries + `}`}

// script gives its answers in turn, and the last one for ever.
type script struct{ answers []answer }

func (s *script) RoundTrip(*http.Request) (*http.Response, error) {
	a := s.answers[0]
	if len(s.answers) > 1 {
		s.answers = s.answers[1:]
	}
	if a.status == 0 {
		return nil, errors.New("connection reset")
	}
	return &http.Response{StatusCode: a.status, Header: http.Header{"Retry-After": {a.retryAfter}}, Body: io.NopCloser(strings.NewReader(a.body))}, nil
}

func TestAQueryWaitsForAWholeAnswer(t *testing.T) {
	thanos := answer{status: 200, body: `{"status":"success",` + oneSeries + `,"warnings":["receive series from store-1: EOF"]}`}
	const allPauses = 63500 * time.Millisecond
	for name, c := range map[string]struct {
		answers []answer
		waits   time.Duration
		fails   string
		shorten bool
	}{
		"Retry-After in seconds":        {answers: []answer{{429, "20", "slow down"}, whole}, waits: 20 * time.Second},
		"Retry-After as a date":         {answers: []answer{{429, "Sat, 01 Jan 2000 00:00:30 GMT", ""}, whole}, waits: 30 * time.Second},
		"Retry-After of a day":          {answers: []answer{{429, "86400", ""}, whole}, waits: longestPause},
		"unavailable for a moment":      {answers: []answer{{status: 503}, {status: 502}, {}, whole}, waits: 3500 * time.Millisecond},
		"unavailable for good":          {answers: []answer{{status: 503}}, waits: allPauses, fails: "503"},
		"a wrong address":               {answers: []answer{{}, whole}, fails: "connection reset"},
		"a wrong login":                 {answers: []answer{{status: 401}, whole}, fails: "401"},
		"a login page":                  {answers: []answer{{200, "", "<html>"}}, fails: "query API"},
		"cut short":                     {answers: []answer{{200, "", whole.body[:len(whole.body)-30]}}, fails: "query API"},
		"partial once":                  {answers: []answer{thanos, whole}, waits: firstPause},
		"partial for good":              {answers: []answer{thanos}, waits: allPauses, fails: "store-1"},
		"partial, from VictoriaMetrics": {answers: []answer{{200, "", `{"status":"success","isPartial":true,` + oneSeries + `}`}}, waits: allPauses, fails: "partial"},
		"a remark on the expression":    {answers: []answer{{200, "", `{"status":"success",` + oneSeries + `,"warnings":["PromQL info: x"]}`}}},
		"too many samples":              {answers: []answer{{422, "", `{"status":"error","errorType":"422","error":"too many"}`}}, fails: "too many", shorten: true},
		"too slow":                      {answers: []answer{{503, "", `{"status":"error","errorType":"timeout","error":"late"}`}}, fails: "late", shorten: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began, server := time.Now(), client{http: &http.Client{Transport: &script{c.answers}}, url: "http://me:s3cret@127.0.0.1"}
				results, err := server.instant(t.Context(), "up", began)
				if waited := time.Since(began); waited != c.waits || mayWorkWithLess(err) != c.shorten {
					t.Errorf("waited %v for %v", waited, err)
				}
				switch {
				case c.fails != "" && (err == nil || !strings.Contains(err.Error(), c.fails) || strings.Contains(err.Error(), "s3cret")):
					t.Errorf("got %v, want %q", err, c.fails)
				case c.fails == "" && (len(results) != 1 || !slices.Equal(results[0].samples, []sample{{10_001, 7}, {12_000, 1e6}})):
					t.Errorf("got %v, %v", results, err)
				}
			})
		})
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(whole.body)
	f.Fuzz(func(t *testing.T, body string) {
		if results, refused := decode([]byte(body)); refused != nil && results != nil {
			t.Errorf("both %v and %v", results, refused)
		}
	})
}
