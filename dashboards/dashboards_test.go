// Package dashboards holds the Grafana dashboards, and only tests in Go. Their queries
// run on a real Prometheus in internal/e2e/paging.
package dashboards

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

var files = []string{"overview.json", "group.json"}

func TestJSONIsUpToDate(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the generator; left out by -short")
	}
	dir := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "go", "run", "-C", "generate", ".", "-dir", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, file := range files {
		if !bytes.Equal(read(t, file), read(t, filepath.Join(dir, file))) {
			t.Errorf("%s is stale: run `go run .` in dashboards/generate", file)
		}
	}
}

func TestEveryPanelIsExplainedAndFitsTheGrid(t *testing.T) {
	for _, file := range files {
		var board struct {
			Panels []struct {
				Type, Title, Description string
				Datasource               struct{ UID string }
				FieldConfig              struct{ Defaults struct{ Unit string } }
				GridPos                  struct{ X, W int }
			}
		}
		if err := json.Unmarshal(read(t, file), &board); err != nil || len(board.Panels) == 0 {
			t.Fatalf("%s has no panels: %v", file, err)
		}
		for _, p := range board.Panels {
			if p.Type == "row" {
				continue
			}
			if p.Description == "" || p.FieldConfig.Defaults.Unit == "" || p.Datasource.UID != "${datasource}" {
				t.Errorf("%s: %q lacks a description, a unit or the data source variable", file, p.Title)
			}
			if p.GridPos.X+p.GridPos.W > 24 {
				t.Errorf("%s: %q is outside the grid", file, p.Title)
			}
		}
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// Google's managed Prometheus refuses any selector that does not name exactly one metric.
func TestEverySelectorNamesItsMetric(t *testing.T) {
	for _, file := range append(files, "../rules/alerts.yml", "../rules/recording.yml") {
		if bytes.Contains(read(t, file), []byte("__name__")) {
			t.Errorf("%s matches on __name__", file)
		}
	}
}
