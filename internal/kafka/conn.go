package kafka

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/kafka/secure"
)

// sessionLife bounds what sarama remembers for each topic that it ever fetched.
const sessionLife = time.Hour

// errUndecodable marks a reply that arrived whole but made no sense.
var errUndecodable = errors.New("the reply cannot be decoded")

// route is one connection to a broker. sarama holds a connection for a whole
// round trip, so work that runs side by side takes different lanes.
type route struct {
	address string
	lane    int
}

const followerLane = -1

// pool holds the connections to one cluster, and opens them as they are needed.
type pool struct {
	security secure.Settings
	requests *prometheus.CounterVec

	mu       sync.Mutex
	sessions map[route]*session
}

// call makes one request, and returns when ctx ends at the latest. send may
// outlive it, so it must do nothing but build the request and send it.
func call[R any](ctx context.Context, p *pool, to route, api kmsg.Key, send func(*session) (R, error)) (R, error) {
	for retried := false; ; retried = true {
		s := p.session(to)
		reused := s.used.Swap(true)
		reply, err := attempt(ctx, s, func() (R, error) {
			p.requests.WithLabelValues(api.Name()).Inc()
			return send(s)
		})
		if err == nil {
			return reply, nil
		}
		// Brokers cut idle connections, and re-authentication fails once a
		// password has been rotated. A new connection cures both.
		if retried || !reused || ctx.Err() != nil {
			return reply, fmt.Errorf("%s: %w", to.address, err)
		}
	}
}

func attempt[R any](ctx context.Context, s *session, send func() (R, error)) (R, error) {
	var none R
	// An opening that outlasts one cycle goes on, and serves the next.
	select {
	case <-s.opened:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return none, errNoAnswer
	}
	if s.openErr != nil {
		return none, s.openErr
	}

	type outcome struct {
		reply R
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- outcome{err: fmt.Errorf("%v", cause)}
			}
		}()
		reply, err := send()
		done <- outcome{reply, err}
	}()

	select {
	case <-ctx.Done():
		s.close()
		return none, errNoAnswer
	case o := <-done:
		if o.err != nil {
			o.err = s.classify(o.err)
			s.close() // sarama never recovers a connection after an error
		}
		return o.reply, o.err
	}
}

func (p *pool) session(to route) *session {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.sessions[to]
	if s == nil || s.life.Err() != nil {
		s = openSession(to.address, p.security)
		p.sessions[to] = s
	}
	return s
}

// prune closes the connections that are not wanted any more.
func (p *pool) prune(wanted func(route, *session) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for to, s := range p.sessions {
		if !wanted(to, s) {
			s.close()
			delete(p.sessions, to)
		}
	}
}

// version is the highest version of an API that both sides speak. It sends no request.
func (p *pool) version(ctx context.Context, to route, api kmsg.Key, ours int16) (int16, error) {
	s := p.session(to)
	version, err := attempt(ctx, s, func() (int16, error) { return s.version(api, ours), nil })
	if err != nil {
		return 0, fmt.Errorf("%s: %w", to.address, err)
	}
	return version, nil
}
