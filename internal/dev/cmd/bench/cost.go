package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"math"
	"os"
	"slices"
	"time"
)

// lineUp is everything that runs side by side on the reference cluster.
type lineUp struct {
	full, fullNoRules *pair // one lagwatch at its defaults, and two Prometheuses
	auto, incident    *pair
	floor             *pair
	peers             []*pair
	all               []*pair // all that were started
}

func (l *lineUp) close() {
	for _, p := range l.all {
		if p.prometheus != nil {
			p.prometheus.close()
		}
	}
	for _, p := range l.all {
		p.exporter.Kill()
	}
}

// measureCost is the part "cost": the whole cost of lagwatch and its peers on the reference cluster.
func (b *bench) measureCost(ctx context.Context) error {
	command := b.lagwatch("")
	began := time.Now()
	e, err := startExporter(command, b.kafka.Nodes[0].Proxy)
	if err != nil {
		return err
	}
	l := &lineUp{full: &pair{name: "lagwatch, default", exporter: e}}
	l.all = []*pair{l.full}
	defer l.close()
	// It has the machine to itself until its first lag.
	if err := e.await(ctx, 20*time.Millisecond, func(p page) bool { return p.groups() > 0 }); err != nil {
		return err
	}
	b.measured[firstLag] = e.received.Sub(began).Seconds()

	log.Print("Starting the exporters, each with a Prometheus")
	if err := b.startLineUp(l); err != nil {
		return err
	}
	if err := b.warmUp(ctx, l, began); err != nil {
		return err
	}
	log.Print("Measuring, still and then moving")
	if err := b.measureBoth(ctx, b.still, b.moving, func() error { return b.reportWhole(ctx, l) }, l.all...); err != nil {
		return err
	}
	b.base = l.full
	b.reportExporters(l)

	// A cycle's length is wall time, so here lagwatch runs alone.
	log.Print("Measuring with 50 ms of delay")
	l.full.prometheus.close()
	(&lineUp{all: slices.DeleteFunc(slices.Clone(l.all), func(p *pair) bool { return p.exporter == e })}).close()
	l.fullNoRules.prometheus.close()
	polling, stop := context.WithCancel(ctx)
	defer stop()
	go e.poll(polling)
	e.proxy.SetDelay(50 * time.Millisecond)
	defer e.proxy.SetDelay(0)
	return b.cluster.whileMoving(ctx, func() error {
		alone := &pair{name: l.full.name, exporter: e}
		if err := sleep(ctx, interval); err != nil { // until the page is from a delayed cycle
			return err
		}
		costs, err := measure(ctx, min(b.moving, 2*interval), alone)
		if err == nil {
			b.measured[delayedCycle] = costs[alone].cycle.Seconds()
		}
		return err
	})
}

func (b *bench) startLineUp(l *lineUp) (err error) {
	proxies := b.kafka.Nodes[0].MoreProxies
	start := func(name, command string) *pair {
		p := &pair{name: name}
		if err == nil {
			if p.exporter, err = startExporter(command, proxies[0]); err == nil {
				l.all, proxies = append(l.all, p), proxies[1:]
			}
		}
		return p
	}
	scrape := func(p *pair, rules ruleSet) *pair {
		if err == nil {
			var started *prometheus
			if started, err = startPrometheus(b.dir, p.exporter, rules); err == nil {
				p.prometheus = started
			}
		}
		return p
	}
	self, err := os.Executable()

	scrape(l.full, shippedRules)
	l.fullNoRules = scrape(&pair{name: "lagwatch, default, no rules", exporter: l.full.exporter}, noRules)
	l.all = append(l.all, l.fullNoRules)
	l.auto = scrape(start("lagwatch, auto", b.lagwatch("--collect.granularity=auto")), shippedRules)
	l.incident = scrape(start("lagwatch, auto, every group paging", b.lagwatch("--collect.granularity=auto --alert.lag.warn=1 --alert.lag.page=1 --alert.for=0s")), shippedRules)
	for _, name := range slices.Sorted(maps.Keys(b.peers)) {
		l.peers = append(l.peers, scrape(start(name, b.peers[name]), noRules))
	}
	l.floor = start("The floor", fmt.Sprintf("exec %q --floor-of=$BOOTSTRAP", self))
	return err
}

// warmUp waits until every exporter shows every group and, for at most --settle, until
// lagwatch has read every first waiting record, which the fetch budget spreads over several cycles.
func (b *bench) warmUp(ctx context.Context, l *lineUp, began time.Time) error {
	var exporters []*exporter
	for _, p := range l.all {
		exporters = append(exporters, p.exporter)
	}
	ours := []*pair{l.full, l.auto, l.incident}
	err := waitUntil(ctx, time.Second, func() bool {
		return !slices.ContainsFunc(ours, func(p *pair) bool { return p.exporter.page().groups() < len(b.cluster.groups) }) &&
			!slices.ContainsFunc(l.peers, func(p *pair) bool { return p.exporter.page().series() < b.cluster.groupPartitions() })
	}, exporters...)
	if err != nil {
		return err
	}
	complete := time.Now()
	settled := func() bool {
		return !slices.ContainsFunc(ours, func(p *pair) bool { return p.exporter.page().estimated() > 0 })
	}
	if err := waitUntil(ctx, time.Second, func() bool { return settled() || time.Since(began) > b.settle }, exporters...); err != nil {
		return err
	}
	fmt.Printf("\n%s after the start, %.0f first waiting records were still unread.\n", time.Since(began).Round(time.Second), l.full.exporter.page().estimated())
	// Prometheus's first scrapes create the series, which costs more than later ones.
	return sleep(ctx, 2*interval-time.Since(complete))
}

// reportWhole also shows that each Prometheus did its work: that its scrapes succeeded, and which alerts fire.
func (b *bench) reportWhole(ctx context.Context, l *lineUp) error {
	fmt.Println("\n| Standing still | Series | CPU, s: exporter + Prometheus | Peak RSS, MiB: exporter + Prometheus | Failed scrapes | Groups that warn, page | Critical alerts firing |\n|---|---|---|---|---|---|---|")
	for _, p := range l.all {
		if p.prometheus == nil {
			continue
		}
		window := fmt.Sprintf("up[%.0fs]", b.still.Seconds())
		failed, err := p.prometheus.value(ctx, fmt.Sprintf("count_over_time(%[1]s) - sum_over_time(%[1]s)", window))
		firing, alertsErr := p.prometheus.value(ctx, `count(ALERTS{alertstate="firing", severity="critical"})`)
		unwell := ""
		if !slices.Contains(l.peers, p) && err == nil {
			var verdicts map[string]int
			verdicts, err = p.exporter.verdicts(ctx)
			unwell = fmt.Sprintf("%d, %d", verdicts["warn"], verdicts["page"])
		}
		if err := errors.Join(err, alertsErr); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		c := p.still
		fmt.Printf("| %s | %d | %.2f + %.2f | %.0f + %.0f | %.0f | %s | %.0f |\n", p.name, c.series,
			c.exporter.cpu, c.prometheus.cpu, c.exporter.peak, c.prometheus.peak, failed, unwell, firing)
	}

	b.againstPeers(wholeCPU, l.auto, l.peers, func(p *pair) float64 { return p.still.whole().cpu })
	b.againstPeers(wholeMemory, l.auto, l.peers, func(p *pair) float64 { return p.still.whole().peak })
	b.againstPeers(incidentCPU, l.incident, l.peers, func(p *pair) float64 { return p.still.whole().cpu })
	b.measured[rulesCPU] = 100 * (l.full.still.prometheus.cpu/l.fullNoRules.still.prometheus.cpu - 1)
	b.measured[floorCPU] = l.auto.still.exporter.cpu / l.floor.still.exporter.cpu
	return nil
}

func (b *bench) reportExporters(l *lineUp) {
	printExporters(slices.DeleteFunc(slices.Clone(l.all), func(p *pair) bool { return p == l.fullNoRules })...)
	b.againstPeers(scrapeStill, l.full, l.peers, func(p *pair) float64 { return p.still.scrape.Seconds() })
	b.againstPeers(scrapeMoving, l.full, l.peers, func(p *pair) float64 { return p.moving.scrape.Seconds() })
	b.againstPeers(cpuStill, l.full, l.peers, func(p *pair) float64 { return p.still.exporter.cpu })
	b.againstPeers(cpuMoving, l.full, l.peers, func(p *pair) float64 { return p.moving.exporter.cpu })
	b.againstPeers(memory, l.full, l.peers, func(p *pair) float64 { return p.moving.exporter.peak })
	b.measured[requests] = max(l.full.still.requests, l.full.moving.requests)
}

// againstPeers records our value as a multiple of the best peer's. A peer that never finished a scrape does not count.
func (b *bench) againstPeers(t *target, ours *pair, peers []*pair, value func(*pair) float64) {
	best := math.Inf(1)
	for _, peer := range peers {
		if peer.still.scrape > 0 && value(peer) > 0 {
			best = min(best, value(peer))
		}
	}
	if !math.IsInf(best, 1) {
		b.measured[t] = value(ours) / best
	}
}
