package rules

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"

	"github.com/lagwatch/lagwatch/alerts"
)

type alertRule struct {
	Alert, Expr         string
	For                 model.Duration
	KeepFiringFor       model.Duration `yaml:"keep_firing_for"`
	Labels, Annotations map[string]string
}

var (
	selectedSignal = regexp.MustCompile(`signal="(\w+)"`)
	levels         = map[string]alerts.Level{"critical": alerts.Page, "warning": alerts.Warn}
)

// signal is empty for a shared incident, and for an alert about lagwatch itself.
func (r alertRule) signal() alerts.Signal {
	if found := selectedSignal.FindStringSubmatch(r.Expr); found != nil {
		return alerts.Signal(found[1])
	}
	return ""
}

// Users load rules/*.yml, and Prometheus exits if that matches anything but rules.
func TestPromtoolAcceptsEveryFileAsRules(t *testing.T) {
	files, _ := filepath.Glob("*.yml")
	run(t, "promtool", append([]string{"check", "rules", "--lint-fatal"}, files...)...)
}

func TestAlertsAreUpToDate(t *testing.T) {
	generated, err := exec.CommandContext(t.Context(), "go", "run", "./generate").Output()
	if err != nil || string(generated) != read(t, "alerts.yml") {
		t.Errorf("alerts.yml is stale: run `go generate ./rules` (%v)", err)
	}
}

func TestEachSignalHasARuleThatAddsNoWait(t *testing.T) {
	covered := map[alerts.Signal]bool{alerts.BrokerFault: true} // KafkaIncident speaks for it
	for _, rule := range alertRules(t) {
		covered[rule.signal()] = true
		if strings.HasPrefix(rule.Alert, "Kafka") && (rule.For != 0 || rule.KeepFiringFor != 0) {
			t.Errorf("%s has a waiting time of its own", rule.Alert)
		}
	}
	for _, signal := range constants(t, "../alerts/finding.go", "Signal") {
		if !covered[alerts.Signal(signal)] {
			t.Errorf("no rule selects the signal %s", signal)
		}
	}
}

func TestEachGroupFitsMimirsDefaultLimit(t *testing.T) {
	const maxRulesPerRuleGroup = 20
	for _, file := range []string{"alerts.yml", "recording.yml"} {
		for _, group := range ruleFile(t, file) {
			if len(group.Rules) > maxRulesPerRuleGroup {
				t.Errorf("%s has %d rules", group.Name, len(group.Rules))
			}
		}
	}
}

func TestNoAlertOfAGroupRunsAQuery(t *testing.T) {
	query := regexp.MustCompile(`\bquery\b`)
	for _, rule := range alertRules(t) {
		for name, template := range rule.Annotations {
			if rule.signal() != "" && query.MatchString(template) {
				t.Errorf("%s runs a query for each alert's %s", rule.Alert, name)
			}
		}
	}
}

func TestPromtoolCases(t *testing.T) {
	for _, file := range caseFiles(t) {
		t.Run(filepath.Base(file), func(t *testing.T) { run(t, "promtool", "test", "rules", file) })
	}
}

func TestAlertmanagerRoutesBySeverityAndTeam(t *testing.T) {
	const plain, teams = "examples/alertmanager.yml", "examples/alertmanager-teams.yml"
	run(t, "amtool", "check-config", plain, teams)
	for _, c := range []struct{ file, labels, receiver string }{
		{plain, "severity=critical", "page"},
		{plain, "severity=warning", "warning"},
		{teams, "severity=critical team=payments", "payments-page"},
		{teams, "severity=warning team=search", "search-warning"},
		{teams, "severity=critical team=unlisted", "page"},
		{teams, "severity=critical", "page"},
		{teams, "severity=warning", "warning"},
	} {
		run(t, "amtool", append([]string{"config", "routes", "test", "--config.file=" + c.file, "--verify.receivers=" + c.receiver}, strings.Fields(c.labels)...)...)
	}
	for _, rule := range alertRules(t) {
		if levels[rule.Labels["severity"]] == alerts.OK {
			t.Errorf("%s has the severity %q", rule.Alert, rule.Labels["severity"])
		}
	}
}

func TestEachAlertHasAFiringAndAQuietCase(t *testing.T) {
	fires, quiet := map[[2]string]bool{}, map[string]bool{}
	for _, file := range caseFiles(t) {
		var cases struct {
			Tests []struct {
				Checks []struct {
					Alertname string
					Want      []struct {
						Labels map[string]string `yaml:"exp_labels"`
					} `yaml:"exp_alerts"`
				} `yaml:"alert_rule_test"`
			}
		}
		decode(t, file, &cases)
		for _, test := range cases.Tests {
			for _, check := range test.Checks {
				quiet[check.Alertname] = quiet[check.Alertname] || len(check.Want) == 0
				for _, alert := range check.Want {
					fires[[2]string{check.Alertname, alert.Labels["severity"]}] = true
				}
			}
		}
	}
	for _, rule := range alertRules(t) {
		if severity := rule.Labels["severity"]; !fires[[2]string{rule.Alert, severity}] {
			t.Errorf("no case fires %s as %s", rule.Alert, severity)
		}
		if !quiet[rule.Alert] {
			t.Errorf("no case keeps %s quiet", rule.Alert)
		}
	}
}

func TestEachAlertLinksToItsRunbookSection(t *testing.T) {
	runbook := read(t, "../docs/runbook.md")
	for _, rule := range alertRules(t) {
		// lagwatch serves the runbook, so the alert that it is down has the first step in its description.
		got, want := rule.Annotations["runbook_url"], "/runbook#"+strings.ToLower(rule.Alert)
		if !strings.HasSuffix(strings.TrimSuffix(got, "{{ end }}"), want) && rule.Alert != "LagwatchDown" {
			t.Errorf("%s links to %q, want %q", rule.Alert, got, want)
		}
		if !strings.Contains(runbook, "\n## "+rule.Alert+"\n") {
			t.Errorf("the runbook has no section %s", rule.Alert)
		}
	}
}

func TestEachCauseHasARunbookSection(t *testing.T) {
	runbook := read(t, "../docs/runbook.md")
	for _, cause := range constants(t, "../alerts/diagnosis.go", "Cause") {
		if !strings.Contains(runbook, "\n### "+cause+"\n") {
			t.Errorf("the runbook has no section %s", cause)
		}
	}
}

func TestAlertsNeedNoOtherFileAndNoJobName(t *testing.T) {
	text := read(t, "alerts.yml")
	for _, name := range regexp.MustCompile(`\w+:\w+:\w+|job\s*[=!]~?\s*"`).FindAllString(text, -1) {
		if !strings.Contains(text, "record: "+name+"\n") {
			t.Errorf("the alerts depend on %s", name)
		}
	}
}

type ruleGroup struct {
	Name  string
	Rules []alertRule
}

func ruleFile(t *testing.T, path string) []ruleGroup {
	t.Helper()
	var file struct{ Groups []ruleGroup }
	decode(t, path, &file)
	if len(file.Groups) == 0 {
		t.Fatalf("%s has no rules", path)
	}
	return file.Groups
}

func alertRules(t *testing.T) (rules []alertRule) {
	t.Helper()
	for _, group := range ruleFile(t, "alerts.yml") {
		rules = append(rules, group.Rules...)
	}
	return slices.DeleteFunc(rules, func(r alertRule) bool { return r.Alert == "" })
}

// constants returns the values of a Go file's string constants of one type.
func constants(t *testing.T, path, typeName string) (values []string) {
	t.Helper()
	for _, found := range regexp.MustCompile(typeName+` = "(\w+)"`).FindAllStringSubmatch(read(t, path), -1) {
		values = append(values, found[1])
	}
	if len(values) == 0 {
		t.Fatalf("%s has no constants of type %s", path, typeName)
	}
	return values
}

func caseFiles(t *testing.T) []string {
	t.Helper()
	files, err := filepath.Glob("tests/*.yml")
	if len(files) == 0 {
		t.Fatal("no promtool cases:", err)
	}
	return files
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func decode(t *testing.T, path string, into any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(read(t, path)), into); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	if testing.Short() {
		t.Skipf("runs %s; left out by -short", program)
	}
	out, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	if err != nil {
		t.Errorf("%s %s: %v\n%s", program, strings.Join(args, " "), err, out)
	}
	return string(out)
}
