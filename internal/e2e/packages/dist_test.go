package packages_test

import (
	"debug/elf"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

// installs holds what was made from a clone that has since been removed.
type installs struct {
	dist, gobin string
	revision    string
	server      string
}

func TestInstalls(t *testing.T) {
	testbed.SkipIfShort(t)
	t.Parallel()
	clone := freshClone(t)
	in := installs{dist: filepath.Join(t.TempDir(), "dist"), gobin: t.TempDir()}
	in.revision = strings.TrimSpace(run(t, clone, "git", "rev-parse", "HEAD"))

	// GOFLAGS may have turned -buildvcs off. -trimpath would compile every dependency again, which takes minutes.
	run(t, clone, "env", "GOBIN="+in.gobin, "CGO_ENABLED=0", "go", "install", "-buildvcs=auto", ".")
	config := filepath.Join(clone, ".goreleaser.yaml")
	write(t, config, regexp.MustCompile(`targets: .*`).ReplaceAllString(strings.Replace(read(t, config), "-trimpath, ", "", 1), "targets: ["+runtime.GOOS+"_"+runtime.GOARCH+"]"))
	run(t, clone, "make", "dist")
	must(t, os.Rename(filepath.Join(clone, "dist"), in.dist))
	must(t, os.RemoveAll(clone))

	in.server = kafka.Get(t).Addr()
	stageLag(t, "installed", "installed")
	t.Run("go install", in.goInstall)
	t.Run("archive", in.archive)
	if runtime.GOOS == "linux" { // no other build has a .deb
		t.Run("deb", in.deb)
	}
}

// freshClone returns a clone, with no tag and no remote, of all that could be committed now.
func freshClone(t *testing.T) string {
	origin, clone := t.TempDir(), t.TempDir()
	run(t, origin, "git", "init", "--bare")
	git := []string{"--git-dir=" + origin, "--work-tree=.", "-c", "user.name=test", "-c", "user.email=test@example.com"}
	run(t, checkout, "git", append(git, "add", "--all")...)
	run(t, checkout, "git", append(git, "commit", "--no-gpg-sign", "--message=test")...)
	run(t, clone, "git", "clone", origin, ".")
	run(t, clone, "git", "remote", "remove", "origin")
	return clone
}

var installedLag = testbed.Is(6, lagGauge, "consumergroup", "installed")

func (in installs) goInstall(t *testing.T) {
	binary := filepath.Join(in.gobin, "lagwatch")
	if got := run(t, in.gobin, binary, "--version"); !strings.Contains(got, "version 0.0.0-") || !strings.Contains(got, "revision: "+in.revision[:12]) {
		t.Errorf("--version lacks a pseudo-version or the revision %s:\n%s", in.revision, got)
	}
	start(t, binary, "--kafka.server="+in.server).await(t, installedLag)
}

func (in installs) archive(t *testing.T) {
	archive := glob(t, in.dist, "*.tar.gz")[0]
	name := strings.TrimSuffix(filepath.Base(archive), ".tar.gz")
	dir := t.TempDir()
	run(t, dir, "tar", "-xzf", archive)
	dir = filepath.Join(dir, name)
	wantShipped(t, dir, filepath.Join(dir, "LICENSE"))

	binary, version := filepath.Join(dir, "lagwatch"), strings.Split(name, "_")[1]
	if got := run(t, dir, binary, "--version"); !strings.Contains(got, "version "+version+" ") || !strings.Contains(got, in.revision) {
		t.Errorf("--version lacks %s or %s:\n%s", version, in.revision, got)
	}
	start(t, binary, "--kafka.server="+in.server).await(t, installedLag, testbed.Is(1, "lagwatch_build_info", "version", version))
}

func (in installs) deb(t *testing.T) {
	deb, root := glob(t, in.dist, "*.deb")[0], t.TempDir()
	run(t, root, "dpkg-deb", "--extract", deb, ".")
	wantShipped(t, filepath.Join(root, "usr/share/lagwatch"), filepath.Join(root, "usr/share/doc/lagwatch/copyright"))
	wantStatic(t, filepath.Join(root, "usr/bin/lagwatch"))
	kept := strings.Fields(run(t, root, "dpkg-deb", "--info", deb, "conffiles"))
	if slices.Sort(kept); !slices.Equal(kept, []string{"/etc/default/lagwatch", "/etc/lagwatch/lagwatch.yml"}) {
		t.Errorf("an upgrade keeps %q", kept)
	}

	defaults := filepath.Join(root, "etc/default/lagwatch")
	write(t, defaults, strings.Replace(read(t, defaults), "localhost:9092", in.server, 1))
	line := slices.Concat(unitCommands(t, root, "Environment")[0], unitCommands(t, root, "ExecStart")[0])
	must(t, os.MkdirAll(filepath.Join(root, "var/lib", unitCommands(t, root, "StateDirectory")[0][0]), 0o700)) // as systemd does
	e := start(t, "env", line...)
	e.await(t, installedLag, stateSaved)
	glob(t, root, "var/lib/lagwatch/state.gz")

	config, reload := filepath.Join(root, "etc/lagwatch/lagwatch.yml"), unitCommands(t, root, "ExecReload")
	check := reload[1]
	write(t, config, "expected_groups: {")
	if command(root, check[0], check[1:]...).Run() == nil {
		t.Error("a reload passes a broken config file")
	}
	write(t, config, "expected_groups: [installed]")
	run(t, root, check[0], check[1:]...)
	if !slices.Equal(reload[0], []string{"/bin/kill", "-HUP", "$MAINPID"}) {
		t.Fatalf("a reload begins with %q", reload[0])
	}
	e.Signal(syscall.SIGHUP)
	e.await(t, testbed.Is(1, "kafka_consumergroup_present", "consumergroup", "installed"))
}

// unitCommands returns the unit's command lines under a key, with $ARGS filled in and paths moved under root.
func unitCommands(t *testing.T, root, key string) (lines [][]string) {
	rooted := strings.NewReplacer("/usr/", root+"/usr/", "/etc/", root+"/etc/", "/var/", root+"/var/")
	unit := rooted.Replace(read(t, root, "lib/systemd/system/lagwatch.service"))
	environment := read(t, regexp.MustCompile(`(?m)^EnvironmentFile=(.*)`).FindStringSubmatch(unit)[1])
	args := regexp.MustCompile(`(?m)^ARGS="(.*)"`).FindStringSubmatch(environment)[1]
	for _, match := range regexp.MustCompile(`(?m)^`+key+`=(.*)`).FindAllStringSubmatch(unit, -1) {
		lines = append(lines, strings.Fields(strings.ReplaceAll(match[1], "$ARGS", args)))
	}
	return lines
}

func wantShipped(t *testing.T, dir, licence string) {
	t.Helper()
	for _, source := range slices.Concat(glob(t, checkout, "rules/*.yml"), glob(t, checkout, "rules/examples/*.yml"), glob(t, checkout, "dashboards/*.json")) {
		if name := strings.TrimPrefix(source, checkout); read(t, dir, name) != read(t, source) {
			t.Errorf("%s differs from its source", name)
		}
	}
	if read(t, licence) != read(t, checkout, "LICENSE") {
		t.Errorf("%s is not the licence", licence)
	}
}

func wantStatic(t *testing.T, binary string) {
	t.Helper()
	file, err := elf.Open(binary)
	must(t, err)
	defer file.Close()
	if file.Section(".interp") != nil {
		t.Errorf("%s is linked dynamically", binary)
	}
}
