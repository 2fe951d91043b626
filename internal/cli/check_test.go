package cli

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

func TestInterruptedCheckIsUnknown(t *testing.T) {
	for _, key := range []kmsg.Key{kmsg.ListGroups, kmsg.ListOffsets, kmsg.Fetch} {
		t.Run("during "+key.Name(), func(t *testing.T) {
			fake, addr := testbed.StartFake(t)
			stageLag(t, addr)
			reached := make(chan struct{})
			reach := sync.OnceFunc(func() { close(reached) })
			fake.ControlKey(int16(key), func(kmsg.Request) (kmsg.Response, error, bool) {
				fake.KeepControl()
				reach()
				return nil, nil, true // no answer
			})
			var stdout strings.Builder
			cmd := exec.Command(testbed.Binary(t), "check", "--kafka.server="+addr, "--output=json", "--timeout=2m")
			cmd.Stdout = &stdout
			p, err := testbed.Launch(cmd)
			must(t, err)
			defer p.Kill()
			select {
			case <-reached:
			case <-p.Exited():
				t.Fatalf("check ended by itself: %s", p.Log())
			}
			p.Signal(os.Interrupt)

			code := p.Wait()
			var document struct{ Verdict string }
			must(t, json.Unmarshal([]byte(stdout.String()), &document))
			if code != 3 || document.Verdict != "unknown" || !strings.Contains(p.Log(), "interrupted") {
				t.Errorf("exit code %d, verdict %s, and %q", code, document.Verdict, p.Log())
			}
		})
	}
}
