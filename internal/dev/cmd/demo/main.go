// Command demo runs lagwatch on an embedded broker with scripted consumers, until Ctrl-C.
package main

import (
	"context"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/lagwatch/lagwatch/internal/dev/demo"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

func main() {
	pageAfter := flag.Duration("page-after", time.Minute, "how long a checkpoint may be overdue before it pages")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := run(ctx, *pageAfter)
	interrupted := ctx.Err() != nil
	stop()
	if !interrupted {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

// run goes on until ctx ends or something fails.
func run(ctx context.Context, pageAfter time.Duration) error {
	dir, err := os.MkdirTemp("", "lagwatch-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	fmt.Println("Building lagwatch...")
	binary, err := testbed.Build(ctx, dir)
	if err != nil {
		return err
	}

	broker, err := kfake.NewCluster(kfake.NumBrokers(1))
	if err != nil {
		return err
	}
	defer broker.Close()
	scene, err := demo.Start(ctx, broker.ListenAddrs()[0])
	if err != nil {
		return err
	}
	defer scene.Close()

	addr := webAddr()
	flags := append([]string{"--kafka.server=" + broker.ListenAddrs()[0]}, demo.Thresholds(pageAfter)...)
	lagwatch, err := testbed.Launch(exec.Command(binary, append(flags,
		"--kafka.cluster-name=demo", "--alert.for=4s", "--collect.interval=2s", "--collect.granularity=auto", "--web.listen-address="+addr)...))
	if err != nil {
		return err
	}
	defer lagwatch.Stop()

	introduce("http://"+addr, binary+" check "+strings.Join(flags, " "))
	return narrate(ctx, lagwatch, "http://"+addr)
}

// webAddr is lagwatch's usual port, unless that is taken.
func webAddr() string {
	const usual = "127.0.0.1:9308"
	probe, err := net.Listen("tcp", usual)
	if err != nil {
		return testbed.FreeAddr()
	}
	defer probe.Close()
	return usual
}

func introduce(url, check string) {
	fmt.Print("\nlagwatch is watching these consumers on an embedded broker:\n\n")
	for _, c := range demo.Consumers {
		fmt.Printf("  %-17s %s\n", c.Group, c.Story)
	}
	fmt.Printf(`
  Status page       %[1]s/
  Gauges            %[1]s/metrics
  One look          %[2]s

This broker keeps no commit times, so one look shows lag but no overdue checkpoint.
Verdicts, trends and shared incidents follow as they change. Ctrl-C stops everything.

`, url, check)
}
