package secure_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

func (c *cluster) namesTheStep(t *testing.T) {
	for want, a := range map[string]attempt{
		"[name ok, port failed]":                              {args: []string{"--kafka.server=" + testbed.FreeAddr()}},
		"[name ok, port ok, TLS failed]":                      {listener: "TLS", args: []string{"--tls.enabled"}},
		"port ok, TLS failed]":                                {listener: "MUTUAL", args: c.tls()},
		"[name ok, port ok, TLS off, Kafka ok, login failed]": {listener: "LOGIN"},
		"[name ok, port ok, TLS ok, Kafka ok, login failed]":  {listener: "BOTH", args: c.tls(login("scram-sha512", "lagwatch", "--sasl.password=x")...)},
	} {
		if r := c.check(t, a); r.Code != 3 || !strings.Contains(r.Stderr, want) {
			t.Errorf("want exit 3 and %q, got %+v", want, r)
		}
	}
}

var aclCommand = regexp.MustCompile(`(?m)^kafka-acls\.sh .*$`)

// runAsAdministrator pastes the commands into bash, with Kafka's own tool on the path.
func (c *cluster) runAsAdministrator(t *testing.T, commands []string) {
	t.Helper()
	java, err := c.Version.Java(t.Context(), "org.apache.kafka.tools.AclCommand", "--command-config",
		c.properties(t, "LOGIN", "security.protocol=SASL_PLAINTEXT", scramLogin("lagwatch", password)))
	must(t, err)
	script := []string{"#!/bin/bash\nexec"}
	for _, word := range java.Args {
		script = append(script, words.ShellQuote(word))
	}
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "kafka-acls.sh"), []byte(strings.Join(script, " ")+` "$@"`), 0o700))
	bash := exec.CommandContext(t.Context(), "bash", "-ec", "PATH=$0:$PATH\n"+strings.Join(commands, "\n"), dir)
	if output, err := bash.CombinedOutput(); err != nil {
		t.Fatalf("%q: %v\n%s", commands, err, output)
	}
}

func (c *cluster) printedACLsFixIt(t *testing.T) {
	const group = "-it's $(a) group"
	s := testbed.NewStage(t, c.Addr())
	s.CreateTopic("guarded", 1)
	s.Write("guarded", 0, 10)
	s.Commit(group, "guarded", 0, 4)
	args := append([]string{"check", "--group=" + group, "--output=json"}, c.user(t, "no-acls")...)

	r := testbed.Run(t, args...)
	commands := aclCommand.FindAllString(r.Stderr, -1)
	if r.Code != 3 || len(commands) != 6 || !strings.Contains(r.Stderr, "ok       advertised addresses: 1 of 1 brokers answer") {
		t.Fatalf("want exit 3, the steps and a command for each of six ACLs, got %+v", r)
	}
	c.runAsAdministrator(t, commands)
	testbed.Eventually(t, func() error {
		if r = testbed.Run(t, args...); r.Code != 0 || r.Stderr != "" {
			return fmt.Errorf("want exit 0 and no more advice, got %+v", r)
		}
		return nil
	})
	lacksOnly(t, testbed.Serve(t, args[3:]...))
}

// asksForTheLeast also shows that the principal is the one that the broker sees, for a login other than a password.
func (c *cluster) asksForTheLeast(t *testing.T) {
	const principal = "CN=least"
	cert, key := c.ca.issue(t, "least")
	c.grant(t, principal, describeGroups("billing"), onTopic("orders", kadm.OpDescribe), onTopic("orders", kadm.OpDescribeConfigs),
		describeBrokerConfigs, onTopic("__consumer_offsets", kadm.OpRead))
	want := "kafka-acls.sh --bootstrap-server " + c.ListenerAddr("MUTUAL") + " --add --allow-principal User:" + principal + " --operation Read --topic orders"
	testbed.Eventually(t, func() error {
		r := c.check(t, attempt{listener: "MUTUAL", args: c.tls(keyPair(cert, key)...)})
		if got := aclCommand.FindAllString(r.Stderr, -1); r.Code != 0 || len(got) != 1 || got[0] != want {
			return fmt.Errorf("want exit 0 and only %q, got %+v", want, r)
		}
		return nil
	})
}
