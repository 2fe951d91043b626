// Command stack runs real Kafka, the demo's consumers, lagwatch, Prometheus and Alertmanager on
// loopback, and prints each notification until Ctrl-C. Run it from the repository's root.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/lagwatch/lagwatch/internal/dev/demo"
	"github.com/lagwatch/lagwatch/internal/dev/stack"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

func main() {
	speedup := flag.Int("speedup", 10, "divides the waiting times of lagwatch, the rules and Alertmanager")
	consumersOn := flag.String("consumers-on", "", "run only the consumers, on the empty cluster at this `address`")
	flag.Parse()
	if *speedup < 1 {
		fmt.Fprintln(os.Stderr, "stack: -speedup must be 1 or more")
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	var err error
	if *consumersOn != "" {
		err = runConsumers(ctx, *consumersOn)
	} else {
		err = run(ctx, *speedup)
	}
	interrupted := ctx.Err() != nil
	stop()
	if !interrupted {
		fmt.Fprintln(os.Stderr, "stack:", err)
		os.Exit(1)
	}
}

func runConsumers(ctx context.Context, addr string) error {
	scene, err := demo.Start(ctx, addr)
	if err != nil {
		return err
	}
	defer scene.Close()
	<-ctx.Done()
	return ctx.Err()
}

// run goes on until ctx ends or something fails.
func run(ctx context.Context, speedup int) error {
	dir, err := os.MkdirTemp("", "lagwatch-stack-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	fmt.Println("Building lagwatch...")
	binary, err := testbed.Build(ctx, dir)
	if err != nil {
		return err
	}

	fmt.Println("Starting Kafka...")
	kafka, err := testbed.LaunchKafka(ctx, testbed.Options{})
	if err != nil {
		return err
	}
	defer kafka.Close()
	scene, err := demo.Start(ctx, kafka.Addr())
	if err != nil {
		return err
	}
	defer scene.Close()

	addr := testbed.FreeAddr()
	lagwatch, err := testbed.Launch(exec.Command(binary, append(demo.Thresholds(time.Minute), fmt.Sprint("--alert.for=", 2*time.Minute/time.Duration(speedup)),
		"--kafka.server="+kafka.Addr(), "--kafka.cluster-name=demo", "--collect.interval=2s", "--collect.granularity=auto",
		"--web.listen-address="+addr)...))
	if err != nil {
		return err
	}
	defer lagwatch.Stop()

	fmt.Println("Starting Prometheus and Alertmanager...")
	s, err := stack.Start(ctx, stack.Options{RulesDir: "rules", Targets: []string{addr}, Speedup: speedup, Notify: announcer()})
	if err != nil {
		return fmt.Errorf("%w\n%s", err, lagwatch.Tail())
	}
	defer s.Close()

	fmt.Println()
	for _, c := range demo.Consumers {
		fmt.Printf("  %-17s %s\n", c.Group, c.Story)
	}
	fmt.Printf(`
  Kafka             %s
  lagwatch          http://%s/
  Prometheus        %s/
  Alertmanager      amtool alert --alertmanager.url=%s

Notifications follow, with waiting times divided by %d. Ctrl-C stops everything.

`, kafka.Addr(), addr, s.PrometheusURL, s.AlertmanagerURL, speedup)

	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-lagwatch.Exited():
		return fmt.Errorf("lagwatch has exited:\n%s", lagwatch.Tail())
	}
}

// announcer prints an alert when its status changes, and not when Alertmanager repeats it.
func announcer() func(stack.Notification) {
	status := map[string]string{}
	return func(n stack.Notification) {
		if alert := fmt.Sprint(n.Labels); status[alert] != n.Status {
			status[alert] = n.Status
			fmt.Printf("%s  %-7s  %-8s  %s\n", time.Now().Format(time.TimeOnly), n.Receiver, n.Status, n.Annotations["summary"])
		}
	}
}
