// Command bench stages the reference cluster on real Kafka, and measures what lagwatch
// and other exporters cost on it, with a Prometheus beside each. It needs Linux's /proc.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

// interval is the time between two scrapes, and between two of lagwatch's cycles.
const interval = 15 * time.Second

type options struct {
	parts                              []string
	peers                              map[string]string
	topics                             int
	settle, still, moving, large, soak time.Duration
}

type bench struct {
	options
	dir      string // removed at the end
	binary   string
	kafka    *testbed.Kafka
	cluster  *reference
	measured map[*target]float64

	// The default lagwatch on the reference cluster, for the part that compares with it.
	base *pair
}

func main() {
	o := options{peers: map[string]string{}}
	app := kingpin.New("bench", "Measures lagwatch, and other exporters, on real Kafka.")
	parts := []string{"cost", "scale", "million"}
	app.Flag("part", "cost, scale or million. Repeatable.").Default(parts...).EnumsVar(&o.parts, parts...)
	app.Flag("peer", "NAME=COMMAND of another exporter. A shell runs it with $BOOTSTRAP set to the broker's address; it must serve 127.0.0.1:$PORT/metrics.").StringMapVar(&o.peers)
	app.Flag("topics", "Topics to stage, with ten groups each. Other sizes than the default only try the benchmark out.").Default("200").IntVar(&o.topics)
	app.Flag("settle", "The longest wait for lagwatch to read every first waiting record.").Default("4m").DurationVar(&o.settle)
	app.Flag("still", "How long to measure the cluster standing still. Use a multiple of the rules' longest interval.").Default("4m").DurationVar(&o.still)
	app.Flag("moving", "How long to measure it moving.").Default("1m").DurationVar(&o.moving)
	app.Flag("large", "On the larger clusters, how long to warm up, and to measure still and moving.").Default("45s").DurationVar(&o.large)
	app.Flag("soak", "Run no part: let groups and topics come and go for this long, and report leaks.").DurationVar(&o.soak)
	floorOf := app.Flag("floor-of", "Be the process that measures the floor on this broker.").Hidden().String()
	kingpin.MustParse(app.Parse(os.Args[1:]))
	if *floorOf != "" {
		log.Fatal(runFloor(*floorOf))
	}
	for _, d := range []time.Duration{o.still, o.moving, o.large} {
		if d <= 0 || d%interval != 0 {
			app.Fatalf("--still, --moving and --large must be multiples of %s", interval)
		}
	}
	if o.topics < 1 {
		app.Fatalf("--topics must be 1 or more")
	}
	if err := run(o); err != nil {
		log.Fatal(err)
	}
}

func run(o options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b := &bench{options: o, measured: map[*target]float64{}}
	if b.dir, err = os.MkdirTemp("", "lagwatch-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if b.binary, err = testbed.Build(ctx, b.dir); err != nil {
		return err
	}
	b.kafka, err = testbed.LaunchKafka(ctx, testbed.Options{
		Proxied: true, MoreProxies: len(o.peers) + 3, JVMFlags: testbed.FullSpeed,
		Properties: map[string]string{
			"log.segment.delete.delay.ms":        "1000",
			"group.max.session.timeout.ms":       fmt.Sprint(sessionTimeout.Milliseconds()),
			"group.coordinator.append.linger.ms": "0", // or staging waits for each join and commit
		},
	})
	if err != nil {
		return err
	}
	defer b.kafka.Close()
	if o.soak > 0 {
		return b.runSoak(ctx)
	}
	return b.runParts(ctx)
}

func (b *bench) runParts(ctx context.Context) (err error) {
	log.Print("Staging the reference cluster")
	if b.cluster, err = stageReference(ctx, b.kafka.Addr(), b.topics); err != nil {
		return err
	}
	defer b.cluster.close()
	defer b.printTargets() // also after an interrupt, with what was measured until then
	for _, part := range []struct {
		name string
		run  func(context.Context) error
	}{{"cost", b.measureCost}, {"scale", b.measureScale}, {"million", b.measureMillion}} {
		if !slices.Contains(b.parts, part.name) {
			continue
		}
		if err := part.run(ctx); err != nil {
			return fmt.Errorf("%s: %w", part.name, err)
		}
	}
	return nil
}

// lagwatch returns the shell command that runs it with more flags, and with two weeks of state.
func (b *bench) lagwatch(flags string) string {
	state, err := b.agedState()
	if err != nil {
		return fmt.Sprintf("echo %q; exit 1", "writing the state: "+err.Error())
	}
	return fmt.Sprintf("exec %q --kafka.server=$BOOTSTRAP --kafka.cluster-name=%s --web.listen-address=127.0.0.1:$PORT --state.file=%q %s",
		b.binary, clusterName, state, flags)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
