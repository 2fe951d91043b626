package web

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lagwatch/lagwatch/internal/report"
)

func TestPicture(t *testing.T) {
	n := func(value int64) *int64 {
		if value < 0 {
			return nil
		}
		return &value
	}
	for _, c := range []struct {
		start, commit, stable, end, lag, window int64
		want                                    string
	}{
		{0, 5, 10, 10, 5, 5, "done 5 50.00%, waiting 5 50.00%"},
		{60, 20, 100, 100, 80, 40, "lost 40 50.00%, waiting 40 50.00%"},
		{100, 20, 100, 100, 80, 0, "lost 80 100.00%"},
		{0, 50, 50, 100, 50, 0, "done 50 50.00%, open 50 50.00%"},
		{0, 20, 10, 10, 0, 0, "done 10 50.00%, ahead 10 50.00%"},
		{0, 7, 14, 14, 7, 0, "done 7 50.00%, idle 7 50.00%"},
		{60, -1, 100, 100, 40, 40, "waiting 40 100.00%"},
		{0, -1, 10, 10, 5, 5, "idle 5 50.00%, waiting 5 50.00%"},
		{-1, 5, 10, 10, 5, 5, "done 5 50.00%, waiting 5 50.00%"},
		{0, 1e12, 1e12 + 1, 1e12 + 1, 1, 1, "done 1000000000000 96.00%, waiting 1 4.00%"},
		{0, 0, 0, 0, 0, 0, ""},
	} {
		p := &report.Partition{Start: n(c.start), Commit: n(c.commit), Stable: &c.stable, End: &c.end}
		p.Lag, p.Window = &c.lag, &c.window
		var got []string
		for _, s := range picture(p) {
			got = append(got, fmt.Sprint(s.Kind, " ", s.Offsets, " ", s.Width))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
