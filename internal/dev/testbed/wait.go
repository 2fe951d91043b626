package testbed

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"
)

// Patience is how long anything here waits for a condition. It is generous because test machines are loaded.
const Patience = 2 * time.Minute

// final wraps an error that makes Retry return at once.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

// Retry calls try until it returns nil. When ctx ends or Patience runs out, it returns try's last error.
func Retry(ctx context.Context, try func() error) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := try()
		if err == nil || errors.As(err, new(final)) {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(pause):
		}
	}
}

// Eventually waits until check returns nil, and fails the test with its last error if it never does.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	must(t, Retry(context.Background(), check))
}

// SkipIfShort skips a test that needs more than Go or more than a moment.
func SkipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("runs real servers; left out by -short")
	}
}

// Heavy reports whether `make frameworks` runs the tests.
func Heavy() bool { return os.Getenv("LAGWATCH_HEAVY") != "" }

// SkipUnlessHeavy leaves a test that is too heavy for CI to `make frameworks`.
func SkipUnlessHeavy(t testing.TB) {
	t.Helper()
	if !Heavy() {
		t.Skip("too heavy for CI; set LAGWATCH_HEAVY=1, or run make frameworks")
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
