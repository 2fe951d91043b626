package words

import (
	"testing"
	"time"
)

func TestDuration(t *testing.T) {
	for d, want := range map[time.Duration]string{
		0: "0s", 59999 * time.Millisecond: "59s", time.Minute: "1m", 90 * time.Second: "1m 30s",
		3*time.Hour + 5*time.Minute + 9*time.Second: "3h 5m", 49 * time.Hour: "2d 1h", -90 * time.Second: "-1m 30s",
	} {
		if got := Duration(d); got != want {
			t.Errorf("%v: got %q, want %q", d, got, want)
		}
	}
}
