package cli_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

func TestCheckExitCodes(t *testing.T) {
	addr := kafka.Get(t).Addr()
	stageLag(t, addr, "calm", 9)
	stageLag(t, addr, "calm.too", 0)
	stageLag(t, addr, "slow", 10)
	stageLag(t, addr, "stuck", 20)
	expecting := "--config.file=" + configFile(t, "expected_groups: [gone]")
	lenient := "--config.file=" + configFile(t, "overrides: [{match: {group: stuck}, lag: {page: off}}]")

	for _, row := range []struct {
		name                 string
		args                 []string
		code                 int
		shows, hides, stderr string
	}{
		{"ok, by exact name", []string{"--group=calm"}, 0, "calm", "calm.too", ""},
		{"warn", []string{"--group=calm", "--group=slow"}, 1, "slow", "stuck", ""},
		{"page", nil, 2, "stuck", "gone", ""},
		{"by topic", []string{"--topic=slow"}, 1, "slow", "calm", ""},
		{"an override", []string{"--group=stuck", lenient}, 1, "stuck", "calm", ""},
		{"whatever the shard and cap", []string{"--group=slow", "--group=stuck", "--shard=7/9", "--collect.max-series=1"}, 2, "stuck", "calm", ""},
		{"a missing group", []string{"--group=cal."}, 3, "", "calm", `group "cal." does not exist`},
		{"a missing group beside a warning", []string{"--group=slow", "--group=gone"}, 3, "slow", "calm", `group "gone" does not exist`},
		{"a missing group beside a page", []string{"--group=stuck", "--group=gone"}, 2, "stuck", "calm", `group "gone" does not exist`},
		{"a missing topic", []string{"--topic=gone"}, 3, "", "calm", `topic "gone" does not exist`},
		{"a group that does not read the topic", []string{"--group=calm", "--topic=slow"}, 3, "", "slow", `group "calm" has no commit`},
		{"a missing expected group", []string{expecting, "--group.filter=calm|gone"}, 2, "gone", "stuck", ""},
		{"a missing expected group, by name", []string{expecting, "--group=gone"}, 2, "", "calm", `group "gone" does not exist`},
		{"a missing group, as JSON", []string{"--group=gone", "--output=json"}, 3, `"verdict": "unknown"`, `"verdict": "ok"`, `group "gone" does not exist`},
		{"a Spark root that was not asked about", []string{"--group=calm", "--spark.checkpoints=" + t.TempDir()}, 0, "calm", "spark", ""},
		{"an expected group that was not asked about", []string{expecting, "--group=calm"}, 0, "calm", "gone", ""},
	} {
		t.Run(row.name, func(t *testing.T) {
			r := testbed.Run(t, append([]string{"check", "--kafka.server=" + addr, "--alert.lag.warn=10", "--alert.lag.page=20"}, row.args...)...)
			if r.Code != row.code || !strings.Contains(r.Stdout, row.shows) || strings.Contains(r.Stdout, row.hides) ||
				!strings.Contains(r.Stderr, row.stderr) || (row.stderr == "") != (r.Stderr == "") {
				t.Errorf("want %+v\ngot %+v", row, r)
			}
		})
	}

	t.Run("a dead server before a live one", func(t *testing.T) {
		if r := testbed.Run(t, "check", "--group=calm", "--kafka.server="+testbed.FreeAddr()+", "+addr); r.Code != 0 {
			t.Errorf("want exit 0, got %+v", r)
		}
	})
	t.Run("JSON with one of two clusters down", func(t *testing.T) {
		file := configFile(t, fmt.Sprintf("clusters: [{name: live, servers: %q}, {name: dead, servers: %q}]", addr, testbed.FreeAddr()))
		r := testbed.Run(t, "check", "--output=json", "--group=calm", "--config.file="+file)
		if r.Code != 3 || !json.Valid([]byte(r.Stdout)) || !strings.Contains(r.Stdout, `"calm"`) || !strings.Contains(r.Stderr, "cannot measure dead") {
			t.Errorf("want exit 3, the live cluster as JSON and the dead one named, got %+v", r)
		}
	})
}
