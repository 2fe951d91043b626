package packages_test

import (
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

const chart = checkout + "/deploy/helm/lagwatch"

type labels = map[string]string

type metadata struct {
	Name                string
	Labels, Annotations labels
}

// object has the fields that the tests read, from any kind of Kubernetes object.
type object struct {
	Kind     string
	Metadata metadata
	Data     map[string]string
	Spec     struct {
		Replicas  int
		Selector  map[string]any
		Groups    any
		Endpoints []map[string]any
		Ports     []map[string]any
		Template  struct {
			Metadata metadata
			Spec     podSpec
		}
		Claims []struct {
			Metadata metadata
			Spec     map[string]any
		} `yaml:"volumeClaimTemplates"`
		Rest map[string]any `yaml:",inline"`
	}
}

type podSpec struct {
	SecurityContext map[string]any `yaml:"securityContext"`
	Containers      []container
	Volumes         []struct {
		Name     string
		EmptyDir *struct{} `yaml:"emptyDir"`
		Secret   struct {
			Name string `yaml:"secretName"`
		}
	}
}

type container struct {
	Args            []string
	Ports           []map[string]any
	Liveness        probe          `yaml:"livenessProbe"`
	Readiness       probe          `yaml:"readinessProbe"`
	SecurityContext map[string]any `yaml:"securityContext"`
	Mounts          []struct {
		Name string
		Path string `yaml:"mountPath"`
	} `yaml:"volumeMounts"`
}

type probe struct {
	HTTP *struct{ Path, Port string } `yaml:"httpGet"`
	TCP  *struct{ Port string }       `yaml:"tcpSocket"`
}

type manifest []object

// valuesFlags returns helm's flags for these values, and an image.
func valuesFlags(t *testing.T, values string) []string {
	testbed.SkipIfShort(t)
	file := filepath.Join(t.TempDir(), "values.yaml")
	write(t, file, values)
	return []string{"--set=image=registry.example.com/lagwatch:1", "--values=" + file}
}

// render lints and renders a chart, given as a folder or a package.
func render(t *testing.T, chart, values string) (m manifest) {
	t.Helper()
	flags := valuesFlags(t, values)
	run(t, ".", "helm", append([]string{"lint", "--strict", chart}, flags...)...)
	decoder := yaml.NewDecoder(strings.NewReader(run(t, ".", "helm", append([]string{"template", "prod", chart}, flags...)...)))
	for {
		var o object
		err := decoder.Decode(&o)
		if errors.Is(err, io.EOF) {
			return m
		}
		must(t, err)
		m = append(m, o)
	}
}

// only returns the objects of a kind, of which there must be n.
func (m manifest) only(t *testing.T, n int, kind string) (found manifest) {
	t.Helper()
	for _, o := range m {
		if o.Kind == kind {
			found = append(found, o)
		}
	}
	if len(found) != n {
		t.Fatalf("got %d of %s, want %d", len(found), kind, n)
	}
	return found
}

// selects reports whether the object's selector, in either of its two forms, matches.
func (o object) selects(l labels) bool {
	selector, nested := o.Spec.Selector["matchLabels"].(map[string]any)
	if !nested {
		selector = o.Spec.Selector
	}
	for name, value := range selector {
		if l[name] != value {
			return false
		}
	}
	return len(selector) > 0
}
