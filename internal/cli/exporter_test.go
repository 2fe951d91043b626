package cli

import (
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/internal/cli/config"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

func TestRenderWaitsBrieflyForTheOtherClusters(t *testing.T) {
	// Nothing listens on these ports, so a cycle ends at once, with a new snapshot.
	file := filepath.Join(t.TempDir(), "lagwatch.yml")
	content := "clusters: [{servers: '" + testbed.FreeAddr() + "'}, {servers: '" + testbed.FreeAddr() + "'}]"
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	flags, err := config.Parse([]string{"--config.file=" + file, "--collect.interval=15s", "--state.file=off"}, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	clusters, err := flags.Clusters()
	if err != nil {
		t.Fatal(err)
	}
	log := slog.New(slog.DiscardHandler)
	watchers, err := openAll(clusters, log)
	if err != nil {
		t.Fatal(err)
	}
	defer closeAll(watchers)
	e := newExporter(flags, watchers, log)
	e.render()

	for _, step := range []struct {
		name    string
		cluster int
		want    time.Duration
	}{
		{"the first cycle of one", 0, 0},
		{"the first cycle of the other", 1, 0},
		{"a later cycle of one", 0, 3 * time.Second},
		{"then that of the other", 1, 0},
	} {
		watchers[step.cluster].Collect(t.Context())
		got := e.renderDelay()
		if got != step.want {
			t.Errorf("after %s, the render waits %s, want %s", step.name, got, step.want)
		}
		if got == 0 {
			e.render()
		}
	}
}
