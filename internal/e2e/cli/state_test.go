package cli_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

func TestStateIsKeptWithNoFlag(t *testing.T) {
	addr := kafka.Get(t).Addr()
	s := stageLag(t, addr, "remembered", 6)
	home := t.TempDir()
	env, args := testbed.Env{"XDG_STATE_HOME=" + home}, []string{"--kafka.server=" + addr, "--group.filter=^remembered$"}
	saved := testbed.AtLeast(1, "lagwatch_state_saved_timestamp_seconds")
	stop := func(l *testbed.Lagwatch) {
		l.Signal(syscall.SIGTERM)
		l.Wait()
	}
	files := func() int {
		found, _ := filepath.Glob(filepath.Join(home, "lagwatch", "state.gz*"))
		return len(found)
	}

	off := env.Serve(t, append(args, "--state.file=off")...)
	off.Await(testbed.Is(6, lagGauge))
	if stop(off); files() != 0 {
		t.Error("--state.file=off wrote a file")
	}

	old := env.Serve(t, args...)
	old.Await(saved)
	s.Commit("remembered", "remembered", 0, 7)
	replacement := env.Serve(t, args...)
	replacement.AwaitLog("Loaded the saved state")
	replacement.Await(saved, testbed.Is(3, lagGauge))
	stop(old)
	if stop(replacement); files() != 2 {
		t.Errorf("two replicas left %d files", files())
	}

	notAFolder := filepath.Join(home, "file")
	must(t, os.WriteFile(notAFolder, nil, 0o600))
	homeless := testbed.Env{"XDG_STATE_HOME=" + notAFolder}.Serve(t, args...)
	homeless.AwaitLog("Cannot make the state folder")
	homeless.Await(testbed.Is(3, lagGauge))
}
