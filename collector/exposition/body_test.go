package exposition

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
)

func TestBodyIsTheSameWithAndWithoutGzip(t *testing.T) {
	registry := prometheus.NewRegistry()
	errors := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "lagwatch_errors_total", Help: "Failures, by the stage of collection that they hit."}, []string{"stage"})
	errors.WithLabelValues("metadata").Inc()
	registry.MustRegister(errors)
	families := func(yield func(Family) bool) {
		b, labels := NewBuilder(yield), Labels("").With("name", "a\"b\\c\n😀\xff")
		b.Add(labels.With("partition", "3"), 1.5)
		b.Add("", 9007199254740992)
		b.Emit("first", "Help.")
		b.Emit("empty", "Help.")
		b.Add(labels, 2)
		b.Emit("second_total", "Help.")
	}
	const want = `# HELP lagwatch_errors_total Failures, by the stage of collection that they hit.
# TYPE lagwatch_errors_total counter
lagwatch_errors_total{stage="metadata",env="prod"} 1
# HELP first Help.
# TYPE first gauge
first{name="a\"b\\c\n😀�",partition="3",env="prod"} 1.5
first{env="prod"} 9.007199254740992e+15
# HELP second_total Help.
# TYPE second_total counter
second_total{name="a\"b\\c\n😀�",env="prod"} 2
`
	body := New(map[string]string{"env": "prod"})
	server := httptest.NewServer(body)
	defer server.Close()
	for _, plain := range []bool{false, true} {
		if err := body.Replace(registry, families); err != nil {
			t.Fatal(err)
		}
		client := http.Client{Transport: &http.Transport{DisableCompression: plain}}
		reply, err := client.Get(server.URL)
		if err != nil {
			t.Fatal(err)
		}
		got, err := io.ReadAll(reply.Body)
		if reply.Body.Close(); err != nil || string(got) != want || reply.Uncompressed == plain {
			t.Errorf("plain %v, was compressed %v: %v\n%s", plain, reply.Uncompressed, err, got)
		}
	}
}

func TestGzipOnlyForThoseWhoAcceptIt(t *testing.T) {
	body := New(nil)
	if err := body.Replace(prometheus.NewRegistry()); err != nil {
		t.Fatal(err)
	}
	for accepted, want := range map[string]string{
		"gzip": "gzip", "br, GZIP ; q=0.5": "gzip", "identity;q=0,gzip;q=1.0": "gzip",
		"": "", "identity": "", "gzip;q=0": "", "br, gzip; Q=0.000": "", "notgzip": "", "gzip;q=high": "",
	} {
		request, reply := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		request.Header.Set("Accept-Encoding", accepted)
		body.ServeHTTP(reply, request)
		if got := reply.Header().Get("Content-Encoding"); got != want {
			t.Errorf("Accept-Encoding %q gets the encoding %q, want %q", accepted, got, want)
		}
	}
}
