package paging

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lagwatch/lagwatch/internal/dev/stack"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

const teamsConfig = `
overrides:
  - match: {group: 'search-.*'}
    runbook_url: https://wiki.example.com/search
  - match: {group: '(payments|search|unlisted)-.*'}
    labels: {team: $1}
`

func TestAPageReachesItsTeamWithTheCauseAndNextStep(t *testing.T) {
	t.Parallel()
	addr := kafka.Get(t).Addr()
	s := testbed.NewStage(t, addr)
	s.CreateTopic("teams", 1)
	s.Write("teams", 0, 10)
	receivers := map[string]string{"payments-api": "payments-page", "search-indexer": "search-page", "unlisted-app": "page"}
	members := map[string]*testbed.Member{}
	for group := range receivers {
		s.Commit(group, "teams", 0, 5)
		members[group] = s.Join(testbed.MemberOptions{Group: group, Topics: []string{"teams"}})
		s.AwaitConsumed(members[group], 5)
	}
	var replicas []string
	for range 2 {
		l := testbed.Serve(t, "--kafka.server="+addr, "--topic.filter=^teams$", "--config.file="+writeConfig(t, teamsConfig),
			"--collect.granularity=auto", "--alert.checkpoint.warn=off", "--alert.checkpoint.page=5s", "--alert.for=2s")
		l.Await(testbed.Is(1, "kafka_consumergroup_members", "consumergroup", "payments-api"))
		replicas = append(replicas, l.Addr)
	}
	p := startPagerWith(t, stack.Options{Targets: replicas, Routes: "alertmanager-teams.yml"})

	const firing = " firing KafkaConsumerCheckpointOverdue"
	pages := map[string]stack.Notification{}
	for group, receiver := range receivers {
		pages[group] = p.await(receiver+firing, "consumergroup", group)
	}
	page := pages["payments-api"]
	wantAnnotations(t, page, map[string]string{"summary": "on teams: work on partition 0", "runbook_url": "/runbook#kafkaconsumercheckpointoverdue"})
	wantAnnotations(t, page, map[string]string{"summary": "Cause: not_committing.", "description": nextStep(t, replicas[0], "payments-api")})
	wantPage(t, page.Annotations["runbook_url"], `id="kafkaconsumercheckpointoverdue"`)
	wantAnnotations(t, pages["search-indexer"], map[string]string{"runbook_url": "https://wiki.example.com/search"})

	// A new cause changes the text of the alert, and not which alert it is.
	members["payments-api"].Close()
	testbed.Eventually(t, func() error {
		var active struct{ Alerts []stack.Notification }
		if err := p.API(t.Context(), "alerts", nil, &active); err != nil {
			return err
		}
		for _, alert := range active.Alerts {
			if maps.Equal(alert.Labels, page.Labels) && strings.Contains(alert.Annotations["summary"], "Cause: stopped.") {
				return nil
			}
		}
		return fmt.Errorf("the page does not say that the group has stopped: %v", active.Alerts)
	})
	awaitValue(t, p.Stack, 1, `count(count_over_time(ALERTS{consumergroup="payments-api", severity="critical", alertstate="firing"}[10m]))`)
	for group, receiver := range receivers {
		if diff := cmp.Diff([]string{receiver + firing}, p.events("consumergroup", group)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", group, diff)
		}
	}
}

// nextStep returns what lagwatch's JSON advises for a group.
func nextStep(t *testing.T, addr, group string) string {
	t.Helper()
	_, rest, found := strings.Cut(get(t, "http://"+addr+"/api/v1/groups?group="+group), `"next_step":`)
	if !found {
		t.Fatalf("the JSON has no next step for %s", group)
	}
	var step string
	if _, err := fmt.Sscanf(rest, "%q", &step); err != nil {
		t.Fatal(err)
	}
	return step
}
