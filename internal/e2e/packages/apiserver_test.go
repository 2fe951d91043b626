package packages_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

const kubernetesVersion = "1.34"

const kubeconfig = `apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: "https://%s", insecure-skip-tls-verify: true}}]
users: [{name: test, user: {token: %s}}]
`

// kubernetes is a real API server and its controllers, with no nodes. Pods are created, and never run.
type kubernetes struct{ bin, config string }

func startKubernetes(t *testing.T) kubernetes {
	testbed.SkipUnlessHeavy(t)
	installed := testbed.Install(t, "kubernetes-"+kubernetesVersion, "bin/kube-apiserver", func(dir string) [][]string {
		return [][]string{{"micromamba", "create", "--yes", "--quiet", "--prefix", dir, "--channel", "conda-forge",
			"kubernetes-server=" + kubernetesVersion, "kubernetes-client=" + kubernetesVersion, "etcd"}}
	})
	dir, addr, token := t.TempDir(), testbed.FreeAddr(), rand.Text()
	k := kubernetes{bin: filepath.Join(installed, "bin"), config: filepath.Join(dir, "kubeconfig")}
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	write(t, filepath.Join(dir, "key"), string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	write(t, filepath.Join(dir, "tokens"), token+",admin,admin,system:masters\n")
	write(t, k.config, fmt.Sprintf(kubeconfig, addr, token))

	launch := func(program string, args ...string) {
		p, err := testbed.Launch(command(dir, filepath.Join(k.bin, program), args...))
		must(t, err)
		t.Cleanup(func() {
			if p.Kill(); t.Failed() {
				t.Logf("%s\n%s", program, p.Tail())
			}
		})
	}
	etcd, peer := "http://"+testbed.FreeAddr(), "http://"+testbed.FreeAddr()
	launch("etcd", "--unsafe-no-fsync", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	host, port, _ := net.SplitHostPort(addr)
	launch("kube-apiserver", "--etcd-servers="+etcd, "--bind-address="+host, "--advertise-address="+host, "--secure-port="+port,
		"--endpoint-reconciler-type=none", "--cert-dir=.", "--token-auth-file=tokens",
		"--service-account-issuer=https://"+addr, "--service-account-key-file=key", "--service-account-signing-key-file=key")
	testbed.Eventually(t, k.command("get", "--raw=/readyz").run)
	launch("kube-controller-manager", "--kubeconfig="+k.config, "--secure-port=0", "--leader-elect=false",
		"--controllers=deployment,replicaset,statefulset,serviceaccount,garbagecollector")
	return k
}

// line is a program with its arguments.
type line []string

func (l line) run() error {
	if out, err := command(".", l[0], l[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%q: %w\n%s", l, err, out)
	}
	return nil
}

func (k kubernetes) command(args ...string) line {
	return append(line{filepath.Join(k.bin, "kubectl"), "--kubeconfig=" + k.config, "--cache-dir=" + filepath.Dir(k.config)}, args...)
}

// namespace holds one release, and admits only pods that meet the restricted Pod Security level.
type namespace struct {
	t       *testing.T
	cluster kubernetes
	name    string
}

func (k kubernetes) namespace(t *testing.T) namespace {
	n := namespace{t, k, strings.ToLower(rand.Text())}
	n.kubectl("create", "namespace", n.name)
	n.kubectl("label", "namespace", n.name, "pod-security.kubernetes.io/enforce=restricted")
	return n
}

func (n namespace) kubectl(args ...string) string {
	n.t.Helper()
	l := n.cluster.command(append(args, "--namespace="+n.name)...)
	return run(n.t, ".", l[0], l[1:]...)
}

// deploy installs or upgrades the release.
func (n namespace) deploy(chart, values string, flags ...string) {
	n.t.Helper()
	run(n.t, ".", "helm", slices.Concat(
		[]string{"upgrade", "--install", "lagwatch", chart, "--kubeconfig=" + n.cluster.config, "--namespace=" + n.name},
		valuesFlags(n.t, someServer+values), flags)...)
}

type livePod struct {
	Metadata struct {
		Name   string
		Labels labels
	}
	Spec struct {
		Containers []struct{ Image string }
		Volumes    []struct {
			PersistentVolumeClaim struct{ ClaimName string }
		}
	}
	Status struct{ Phase string }
}

func (p livePod) image() string { return p.Spec.Containers[0].Image }

func (p livePod) ready() bool { return p.Status.Phase == "Running" }

// claim is empty for a pod that has none.
func (p livePod) claim() (name string) {
	for _, volume := range p.Spec.Volumes {
		name += volume.PersistentVolumeClaim.ClaimName
	}
	return name
}

func (n namespace) pods() []livePod {
	var list struct{ Items []livePod }
	must(n.t, json.Unmarshal([]byte(n.kubectl("get", "pods", "--output=json")), &list))
	return list.Items
}

// markReady does the kubelet's part. It fails for a pod that has just been deleted.
func (n namespace) markReady(p livePod) error {
	return n.cluster.command("patch", "pod", p.Metadata.Name, "--namespace="+n.name, "--subresource=status",
		`--patch={"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}`).run()
}
