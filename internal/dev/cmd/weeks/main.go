// Weeks scores lagwatch's judging on simulated weeks.
//
//	weeks -set tuning -seeds 8 [-loads DIR] [-kind NAME]   scores, and each failure
//	weeks -kind NAME -trace SEED [-loads DIR]              each change of verdict in one run
//	weeks -recordings 'DIR/*.csv'                          the pages for real jobs' measurements
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/internal/dev/sim/weeks"
)

var (
	set        = flag.String("set", "tuning", "which kinds and seeds: tuning, held-out or all")
	seeds      = flag.Int("seeds", 8, "how many runs of each kind")
	kind       = flag.String("kind", "", "only this kind")
	folder     = flag.String("loads", "", "a folder of CSV files with the columns seconds and count; without it, loads are made up")
	traced     = flag.Int64("trace", -1, "print each change of verdict for this seed of -kind")
	around     = flag.String("around", "", "with -trace, also print each look whose time begins like this, such as 'Tue 17 05:'")
	recordings = flag.String("recordings", "", "a pattern of CSV files with the columns seconds, lag and input_per_s, to replay")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	debug.SetGCPercent(400)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	if *recordings != "" {
		return replay()
	}
	var loads []weeks.Load
	if *folder != "" {
		if loads, err = weeks.ReadLoads(*folder); err != nil {
			return err
		}
	}
	if (*kind != "" || *traced >= 0) && !slices.Contains(weeks.Kinds(), *kind) {
		return fmt.Errorf("-kind must be one of %v", weeks.Kinds())
	}
	if *traced >= 0 {
		return trace(weeks.New(*kind, uint64(*traced), loads))
	}
	return score(loads)
}

func score(loads []weeks.Load) error {
	cases, err := weeks.Cases(*set, *seeds)
	if err != nil {
		return err
	}
	if cases = slices.DeleteFunc(cases, func(c weeks.Case) bool { return *kind != "" && c.Kind != *kind }); len(cases) == 0 {
		return fmt.Errorf("the set %s has no such runs", *set)
	}
	results, err := weeks.Measure(weeks.Lagwatch, cases, loads)
	if err != nil {
		return err
	}
	results.Print(os.Stdout)
	for _, target := range results.Total().Misses() {
		fmt.Println("missed:", target)
	}
	return nil
}

func trace(r *weeks.Run) error {
	const layout = "Mon 02 15:04:05"
	fmt.Println(r)
	watch := r.Watch()
	watch.Detailed = func(now time.Time) bool { return *around != "" && strings.HasPrefix(now.Format(layout), *around) }
	watch.Changed = func(now time.Time, verdict, detail string) {
		fmt.Println(now.Format(layout), verdict, detail)
	}
	fired, err := weeks.Lagwatch(watch)
	if err != nil {
		return err
	}
	for _, line := range r.Grade(fired).Failures {
		fmt.Println(line)
	}
	return nil
}

func replay() error {
	paths, err := filepath.Glob(*recordings)
	if err != nil || len(paths) == 0 {
		return fmt.Errorf("no file matches %q", *recordings)
	}
	for _, path := range paths {
		r, err := weeks.ReadRecording(path)
		if err != nil {
			return err
		}
		fired, err := weeks.Lagwatch(r.Watch())
		if err != nil {
			return err
		}
		pages := weeks.Pages(fired)
		fmt.Printf("%s: at worst %v late; pages: %d\n", filepath.Base(path), r.WorstDelay(), len(pages))
		for _, page := range pages {
			fmt.Println("   ", page)
		}
	}
	return nil
}
