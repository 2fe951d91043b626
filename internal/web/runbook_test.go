package web

import (
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/judge"
	"github.com/lagwatch/lagwatch/alerts/signal"
	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/report/reporttest"
	"github.com/lagwatch/lagwatch/lag"
)

// constants returns the values of the package alerts' constants of a type, so that no new one is forgotten.
func constants(t *testing.T, file, typeName string) (values []string) {
	t.Helper()
	source, err := parser.ParseFile(token.NewFileSet(), "../../alerts/"+file, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(source) {
		if spec, ok := node.(*ast.ValueSpec); ok {
			if name, ok := spec.Type.(*ast.Ident); ok && name.Name == typeName {
				value, _ := strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value)
				values = append(values, value)
			}
		}
	}
	if len(values) == 0 {
		t.Fatalf("%s has no constant of type %s", file, typeName)
	}
	return values
}

func TestEachSignalAndCauseLinksToItsSectionOfTheRunbook(t *testing.T) {
	runbook := get(t, serving(), "/runbook", 200, `<h2 id="kafkaconsumerlag">`, `<h3 id="stuck_partition">`)
	wantLink := func(what string, topic collector.GroupTopic) {
		topic.Limits = new(signal.Limits)
		page := get(t, serving(&collector.Snapshot{Groups: []collector.Group{{Group: lag.Group{Name: "g"}, Topics: []collector.GroupTopic{topic}}}}), "/group?group=g", 200)
		link := regexp.MustCompile(`href="[^"]*runbook[^"#]*#([^"]*)"`).FindStringSubmatch(page)
		if link == nil || !strings.Contains(runbook, ` id="`+link[1]+`"`) {
			t.Errorf("%s links to %q, which is no section", what, link)
		}
	}
	for _, signal := range constants(t, "finding.go", "Signal") {
		wantLink(signal, collector.GroupTopic{Verdict: judge.Verdict{Findings: []alerts.Finding{{Signal: alerts.Signal(signal), Level: alerts.Warn}}}})
	}
	for _, cause := range constants(t, "diagnosis.go", "Cause") {
		wantLink(cause, collector.GroupTopic{Verdict: judge.Verdict{Findings: []alerts.Finding{{Level: alerts.Warn}}, Diagnosis: alerts.Diagnosis{Cause: alerts.Cause(cause), NextStep: "Look."}}})
	}
	wantLink("unmeasured partitions", collector.GroupTopic{Progress: lag.Progress{Unmeasured: 1}})
}

func TestRunbookLinksLeadSomewhere(t *testing.T) {
	_, runbook, _ := strings.Cut(get(t, serving(), "/runbook", 200), "<article")
	for _, link := range regexp.MustCompile(`href="([^"]*)"`).FindAllStringSubmatch(runbook, -1) {
		id, local := strings.CutPrefix(link[1], "#")
		if local && !strings.Contains(runbook, ` id="`+id+`"`) || !local && !strings.HasPrefix(link[1], "https://") {
			t.Errorf("the link to %s leads nowhere when the binary serves the runbook", link[1])
		}
	}
}

func TestAnOverridesRunbookIsLinkedOnlyIfItIsSafe(t *testing.T) {
	s := reporttest.Incidents()
	get(t, serving(s), "/group?group=enricher", 200, `href="https://wiki.example.com/enricher"`)
	s.Groups[0].Topics[0].Routing.RunbookURL = "javascript:alert(1)"
	if page := get(t, serving(s), "/", 200); strings.Contains(page, "javascript:") {
		t.Error("a script is linked")
	}
}
