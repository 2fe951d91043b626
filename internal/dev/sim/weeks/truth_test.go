//go:build !race

package weeks

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestHealthyConsumersAreHealthyAndFaultsAreLate(t *testing.T) {
	for _, kind := range Kinds() {
		for seed := range uint64(2) {
			r := New(kind, seed, nil)
			if late := r.unexplained(r.twin); late > r.worstDelay {
				t.Errorf("%v late with no fault, and %v is allowed: %v", late, r.worstDelay, r)
			}
			if f := r.fault; f != nil && (f.onset < f.from || f.due <= f.onset || f.due >= r.end || !r.behind(r.played, r.ticks(f.due))) {
				t.Errorf("the page is due at the wrong time: %v", r)
			}
		}
	}
}

func TestASeedAlwaysGivesTheSameRun(t *testing.T) {
	a, b := New("deploys", 7, nil), New("deploys", 7, nil)
	if a.String() != b.String() || !slices.Equal(a.played.commits[0], b.played.commits[0]) {
		t.Errorf("two runs differ:\n%v\n%v", a, b)
	}
}

func TestGrading(t *testing.T) {
	r := newRun("test", 0, nil)
	r.evenTraffic(10, 10, 0)
	r.finish([]string{"dead-until-retention"})
	f := r.fault
	if took := f.due - f.from; took < 10*minute || took > 12*minute {
		t.Fatalf("a prompt consumer's crash is due after %v", took)
	}
	page := func(from, to time.Duration, cause string) Alert {
		return Alert{Group: r.group, Page: true, Cause: cause, From: monday.Add(from), To: monday.Add(to), Open: to == r.end}
	}
	healthy := r.judgedFrom + day
	warning := page(healthy, healthy+hour, "")
	warning.Page = false
	for name, c := range map[string]struct {
		fired []Alert
		want  Score
	}{
		"silent":       {nil, Score{}},
		"right":        {[]Alert{page(f.due, r.end, "stopped")}, Score{InTime: 1, Paged: 1, RightCause: 1, Pages: 1}},
		"late":         {[]Alert{page(f.due+minute, r.end, "too_slow")}, Score{Paged: 1, Pages: 1}},
		"flaps":        {[]Alert{page(f.due, f.due+hour, ""), page(f.due+2*hour, r.end, "")}, Score{InTime: 1, Paged: 1, ResolvedSick: 1, Pages: 2}},
		"hands over":   {[]Alert{page(f.due, f.due+hour, ""), page(f.due+hour, r.end, "")}, Score{InTime: 1, Paged: 1, Pages: 1}},
		"false twice":  {[]Alert{page(healthy, healthy+hour, ""), page(healthy+minute, healthy+2*hour, "")}, Score{FalsePages: 1}},
		"learning":     {[]Alert{page(r.began, r.began+hour, "")}, Score{}},
		"never learns": {[]Alert{page(r.began, healthy, "")}, Score{FalsePages: 1}},
		"warns":        {[]Alert{warning}, Score{Warnings: 1}},
	} {
		got := r.Grade(c.fired).Score
		if c.want.Runs, c.want.Faults, c.want.Weeks = 1, 1, got.Weeks; got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestReadLoads(t *testing.T) {
	for text, wantErr := range map[string]string{
		"\ufeffSeconds, count\r\n0,1\r\n60, 3\r\n": "",
		"seconds,rate\n0,1\n60,3\n":                `no column "count"`,
		"seconds,count\n0,1\n60,many\n":            "line 3",
		"seconds,count\n0,0\n60,0\n":               "one above 0",
		"seconds,count\n0,1\n0,3\n":                "must rise",
	} {
		folder := t.TempDir()
		if err := os.WriteFile(filepath.Join(folder, "load.csv"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		loads, err := ReadLoads(folder)
		if wantErr == "" && (err != nil || loads[0].at(minute) != 1.5 || loads[0].at(2*minute) != 0.5) {
			t.Errorf("%q: got %v, %v", text, loads, err)
		}
		if wantErr != "" && (err == nil || !strings.Contains(err.Error(), wantErr)) {
			t.Errorf("%q: got %v, want an error with %q", text, err, wantErr)
		}
	}
}
