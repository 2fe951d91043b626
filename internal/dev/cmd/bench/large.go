package main

import (
	"context"
	"fmt"
	"log"
	"time"
)

// measureScale is the part "scale": lagwatch at its defaults on ten times the groups.
func (b *bench) measureScale(ctx context.Context) error {
	p, longest, err := b.measureAlone(ctx, 10, "lagwatch, default", "", "")
	if err != nil {
		return err
	}
	b.measured[scaledCycle] = longest.Seconds()
	if b.base != nil {
		b.measured[scaledCPUStill] = p.still.exporter.cpu / b.base.still.exporter.cpu
		b.measured[scaledCPUMoving] = p.moving.exporter.cpu / b.base.moving.exporter.cpu
		b.measured[scaledMemory] = p.moving.exporter.peak / b.base.moving.exporter.peak
	}
	return nil
}

// measureMillion is the part "million": lagwatch at auto on one core, on twenty times the groups.
func (b *bench) measureMillion(ctx context.Context) error {
	p, longest, err := b.measureAlone(ctx, 20, "lagwatch, auto, GOMAXPROCS=1", "export GOMAXPROCS=1; ", "--collect.granularity=auto")
	if err == nil {
		b.measured[millionCycle], b.measured[millionMemory] = longest.Seconds(), p.moving.exporter.peak
	}
	return err
}

// measureAlone grows the cluster to so many times its groups, and measures one lagwatch with no Prometheus.
// It also returns the longest cycle from the very first.
func (b *bench) measureAlone(ctx context.Context, times int, name, environment, flags string) (*pair, time.Duration, error) {
	groups := times * b.topics * groupsPerTopic
	log.Printf("Growing the cluster to %d groups", groups)
	if err := b.cluster.growTo(ctx, groups); err != nil {
		return nil, 0, err
	}
	p := &pair{name: fmt.Sprintf("%s, %d group-partitions", name, b.cluster.groupPartitions())}
	log.Print("Measuring ", p.name)
	var err error
	if p.exporter, err = startExporter(environment+b.lagwatch(flags), b.kafka.Nodes[0].Proxy); err != nil {
		return nil, 0, err
	}
	defer p.exporter.Kill()
	polling, stop := context.WithCancel(ctx)
	defer stop()
	go p.exporter.poll(polling)

	warmUp, err := measure(ctx, b.large, p)
	if err != nil {
		return nil, 0, err
	}
	var shown int
	err = b.measureBoth(ctx, b.large, b.large, func() error {
		page := p.exporter.page()
		shown = page.groups()
		fmt.Printf("\nAfter standing still, %d of %d groups had a lag, and %.0f first waiting records were still unread.\n", shown, groups, page.estimated())
		return nil
	}, p)
	if err != nil {
		return nil, 0, err
	}
	printExporters(p)
	first := warmUp[p].cycle
	fmt.Printf("\nThe longest cycle took %.2f s while warming up, %.2f s standing still and %.2f s moving.\n", first.Seconds(), p.still.cycle.Seconds(), p.moving.cycle.Seconds())
	if page := p.exporter.page(); page["lagwatch_state_errors_total"].sum > 0 || page["lagwatch_state_saved_timestamp_seconds"].sum == 0 {
		return nil, 0, fmt.Errorf("lagwatch did not load and save its state, so its figures do not count:\n%s", p.exporter.Tail())
	}
	if shown < groups {
		return nil, 0, fmt.Errorf("lagwatch left out groups, so its figures do not count:\n%s", p.exporter.Tail())
	}
	return p, max(first, p.still.cycle, p.moving.cycle), nil
}
