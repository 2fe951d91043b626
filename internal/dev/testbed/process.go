package testbed

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Process is a running child that dies with this process.
type Process struct {
	cmd    *exec.Cmd
	output syncBuffer
	exited chan struct{}
}

// Launch starts cmd. Unless cmd sends them elsewhere, Log keeps its stdout and stderr.
func Launch(cmd *exec.Cmd) (*Process, error) {
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.output
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.output
	}
	removeState, err := isolateState(cmd)
	if err != nil {
		return nil, err
	}
	cmd.SysProcAttr = dieWithParent()
	cmd.WaitDelay = 2 * time.Second // a grandchild may hold the pipes open
	started := make(chan error)
	go func() {
		// Linux kills the child when the thread that forked it ends, so keep that thread until the child exits.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // Wait reports the exit code
			removeState()
			close(p.exited)
		}
	}()
	if err := <-started; err != nil {
		removeState()
		return nil, err
	}
	return p, nil
}

// output runs cmd to its end and returns what it printed.
func output(cmd *exec.Cmd) (string, error) {
	p, err := Launch(cmd)
	if err != nil {
		return "", err
	}
	if code := p.Wait(); code != 0 {
		return p.Log(), fmt.Errorf("%s: exit code %d\n%s", cmd.Args[0], code, p.Tail())
	}
	return p.Log(), nil
}

// Pid returns the process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Log returns all that the process has printed so far.
func (p *Process) Log() string { return p.output.String() }

// Tail returns the end of Log, for failure messages.
func (p *Process) Tail() string {
	lines := strings.SplitAfter(p.Log(), "\n")
	return strings.Join(lines[max(0, len(lines)-40):], "")
}

// Signal sends sig, unless the process has exited.
func (p *Process) Signal(sig os.Signal) { _ = p.cmd.Process.Signal(sig) }

// Exited is closed once the process is gone.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Running reports whether the process has yet to exit.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Wait waits for the process and returns its exit code, or -1 if a signal ended it.
func (p *Process) Wait() int {
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

// Kill sends SIGKILL and waits.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	p.Wait()
}

// Stop sends SIGTERM, and SIGKILL if that has not worked within Patience. It returns as Wait does.
func (p *Process) Stop() int {
	p.Signal(syscall.SIGTERM)
	p.Resume()
	defer time.AfterFunc(Patience, p.Kill).Stop()
	return p.Wait()
}

// Suspend freezes the process: its sockets stay open, and nothing answers.
func (p *Process) Suspend() { p.Signal(syscall.SIGSTOP) }

// Resume undoes Suspend.
func (p *Process) Resume() { p.Signal(syscall.SIGCONT) }

type syncBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}

// isolateState keeps lagwatch's default state file out of the real home folder, and away from
// other tests. To share one, give the commands the same XDG_STATE_HOME in their Env.
func isolateState(cmd *exec.Cmd) (remove func(), err error) {
	const variable = "XDG_STATE_HOME"
	chosen := func(entry string) bool {
		folder, isIt := strings.CutPrefix(entry, variable+"=")
		return isIt && folder != os.Getenv(variable)
	}
	if slices.ContainsFunc(cmd.Env, chosen) {
		return func() {}, nil
	}
	folder, err := os.MkdirTemp("", "lagwatch-state-")
	cmd.Env = append(cmd.Environ(), variable+"="+folder)
	return func() { _ = os.RemoveAll(folder) }, err
}
