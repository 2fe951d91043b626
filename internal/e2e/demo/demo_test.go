package demo_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// startDemo runs what `make demo` runs, with tmp as its folder for temporary files.
func startDemo(t *testing.T, tmp string, args ...string) *testbed.Process {
	t.Helper()
	testbed.SkipIfShort(t)
	binary, err := testbed.BuildCommand(t.Context(), t.TempDir(), "github.com/lagwatch/lagwatch/internal/dev/cmd/demo")
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(binary, args...)
	cmd.Env = append(os.Environ(), "TMPDIR="+tmp)
	demo, err := testbed.Launch(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(demo.Kill)
	return demo
}

// printed waits for the demo to print a match of pattern, and returns its first group in every match.
func printed(t *testing.T, demo *testbed.Process, pattern string) (found []string) {
	t.Helper()
	testbed.Eventually(t, func() error {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(demo.Log(), -1) {
			found = append(found, match[1])
		}
		if len(found) == 0 {
			return fmt.Errorf("no %s in:\n%s", pattern, demo.Log())
		}
		return nil
	})
	return found
}

func TestDemoTellsItsStoryAndLeavesNothing(t *testing.T) {
	tmp := t.TempDir()
	demo := startDemo(t, tmp, "--page-after=30s")

	printed(t, demo, `s  commits-at-close +(page)`)
	printed(t, demo, `s  slow +(warn)`)
	printed(t, demo, `s  slow +(is falling behind)`)
	printed(t, demo, `s  catching-up +(is catching up, and drains in about \d)`)
	printed(t, demo, `s  catching-up +(warn)`)
	printed(t, demo, `s  INCIDENT +(warn)  traffic_surge hits ads, search, stats\. Topic clicks`)
	for group, want := range map[string]string{"healthy": "ok", "commits-at-close": "ok warn page", "slow": "ok warn", "stuck": "page"} {
		if got := strings.Join(printed(t, demo, `s  `+group+` +(ok|warn|page)`), " "); got != want {
			t.Errorf("%s went %q, want %q:\n%s", group, got, want, demo.Log())
		}
	}

	m, err := testbed.Scrape(t.Context(), printed(t, demo, `Gauges +(\S+)`)[0])
	if err == nil {
		err = m.Check(
			testbed.AtLeast(30, "kafka_consumergroup_max_checkpoint_overdue_seconds", "consumergroup", "commits-at-close"),
			testbed.Between(1, 399, "kafka_consumergroup_max_lag", "consumergroup", "commits-at-close"), // lag alone would miss it
			testbed.AtLeast(1, "kafka_consumergroup_lag", "consumergroup", "stuck"),                     // only a group that is not ok has partition series
			testbed.Absent("kafka_consumergroup_lag", "consumergroup", "healthy"),
			testbed.Is(1, "kafka_consumergroup_members", "consumergroup", "stuck"))
	}
	if err != nil {
		t.Error(err)
	}

	check := exec.Command("sh", "-c", printed(t, demo, `One look +(.+)`)[0])
	if out, err := check.CombinedOutput(); check.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), "stuck") {
		t.Errorf("the printed check command ended with %v:\n%s", err, out)
	}

	addrs := printed(t, demo, `(127\.0\.0\.1:\d+)`)
	demo.Signal(os.Interrupt)
	if code := demo.Wait(); code != 0 {
		t.Errorf("exit code %d after Ctrl-C:\n%s", code, demo.Log())
	}
	if left, err := os.ReadDir(tmp); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
	for _, addr := range addrs {
		if conn, err := net.Dial("tcp", addr); err == nil {
			_ = conn.Close()
			t.Errorf("%s still listens", addr)
		}
	}
}
