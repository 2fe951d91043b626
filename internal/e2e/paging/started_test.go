package paging

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lagwatch/lagwatch/internal/dev/stack"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

var codeBlock = regexp.MustCompile("(?s)```(sh|yaml)\n(.*?)```")

// The guide's files are saved and its commands are run, in order. Only addresses and waiting times change.
func TestGettingStartedEndsInARoutedPage(t *testing.T) {
	t.Parallel()
	p := &pager{t: t}
	webhook := httptest.NewServer(stack.Webhook(p.record))
	t.Cleanup(webhook.Close)
	guide := strings.NewReplacer(
		"localhost:9092", kafka.Get(t).Addr(),
		"127.0.0.1:9308", testbed.FreeAddr(),
		"127.0.0.1:19090", testbed.FreeAddr(),
		"127.0.0.1:19093", testbed.FreeAddr(),
		"http://127.0.0.1:5001", webhook.URL,
		"--config.file=lagwatch.yml", "--config.file=lagwatch.yml --alert.for=0s",
		"scrape_interval: 15s", "scrape_interval: 1s",
		"\nalertmanager ", "\n"+stack.AlertmanagerProgram()+" ",
		"make build", "ln -s "+testbed.Binary(t)+" lagwatch",
	).Replace(read(t, "docs/getting-started.md"))

	dir := t.TempDir()
	save := func(name, text string) {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(stack.Shorten(text, 100)), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"rules/alerts.yml", "rules/recording.yml"} {
		save(name, read(t, name))
	}
	launch := func(line string) *testbed.Process {
		cmd := exec.Command("sh", "-c", "exec "+line)
		cmd.Dir = dir
		process, err := testbed.Launch(cmd)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			process.Kill()
			if t.Failed() {
				t.Logf("%s\n%s", line, process.Tail())
			}
		})
		return process
	}

	for _, block := range codeBlock.FindAllStringSubmatch(guide, -1) {
		if block[1] == "yaml" {
			save(strings.Fields(block[2])[1], block[2]) // the first line is "# NAME"
			continue
		}
		for line := range strings.Lines(block[2]) {
			switch {
			case strings.Contains(line, "--web.listen-address"):
				launch(line)
			case strings.HasPrefix(line, "amtool"):
				page := p.await("payments-page firing KafkaConsumerGroupMissing", "consumergroup", "payments-drill")
				wantPage(t, page.Annotations["runbook_url"], "KafkaConsumerGroupMissing")
				if amtool := launch(line); amtool.Wait() != 0 || !strings.Contains(amtool.Log(), "payments-drill") {
					t.Errorf("amtool does not list the page:\n%s", amtool.Log())
				}
			default:
				// check exits with 1 or 2 for other tests' groups, and with 3 while one of them is being made.
				testbed.Eventually(t, func() error {
					if command := launch(line); command.Wait() > 2 {
						return fmt.Errorf("%s%s", line, command.Log())
					}
					return nil
				})
			}
		}
	}
	if len(p.events("team", "payments")) == 0 {
		t.Error("the guide ends with no page")
	}
}
