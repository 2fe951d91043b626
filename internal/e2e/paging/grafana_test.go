package paging

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/model"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

const grafanaVersion = "12.3.0"

// All the groups are healthy, so that the columns Cause, Trend and Drain time have nothing to show.
func TestGrafanaMergesTheOverviewIntoOneRowForEachGroup(t *testing.T) {
	skipUnlessHeavy(t, "needs Node and npm")
	// Only one file of the Prometheus data source is needed, and not the user interface that its package depends on.
	dir := testbed.Install(t, "grafana-"+grafanaVersion, "node_modules/result_transformer.js", func(dir string) [][]string {
		return [][]string{
			{"npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "@grafana/data@" + grafanaVersion, "react@18", "react-dom@18", "jsdom@24", "esbuild@0.25"},
			{"npm", "pack", "--pack-destination", dir, "@grafana/prometheus@" + grafanaVersion},
			{"tar", "-C", dir, "-xzf", filepath.Join(dir, "grafana-prometheus-"+grafanaVersion+".tgz")},
			{dir + "/node_modules/.bin/esbuild", dir + "/package/dist/esm/result_transformer.mjs", "--bundle", "--format=cjs",
				"--packages=external", "--alias:@grafana/runtime=lodash", "--outfile=" + dir + "/node_modules/result_transformer.js"},
		}
	})

	const groups = 5000
	gauges := []string{`lagwatch_up{kafka_cluster="k"} 1`, `kafka_consumergroup_labels_info{kafka_cluster="k",consumergroup="g0",topic="t",team="pay"} 1`}
	for _, gauge := range []string{"max_alert_level", "max_lag", "max_lag_seconds", "max_checkpoint_overdue_seconds", "waiting_records", "lag_sum"} {
		for i := range groups {
			gauges = append(gauges, fmt.Sprintf(`kafka_consumergroup_%s{kafka_cluster="k",consumergroup="g%d",topic="t"} %[2]d`, gauge, i))
		}
	}
	p := startPager(t, newScripted(t, gauges...).addr)
	panel := openView(t, p.Stack, "overview.json", time.Now(), nil).panel("Worst groups first")
	answers := map[string]model.Vector{}
	for _, target := range panel.Targets {
		vector, err := p.Query(t.Context(), target.Expr)
		if len(vector) == 0 {
			t.Fatalf("the query %s is empty: %v", target.RefID, err)
		}
		answers[target.RefID] = vector
	}
	input, err := json.Marshal(map[string]any{"answers": answers, "transformations": panel.Transformations})
	if err != nil {
		t.Fatal(err)
	}

	node := exec.CommandContext(t.Context(), "node", "testdata/table.cjs")
	node.Env, node.Stdin, node.Stderr = append(os.Environ(), "NODE_PATH="+dir+"/node_modules"), bytes.NewReader(input), t.Output()
	out, err := node.Output()
	var tables [][]map[string]any
	if err != nil || json.Unmarshal(out, &tables) != nil || len(tables) != 1 || len(tables[0]) != groups {
		t.Fatalf("want one table of %d rows: %v\n%.1000s", groups, err, out)
	}
	t.Logf("Node took %v", node.ProcessState.UserTime())
	for _, row := range tables[0] {
		if row["Drain time"] == -1.0 { // shown as "-"
			delete(row, "Drain time")
		}
		n := row["Lag"]
		want := map[string]any{
			"Cluster": "k", "Group": fmt.Sprint("g", n), "Topic": "t", "Verdict": 0.0, "Lost": 0.0,
			"Checkpoint overdue": n, "Lag": n, "Lag in seconds": n, "Waiting records": n, "Total lag": n,
		}
		if diff := cmp.Diff(want, row); diff != "" {
			t.Fatalf("(-want +got):\n%s", diff)
		}
	}
}
