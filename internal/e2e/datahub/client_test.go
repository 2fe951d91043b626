package datahub_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/internal/source/datahub/datahubtest"
)

const clientVersion = "1.7.0.17"

// pipeline is a running process of DataHub's own client.
type pipeline struct {
	*testbed.Process
	t     *testing.T
	stdin io.Closer
}

func startPipeline(t *testing.T, s *datahubtest.Server, name string, topics ...string) *pipeline {
	t.Helper()
	cmd := exec.Command(testbed.Python(t, "acryl-datahub-actions", clientVersion), append([]string{"testdata/pipeline.py", s.URL, datahubtest.Token, name}, topics...)...)
	cmd.Env = append(os.Environ(), "DATAHUB_TELEMETRY_ENABLED=false", "HOME="+t.TempDir())
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	process, err := testbed.Launch(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(process.Kill)
	p := &pipeline{process, t, stdin}
	p.await("polling")
	return p
}

func (p *pipeline) await(text string) {
	p.t.Helper()
	testbed.Eventually(p.t, func() error {
		if !p.Running() {
			p.t.Fatalf("the pipeline has exited:\n%s", p.Tail())
		}
		if !strings.Contains(p.Log(), text) {
			return fmt.Errorf("the pipeline has not printed %q:\n%s", text, p.Tail())
		}
		return nil
	})
}

// close lets the client save its checkpoint.
func (p *pipeline) close() {
	p.t.Helper()
	_ = p.stdin.Close()
	if code := p.Wait(); code != 0 {
		p.t.Fatalf("the pipeline exited with %d:\n%s", code, p.Tail())
	}
}
