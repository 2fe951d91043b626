package main

import (
	"fmt"
	"math"
)

// target is a limit that lagwatch is held to.
type target struct {
	what  string
	limit float64
	unit  string
}

var targets []*target // in the order of the table

func newTarget(what string, limit float64, unit string) *target {
	targets = append(targets, &target{what, limit, unit})
	return targets[len(targets)-1]
}

var (
	wholeCPU      = newTarget("At auto, with Prometheus and the rules: CPU, against the cheapest peer with no rules", 0.2, "×")
	wholeMemory   = newTarget("The same: peak RSS, against the smallest peer", 0.6, "×")
	rulesCPU      = newTarget("The rules at full detail: added to Prometheus's CPU", 10, "%")
	incidentCPU   = newTarget("Every group paging, at auto: whole CPU, against the cheapest peer", 0.7, "×")
	floorCPU      = newTarget("The exporter's CPU at auto, standing still, against the floor", 3, "×")
	millionCycle  = newTarget("Twenty times the groups, at auto on one core: longest cycle, a save included", interval.Seconds()/3, " s")
	millionMemory = newTarget("The same: peak RSS", 600, " MiB")

	scrapeStill     = newTarget("Scrape time standing still, against the fastest peer", 0.05, "×")
	scrapeMoving    = newTarget("Scrape time moving, against the fastest peer", 0.05, "×")
	cpuStill        = newTarget("The exporter's CPU standing still, against the cheapest peer", 0.5, "×")
	cpuMoving       = newTarget("The exporter's CPU moving, against the cheapest peer", 1, "×")
	memory          = newTarget("The exporter's peak RSS, against the smallest peer", 1, "×")
	requests        = newTarget("Requests to a broker in a cycle, beside Fetches", 15, "")
	delayedCycle    = newTarget("Longest cycle with 50 ms of delay, moving", 2, " s")
	firstLag        = newTarget("Start to first lag", 2, " s")
	scaledCycle     = newTarget("Ten times the groups: longest cycle", interval.Seconds(), " s")
	scaledCPUStill  = newTarget("Ten times the groups: CPU standing still, against the reference", 12, "×")
	scaledCPUMoving = newTarget("Ten times the groups: CPU moving, against the reference", 12, "×")
	scaledMemory    = newTarget("Ten times the groups: peak RSS, against the reference", 12, "×")
)

func (b *bench) printTargets() {
	fmt.Printf("\nThe reference cluster had %d group-partitions, on real Kafka %s.\n", b.topics*groupsPerTopic*partitions, b.kafka.Version)
	fmt.Println("\n| lagwatch | Measured | At most | Met |\n|---|---|---|---|")
	for _, t := range targets {
		value, measured := b.measured[t]
		shown, met := fmt.Sprintf("%.3g%s", value, t.unit), "no"
		switch {
		case !measured || math.IsNaN(value) || math.IsInf(value, 0): // a process may use less CPU than /proc can show
			shown, met = "not measured", ""
		case value >= 100:
			shown = fmt.Sprintf("%.0f%s", value, t.unit)
		}
		if met != "" && value <= t.limit {
			met = "yes"
		}
		fmt.Printf("| %s | %s | %g%s | %s |\n", t.what, shown, t.limit, t.unit, met)
	}
}
