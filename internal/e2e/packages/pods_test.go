package packages_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/common/model"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

// startPod does the kubelet's part for one pod of a workload: it mounts the manifest's volumes under
// a temporary root, starts the real binary and waits for the probes.
func (m manifest) startPod(t *testing.T, workload object) exporter {
	t.Helper()
	pod, root := workload.Spec.Template.Spec, t.TempDir()
	c := pod.Containers[0]
	fill := strings.NewReplacer("/etc/lagwatch/", root+"/etc/lagwatch/", "/var/lib/", root+"/var/lib/").Replace

	volumes := map[string]map[string]string{}
	for _, claim := range workload.Spec.Claims {
		volumes[claim.Metadata.Name] = nil
	}
	for _, volume := range pod.Volumes {
		if volume.EmptyDir != nil {
			volumes[volume.Name] = nil
			continue
		}
		i := slices.IndexFunc(m, func(o object) bool { return o.Kind == "Secret" && o.Metadata.Name == volume.Secret.Name })
		if i < 0 {
			t.Fatalf("there is no Secret %s", volume.Secret.Name)
		}
		volumes[volume.Name] = m[i].Data
	}
	for _, mount := range c.Mounts {
		if _, exists := volumes[mount.Name]; !exists {
			t.Fatalf("there is no volume %s", mount.Name)
		}
		must(t, os.MkdirAll(filepath.Join(root, mount.Path), 0o700))
		for name, encoded := range volumes[mount.Name] {
			content, err := base64.StdEncoding.DecodeString(encoded)
			must(t, err)
			write(t, filepath.Join(root, mount.Path, name), fill(string(content)))
		}
	}

	if !slices.Contains(c.Args, fmt.Sprint("--web.listen-address=:", c.Ports[0]["containerPort"])) {
		t.Errorf("%q do not listen on %v", c.Args, c.Ports)
	}
	var args []string
	for _, arg := range c.Args {
		args = append(args, fill(arg))
	}
	e := start(t, testbed.Binary(t), args...)
	e.await(t, testbed.Is(1, "lagwatch_up"), stateSaved)
	for _, p := range []probe{c.Liveness, c.Readiness} {
		response, err := http.Get(e.url + p.HTTP.Path)
		must(t, err)
		must(t, response.Body.Close())
		if response.StatusCode != http.StatusOK || p.HTTP.Port != c.Ports[0]["name"] {
			t.Errorf("the probe %+v gets %s", *p.HTTP, response.Status)
		}
	}
	return e
}

func TestChartLogsInWithASecretFromValues(t *testing.T) {
	t.Parallel()
	stageLag(t, "values", "values")
	m := render(t, chart, fmt.Sprintf(`
servers: [%s]
port: 9404
secrets: {password: %s}
args: [--sasl.enabled, --sasl.mechanism=plain, --sasl.username=lagwatch, --sasl.password-file=/etc/lagwatch/secrets/password]
config:
  overrides:
    - match: {group: values}
      lag: {warn: 20000000, page: off}
`, kafka.Get(t).ListenerAddr("LOGIN"), password))
	set := m.only(t, 1, "StatefulSet")[0]
	if strings.Contains(fmt.Sprint(set), password) {
		t.Errorf("the password is in the StatefulSet: %v", set)
	}
	m.startPod(t, set).await(t, testbed.Is(6, lagGauge, "consumergroup", "values"),
		testbed.Is(20000000, "kafka_consumergroup_lag_threshold", "consumergroup", "values"))
}

func TestChartLogsInWithAnExistingSecret(t *testing.T) {
	t.Parallel()
	stageLag(t, "existing", "existing")
	m := render(t, chart, fmt.Sprintf(`
existingSecrets: [kafka-user]
config: |
  clusters:
    - name: prod
      servers: [%s]
      sasl: {mechanism: plain, username: lagwatch, password_file: /etc/lagwatch/existing-secrets/kafka-user/password}
`, kafka.Get(t).ListenerAddr("LOGIN")))
	m = append(m, object{Kind: "Secret", Metadata: metadata{Name: "kafka-user"},
		Data: map[string]string{"password": base64.StdEncoding.EncodeToString([]byte(password))}})
	m.startPod(t, m.only(t, 1, "StatefulSet")[0]).await(t, testbed.Is(6, lagGauge, "consumergroup", "existing", "kafka_cluster", "prod"))
}

func TestChartGivesEachPodAClaimForItsState(t *testing.T) {
	t.Parallel()
	for _, shards := range []int{1, 2} {
		m := render(t, chart, fmt.Sprintf("state: {storageClassName: fast}\nreplicas: 3\nshards: %d\nservers: [%s]", shards, kafka.Get(t).Addr()))
		m.only(t, 0, "Deployment")
		set := m.only(t, shards, "StatefulSet")[shards-1]
		pod, claims := set.Spec.Template.Spec, set.Spec.Claims
		if set.Spec.Replicas != 3 || len(claims) != 1 || claims[0].Spec["storageClassName"] != "fast" || pod.SecurityContext["fsGroup"] == nil {
			t.Fatalf("with %d shards: %+v", shards, set.Spec)
		}
		for _, volume := range pod.Volumes {
			if volume.Name == claims[0].Metadata.Name {
				t.Errorf("the volume %s is also in the pod's spec", volume.Name)
			}
		}
		m.startPod(t, set)
	}
}

func TestChartMountsExtraVolumesBesideItsOwn(t *testing.T) {
	t.Parallel()
	m := render(t, chart, fmt.Sprintf(`
servers: [%s]
state: {persistent: false}
extraVolumes: [{name: spark, emptyDir: {}}]
extraVolumeMounts: [{name: spark, mountPath: /var/lib/spark, readOnly: true}]
args: [--spark.checkpoints=/var/lib/spark]
`, kafka.Get(t).Addr()))
	pod := m.startPod(t, m.only(t, 1, "Deployment")[0])
	testbed.Eventually(t, func() error {
		if !strings.Contains(pod.Log(), "/var/lib/spark: it holds no checkpoint directory") {
			return errors.New("lagwatch has not listed the mounted folder")
		}
		return nil
	})
}

func TestChartShardsCoverEachGroupOnce(t *testing.T) {
	t.Parallel()
	groups := strings.Fields("a b c d e f")
	stageLag(t, "sharded", groups...)
	m := render(t, chart, "shards: 3\nreplicas: 2\nserviceMonitor: {enabled: true}\nservers: ["+kafka.Get(t).Addr()+"]")
	m.only(t, 0, "Deployment")
	sets := m.only(t, 3, "StatefulSet")
	for i, set := range sets {
		if !set.selects(set.Spec.Template.Metadata.Labels) || set.selects(sets[(i+1)%len(sets)].Spec.Template.Metadata.Labels) {
			t.Errorf("%s does not select just its own pods", set.Metadata.Name)
		}
		m.wantScraped(t, set)
	}

	var shards []exporter
	for index, set := range sets {
		shard := m.startPod(t, set)
		wantNoTargetLabels(t, shard.await(t, testbed.Is(1, "lagwatch_shard_info", "shard", strconv.Itoa(index), "shards", "3")))
		shards = append(shards, shard)
	}
	var once []testbed.Want
	for _, group := range groups {
		once = append(once, testbed.Is(6, lagGauge, "consumergroup", group))
	}
	testbed.Eventually(t, func() error {
		together := testbed.Metrics{}
		for _, shard := range shards {
			together[lagGauge] = append(together[lagGauge], shard.await(t)[lagGauge]...)
		}
		return together.Check(once...)
	})
}

// wantScraped follows the chain from the ServiceMonitor to a workload's port.
func (m manifest) wantScraped(t *testing.T, workload object) {
	t.Helper()
	monitor, service, pod := m.only(t, 1, "ServiceMonitor")[0], m.only(t, 1, "Service")[0], workload.Spec.Template
	port := service.Spec.Ports[0]
	if !monitor.selects(service.Metadata.Labels) || monitor.Spec.Endpoints[0]["port"] != port["name"] {
		t.Errorf("the ServiceMonitor misses the Service: %+v", monitor.Spec)
	}
	if !service.selects(pod.Metadata.Labels) || port["targetPort"] != pod.Spec.Containers[0].Ports[0]["name"] {
		t.Errorf("the Service misses the pods of %s: %+v", workload.Metadata.Name, service.Spec)
	}
	if len(monitor.Spec.Rest) > 0 {
		t.Errorf("the ServiceMonitor may add labels that keep the rules from merging pods: %v", monitor.Spec.Rest)
	}
}

// wantNoTargetLabels looks for the labels that the Prometheus Operator gives a target, since Prometheus would rename lagwatch's.
func wantNoTargetLabels(t *testing.T, scrape testbed.Metrics) {
	t.Helper()
	for name, samples := range scrape {
		for _, label := range []model.LabelName{"job", "instance", "namespace", "service", "endpoint", "pod", "container"} {
			if _, clash := samples[0].Metric[label]; clash {
				t.Errorf("%s has the label %s", name, label)
			}
		}
	}
}
