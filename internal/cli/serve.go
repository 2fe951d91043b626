package cli

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/common/version"
	toolkit "github.com/prometheus/exporter-toolkit/web"

	"github.com/lagwatch/lagwatch/internal/cli/config"
	"github.com/lagwatch/lagwatch/internal/web"
)

// drainTimeout is how long scrapes in flight may take after SIGTERM.
const drainTimeout = 2 * time.Second

// serve runs until ctx ends or the web port fails. It closes the watchers.
func serve(ctx context.Context, flags *config.Flags, watchers []*watcher, log *slog.Logger) error {
	configs := readOnHangup(ctx, flags)

	listeners, err := listen(flags.Web)
	if err != nil {
		closeAll(watchers)
		return err
	}
	e := newExporter(flags, watchers, log)
	defer e.close()
	log.Info("Starting lagwatch", "version", version.Info(), "clusters", len(watchers))
	if flags.Web.TLS != nil {
		log.Info("The web port has TLS from --server.tls.*; the line on TLS that follows is about --web.config.file alone")
	}
	e.render()
	e.forgetRemovedClusters()
	e.warmUp(ctx, watchers)
	for _, w := range watchers {
		e.start(ctx, w)
	}

	server := &http.Server{
		Handler:           web.Handler(web.Options{Snapshots: e.snapshots, Metrics: e.body, MetricsPath: flags.Web.MetricsPath}),
		ReadHeaderTimeout: 10 * time.Second,
		WriteTimeout:      5 * time.Minute, // otherwise a stalled reader keeps an old scrape in memory
		IdleTimeout:       5 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() {
		failed <- toolkit.ServeMultiple(listeners, server, &toolkit.FlagConfig{WebConfigFile: &flags.Web.ConfigFile}, log)
	}()

	var due <-chan time.Time // set while a render waits for the slower clusters
	for {
		select {
		case <-e.published:
			if wait := e.renderDelay(); wait > 0 {
				if due == nil {
					due = time.After(wait)
				}
				continue
			}
		case <-due:
		case read := <-configs:
			e.reload(ctx, read)
		case err := <-failed:
			return err
		case <-ctx.Done():
			log.Info("Stopping")
			drain(server)
			return nil
		}
		due = nil
		e.render()
	}
}

func listen(c config.Web) ([]net.Listener, error) {
	var listeners []net.Listener
	for _, address := range c.Addresses {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			for _, opened := range listeners {
				_ = opened.Close()
			}
			return nil, err
		}
		if c.TLS != nil {
			listener = tls.NewListener(listener, c.TLS)
		}
		listeners = append(listeners, listener)
	}
	return listeners, nil
}

func drain(server *http.Server) {
	ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		_ = server.Close()
	}
}
