package connect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lagwatch/lagwatch/lag"
)

const status = `{
	"archive": {"status": {"type": "sink", "connector": {"state": "RUNNING"},
		"tasks": [{"state": "RUNNING"}, {"state": "FAILED", "trace": "password=hunter2"}, {"state": "PAUSED"}]}},
	"stopped": {"status": {"type": "unknown", "connector": {"state": "STOPPED"}, "tasks": []}},
	"odd": {"status": {"type": "sink", "connector": {"state": "hunter2"}}},
	"cdc": {"status": {"type": "source", "connector": {"state": "FAILED"}}},
	"just-deleted": {}
}`

func TestParseSinks(t *testing.T) {
	got, err := parseSinks([]byte(status))
	want := map[string]lag.Connector{
		"archive": {Name: "archive", State: "RUNNING", Tasks: 3, Failed: 1, Paused: 1},
		"stopped": {Name: "stopped", State: "STOPPED"},
		"odd":     {Name: "odd"},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("error %v (-want +got):\n%s", err, diff)
	}
	for _, body := range []string{"", "null", `["hunter2"]`, "<html>hunter2", status[:90], "{}" + strings.Repeat(" ", maxReplyBytes)} {
		if _, err := parseSinks([]byte(body)); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.20q gave %v", body, err)
		}
	}
}

func FuzzParseSinks(f *testing.F) {
	f.Add([]byte(status))
	f.Fuzz(func(t *testing.T, body []byte) {
		sinks, _ := parseSinks(body)
		for name, sink := range sinks {
			if sink.Name != name || sink.Failed+sink.Paused > sink.Tasks || !strings.Contains(fmt.Sprint(states), sink.State) {
				t.Errorf("%q is %+v", name, sink)
			}
		}
	})
}
