package state_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

// Event Hubs lists only the groups that run.
func TestPageOfAnUnlistedGroupSurvivesARestart(t *testing.T) {
	t.Parallel()
	fake, addr := testbed.StartFake(t)
	s := newStall(t, addr, "unlisted")
	s.Write(s.name, 0, 10)
	s.Commit(s.name, s.name, 0, 4)
	serve := func() *testbed.Lagwatch {
		return s.serveWithoutFile("--state.file="+s.file, "--alert.for=0s", "--alert.lag.warn=5", "--alert.lag.page=5")
	}
	pages := []testbed.Want{testbed.Is(6, "kafka_consumergroup_alert", "level", "page"), testbed.Is(6, "kafka_consumergroup_lag_sum")}
	before := serve()
	before.Await(pages...)
	before.Stop()

	fake.ControlKey(kmsg.ListGroups.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		return request.ResponseKind(), nil, true
	})
	s.serveWithoutFile().Await(testbed.Is(1, "lagwatch_up"), testbed.Absent("kafka_consumergroup_lag_sum"))
	serve().Await(pages...)
}
