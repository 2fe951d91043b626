package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

const reloaded = "lagwatch_config_last_reload_successful"

func TestReload(t *testing.T) {
	addr := kafka.Get(t).Addr()
	s := stageLag(t, addr, "reloaded", 6)
	_, other := testbed.StartFake(t)
	stageLag(t, other, "reloaded", 60)
	in := func(cluster string, more ...string) []string {
		return append([]string{"kafka_cluster", cluster, "consumergroup", "reloaded"}, more...)
	}
	warnsAt := func(lag float64) testbed.Want {
		return testbed.Is(lag, "kafka_consumergroup_lag_threshold", in("a", "level", "warn")...)
	}

	file := configFile(t, fmt.Sprintf("clusters: [{name: a, servers: [%q]}]\noverrides: [{lag: {warn: 1}}]", addr))
	l := testbed.Serve(t, "--config.file="+file)
	reload := func(format string, args ...any) {
		must(t, os.WriteFile(file, fmt.Appendf(nil, format, args...), 0o600))
		l.Signal(syscall.SIGHUP)
	}
	l.Await(warnsAt(1), testbed.Is(1, reloaded))

	// This counter lives only in the collector's memory, as its clocks do.
	s.Commit("reloaded", "reloaded", 0, 7)
	remembers := testbed.Is(3, "kafka_consumergroup_committed_records_total", in("a")...)
	l.Await(remembers)

	reload("overrides: [{lag: {warn: soon}}]")
	l.AwaitLog("line 1: overrides[0].lag.warn")
	l.Await(testbed.Is(0, reloaded), warnsAt(1), remembers)

	reload("clusters: [{name: b, servers: [%q]}, {name: a, servers: [%q], expected_groups: [gone]}]\noverrides: [{lag: {warn: 2}}]", other, addr)
	l.Await(testbed.Is(1, reloaded), warnsAt(2), remembers, testbed.Is(60, lagGauge, in("b")...),
		testbed.Is(0, "kafka_consumergroup_present", "kafka_cluster", "a"), testbed.Absent("kafka_consumergroup_present", "kafka_cluster", "b"))

	// The same cluster by another list of servers, and then another cluster under its name.
	reload("clusters: [{name: a, servers: [%q, %q]}]", addr, testbed.FreeAddr())
	l.Await(testbed.Absent("lagwatch_up", "kafka_cluster", "b"))
	s.Write("reloaded", 0, 1)
	l.Await(testbed.Is(4, lagGauge, in("a")...), remembers)

	reload("clusters: [{name: a, servers: [%q]}]", other)
	l.Await(testbed.Is(60, lagGauge, in("a")...), testbed.Is(0, "kafka_consumergroup_committed_records_total", in("a")...),
		testbed.Absent("lagwatch_up", "kafka_cluster", "b"),
		testbed.Absent("lagwatch_kafka_requests_total", "kafka_cluster", "b"))
}

func TestClusterThatHangsHoldsNoOtherUp(t *testing.T) {
	addr := kafka.Get(t).Addr()
	s := stageLag(t, addr, "beside", 6)
	file := configFile(t, fmt.Sprintf("clusters: [{name: hangs, servers: %q}, {name: down, servers: %q}, {name: live, servers: %q}]",
		listen(t, silence), testbed.FreeAddr(), addr))
	l := testbed.Serve(t, "--config.file="+file, "--collect.interval=500ms", "--collect.timeout=1h")

	l.Await(testbed.Is(6, lagGauge, "consumergroup", "beside"), testbed.Is(0, "lagwatch_up", "kafka_cluster", "down"))
	s.Write("beside", 0, 1)
	l.Await(testbed.Is(7, lagGauge, "consumergroup", "beside"))
}

func TestTeamsFilesAndAMuteThatEndsByItself(t *testing.T) {
	addr, teams := kafka.Get(t).Addr(), t.TempDir()
	stageLag(t, addr, "teams", 6)
	write := func(name, content string) { must(t, os.WriteFile(filepath.Join(teams, name), []byte(content), 0o600)) }
	pages := func(team string) testbed.Want {
		return testbed.Is(6, "kafka_consumergroup_alert", "consumergroup", "teams", "level", "page", "team", team)
	}
	write("billing.yml", "overrides: [{match: {group: teams}, lag: {warn: 1, page: 2}, labels: {team: billing}}]")
	l := testbed.Serve(t, "--kafka.server="+addr, "--config.file="+teams, "--group.filter=^teams$", "--alert.for=0s")
	l.Await(pages("billing"))

	until := time.Now().Add(4 * time.Second)
	write("billing.yml", "overrides: [")
	write("a-maintenance.yml", "overrides: [{max_level: off, until: "+until.Format(time.RFC3339Nano)+"}]")
	l.Signal(syscall.SIGHUP)
	l.AwaitLog("billing.yml")
	l.Await(testbed.Is(0, reloaded), testbed.Is(6, lagGauge), testbed.Absent("kafka_consumergroup_alert"))
	if l.Await(pages("billing")); time.Now().Before(until) {
		t.Error("the page came back before the mute had ended")
	}
}
