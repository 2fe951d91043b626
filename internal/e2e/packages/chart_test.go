package packages_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
)

const someServer = "servers: [127.0.0.1:9092]\n"

func TestChartCarriesRulesAndDashboards(t *testing.T) {
	t.Parallel()
	const values = someServer + "prometheusRule: {enabled: true, labels: {release: monitoring}}\ndashboards: {enabled: true}"
	wantSources(t, render(t, chart, values))

	packaged := t.TempDir()
	run(t, ".", "helm", "package", chart, "--destination", packaged)
	wantSources(t, render(t, glob(t, packaged, "*.tgz")[0], values))
}

func wantSources(t *testing.T, m manifest) {
	t.Helper()
	for _, rule := range m.only(t, 2, "PrometheusRule") {
		var source struct{ Groups any }
		file := strings.TrimPrefix(rule.Metadata.Name, "prod-lagwatch-") + ".yml"
		must(t, yaml.Unmarshal([]byte(read(t, checkout, "rules", file)), &source))
		if diff := cmp.Diff(source.Groups, rule.Spec.Groups); diff != "" || rule.Metadata.Labels["release"] != "monitoring" {
			t.Errorf("%s has labels %v and differs by:\n%s", file, rule.Metadata.Labels, diff)
		}
	}
	dashboards := glob(t, checkout, "dashboards/*.json")
	rendered := map[string]string{}
	for _, configMap := range m.only(t, len(dashboards), "ConfigMap") {
		for name, content := range configMap.Data {
			if configMap.Metadata.Labels["grafana_dashboard"] == "1" {
				rendered[name] = content
			}
		}
	}
	for _, source := range dashboards {
		if rendered["lagwatch-"+filepath.Base(source)] != read(t, source) {
			t.Errorf("Grafana's sidecar would not find %s unchanged", source)
		}
	}
}

func TestChartLocksThePodDown(t *testing.T) {
	t.Parallel()
	m := render(t, chart, someServer+"podSpec: {securityContext: {fsGroup: 7}}")
	pod := m.only(t, 1, "StatefulSet")[0].Spec.Template.Spec
	if pod.SecurityContext["runAsNonRoot"] != true || pod.SecurityContext["fsGroup"] != 7 {
		t.Errorf("the pod's security context is %v", pod.SecurityContext)
	}
	if c := pod.Containers[0].SecurityContext; c["readOnlyRootFilesystem"] != true || c["allowPrivilegeEscalation"] != false {
		t.Errorf("the container's security context is %v", c)
	}
	// Neither of these exists in a cluster that lacks the Prometheus Operator.
	m.only(t, 0, "ServiceMonitor")
	m.only(t, 0, "PrometheusRule")
}

func TestChartProbesASecuredPortByTCP(t *testing.T) {
	t.Parallel()
	m := render(t, chart, someServer+"args: [--web.config.file=/etc/lagwatch/secrets/web.yml]")
	c := m.only(t, 1, "StatefulSet")[0].Spec.Template.Spec.Containers[0]
	for _, p := range []probe{c.Liveness, c.Readiness} {
		if p.HTTP != nil || p.TCP == nil {
			t.Errorf("a probe would need a password: %+v", p)
		}
	}
}

func TestChartRestartsPodsForANewConfig(t *testing.T) {
	t.Parallel()
	annotations := func(config string) labels {
		return render(t, chart, someServer+config).only(t, 1, "StatefulSet")[0].Spec.Template.Metadata.Annotations
	}
	if cmp.Equal(annotations(""), annotations("config: {expected_groups: [billing]}")) {
		t.Error("the pods are the same")
	}
}

func TestChartAddsTheStatusURLToTheUsersRelabelings(t *testing.T) {
	t.Parallel()
	m := render(t, chart, someServer+`
serviceMonitor:
  enabled: true
  statusURL: https://lag.example.com/
  endpoint: {relabelings: [{action: labeldrop, regex: container}]}`)
	want := []any{
		map[string]any{"action": "labeldrop", "regex": "container"},
		map[string]any{"action": "replace", "targetLabel": "lagwatch_url", "replacement": "https://lag.example.com"},
	}
	if diff := cmp.Diff(want, m.only(t, 1, "ServiceMonitor")[0].Spec.Endpoints[0]["relabelings"]); diff != "" {
		t.Error(diff)
	}
}

func TestChartRefuses(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ values, flag, want string }{
		{values: "", want: "nothing to watch"},
		{values: someServer, flag: "--set=image=", want: "set image"},
		{values: someServer + "args: [--sasl.password=" + password + "]", want: "--sasl.password-file"},
		{values: someServer + "args: [--sasl.password, " + password + "]", want: "--sasl.password-file"},
		{values: someServer + "args: [--shard=0/2]", want: "set shards"},
		{values: someServer + "args: [--state.file=/state]", want: "set state"},
		{values: someServer + "shards: 0", want: "shards"},
		{values: someServer + "extraVolumeMounts: [{name: spark}]", want: "mountPath"},
		{values: someServer + "servicemonitor: {enabled: true}", want: "servicemonitor"},
	} {
		args := append([]string{"template", chart}, valuesFlags(t, c.values)...)
		out, err := command(".", "helm", append(args, strings.Fields(c.flag)...)...).CombinedOutput()
		if err == nil || !strings.Contains(string(out), c.want) || strings.Contains(string(out), password) {
			t.Errorf("%q %s: want an error with %q and no password, got %v:\n%s", c.values, c.flag, c.want, err, out)
		}
	}
}
