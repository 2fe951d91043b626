package packages_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

// firstChart is a commit with the chart 0.1.0, which kept the state in an emptyDir by default.
const firstChart = "65b9208"

var shapes = []struct {
	name, values     string
	shards, replicas int
	claims           bool
	keptClaim        string // of the first chart
}{
	{name: "default", shards: 1, replicas: 1, claims: true},
	{name: "replicas", values: "replicas: 2\nsecrets: {a: b}\ndashboards: {enabled: true}", shards: 1, replicas: 2, claims: true},
	{name: "claims", values: "replicas: 2\nstate: {persistent: true}", shards: 1, replicas: 2, claims: true, keptClaim: "state-lagwatch-r0-0"},
	{name: "no claims", values: "replicas: 2\nstate: {persistent: false}", shards: 1, replicas: 2},
	{name: "shards", values: "replicas: 2\nshards: 2", shards: 2, replicas: 2, claims: true},
	{name: "shards with claims", values: "shards: 2\nstate: {persistent: true}", shards: 2, replicas: 1, claims: true},
	{name: "shards with no claims", values: "replicas: 2\nshards: 2\nstate: {persistent: false}", shards: 2, replicas: 2},
}

func TestChartOnKubernetes(t *testing.T) {
	cluster, old := startKubernetes(t), t.TempDir()
	run(t, checkout, "git", "archive", "--output="+filepath.Join(old, "old.tar"), firstChart, "deploy/helm", "rules", "dashboards")
	run(t, old, "tar", "-xf", "old.tar")
	old = filepath.Join(old, "deploy/helm/lagwatch")

	for _, shape := range shapes {
		pods := shape.shards * shape.replicas
		t.Run(shape.name+" rolls one replica at a time", func(t *testing.T) {
			n := cluster.namespace(t)
			n.deploy(chart, shape.values, "--set=image=first")
			wantClaims(t, n.rollOut("first", pods, 0), shape.claims)
			n.deploy(chart, shape.values, "--set=image=second")
			n.rollOut("second", pods, shape.replicas-1)
		})
		t.Run(shape.name+" upgrades the first chart", func(t *testing.T) {
			n := cluster.namespace(t)
			n.deploy(old, shape.values, "--set=image=first")
			before := n.rollOut("first", pods, 0)
			n.deploy(chart, shape.values, "--set=image=second")
			after := n.rollOut("second", pods, 0)
			wantClaims(t, after, shape.claims)
			kept := func(p livePod) bool { return p.claim() == shape.keptClaim }
			if shape.keptClaim != "" && (!slices.ContainsFunc(before, kept) || !slices.ContainsFunc(after, kept)) {
				t.Errorf("the claim %s is not kept: %v, then %v", shape.keptClaim, before, after)
			}
		})
	}

	t.Run("the first chart's values are reused and then claims are turned on", func(t *testing.T) {
		n := cluster.namespace(t)
		n.deploy(old, "shards: 2")
		n.deploy(chart, "", "--reuse-values", "--set=image=second")
		wantClaims(t, n.rollOut("second", 2, 0), false)
		n.deploy(chart, `
shards: 2
extraVolumes: [{name: spark, configMap: {name: spark}}]
extraVolumeMounts: [{name: spark, mountPath: /spark, readOnly: true}]`, "--set=image=third")
		wantClaims(t, n.rollOut("third", 2, 0), true)
	})

	t.Run("the namespace refuses a pod that may be root", func(t *testing.T) {
		n := cluster.namespace(t)
		n.deploy(chart, "podSpec: {securityContext: {runAsUser: 0}}")
		testbed.Eventually(t, func() error {
			if events := n.kubectl("get", "events"); !strings.Contains(events, "violates PodSecurity") {
				return fmt.Errorf("no refusal in:\n%s", events)
			}
			return nil
		})
	})
}

// rollOut makes the image's pods ready until there are so many, and no others. Meanwhile each
// shard must have at least leastReady replicas.
func (n namespace) rollOut(image string, count, leastReady int) (pods []livePod) {
	n.t.Helper()
	testbed.Eventually(n.t, func() (err error) {
		pods = n.pods()
		ready := map[string]int{}
		for _, p := range pods {
			shard := p.Metadata.Labels["lagwatch-shard"]
			ready[shard] += 0
			switch {
			case p.ready():
				ready[shard]++
			case p.image() == image:
				err = errors.Join(n.markReady(p), fmt.Errorf("%s was not ready", p.Metadata.Name))
			}
		}
		for shard, replicas := range ready {
			if replicas < leastReady {
				n.t.Fatalf("the shard %q has %d replicas ready: %v", shard, replicas, pods)
			}
		}
		if len(pods) != count || slices.ContainsFunc(pods, func(p livePod) bool { return p.image() != image }) {
			return fmt.Errorf("want %d pods of %s: %v", count, image, pods)
		}
		return err
	})
	return pods
}

func wantClaims(t *testing.T, pods []livePod, want bool) {
	t.Helper()
	for _, p := range pods {
		if (p.claim() != "") != want {
			t.Errorf("%s has the claim %q", p.Metadata.Name, p.claim())
		}
	}
}
