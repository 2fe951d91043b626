// Package conn holds the connections to one Kafka cluster. sarama opens them and
// logs in. Call sends sarama's requests on them, and Request sends kmsg's, for
// what sarama cannot do. Both obey a context and wait out throttling.
package conn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/lagwatch/lagwatch/internal/source"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/source/kafka/secure"
)

// Route names one connection to a broker. A connection carries one request at a
// time, and a throttled one carries none, so independent work takes different lanes.
type Route struct {
	Address string
	Lane    int // 0 is the main connection, and lanes above 0 are free for any use
}

// Lanes for Fetch requests, so that a byte-rate quota never holds up offsets.
const (
	CommitTimesLane = -1 - iota
	RecordsLane
	RemoteRecordsLane
)

// Pool opens connections as they are needed. It is safe for concurrent use.
type Pool struct {
	seeds    []string
	security secure.Settings
	metrics  *Metrics
	errors   *source.Errors
	quotas   quotaHistory

	mu       sync.Mutex
	sessions map[Route]*Session
}

// NewPool contacts nobody yet. seeds are the addresses that the user gave.
func NewPool(seeds []string, security secure.Settings, metrics *Metrics, errors *source.Errors) *Pool {
	p := &Pool{seeds: seeds, security: security, metrics: metrics, errors: errors, sessions: map[Route]*Session{}}
	errors.Declare(source.StagePanic)
	openPools.Store(p, nil)
	return p
}

// Seeds returns the addresses that the user gave.
func (p *Pool) Seeds() []string { return p.seeds }

// Close closes every connection.
func (p *Pool) Close() {
	openPools.Delete(p)
	p.Retain(func(string) bool { return false })
}

// Retain closes the connections to every address that is not wanted.
func (p *Pool) Retain(wanted func(address string) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for to, s := range p.sessions {
		if !wanted(to.Address) {
			s.close()
			delete(p.sessions, to)
		}
	}
}

// Version returns the highest version of an API that both sides speak. It
// connects if need be, but sends no request. The error wraps
// errors.ErrUnsupported if the broker does not offer the API.
func (p *Pool) Version(ctx context.Context, to Route, api kmsg.Key, ours int16) (int16, error) {
	s := p.session(to)
	err := p.awaitOpen(ctx, s)
	if err == nil {
		err = s.offers(api)
	}
	if err != nil {
		return 0, fmt.Errorf("%s: %w", to.Address, err)
	}
	return s.Version(api, ours), nil
}

// Call makes one request through sarama, and returns when ctx ends at the latest.
// send may outlive the call, so it must only build the request and send it. If the
// broker does not offer the API, the error wraps errors.ErrUnsupported.
func Call[R any](ctx context.Context, p *Pool, to Route, api kmsg.Key, send func(*Session, *sarama.Broker) (R, error)) (R, error) {
	return call(ctx, p, to, api, func(s *Session) (R, error) {
		s.noteSaramaRequest()
		return send(s, s.broker)
	})
}

func call[R any](ctx context.Context, p *Pool, to Route, api kmsg.Key, send func(*Session) (R, error)) (R, error) {
	for retried := false; ; retried = true {
		s := p.session(to)
		reused := s.used.Swap(true)
		reply, err := attempt(ctx, p, s, api, send)
		if err == nil {
			return reply, nil
		}
		// Brokers close idle connections, and re-authentication fails once a
		// password has been rotated. A new connection cures both.
		if retried || !reused || ctx.Err() != nil || s.life.Err() == nil || errors.Is(err, errPanic) {
			return reply, fmt.Errorf("%s: %w", to.Address, err)
		}
	}
}

func attempt[R any](ctx context.Context, p *Pool, s *Session, api kmsg.Key, send func(*Session) (R, error)) (R, error) {
	var none R
	if err := p.awaitOpen(ctx, s); err != nil {
		return none, err
	}
	if err := s.offers(api); err != nil {
		return none, err
	}
	select {
	case s.busy <- struct{}{}:
		defer func() { <-s.busy }()
	case <-ctx.Done():
		return none, p.timeoutError(s)
	}
	if !s.throttle.wait(ctx) {
		return none, p.ThrottledError()
	}
	if ctx.Err() != nil {
		return none, errNoAnswer
	}

	type outcome struct {
		reply R
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				p.errors.CountPanic(cause)
				done <- outcome{err: fmt.Errorf("%w: %v", errPanic, cause)}
			}
		}()
		p.metrics.requests.WithLabelValues(api.Name()).Inc()
		reply, err := send(s)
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
			return none, o.err
		}
		p.noteThrottle(s, api, throttleTime(o.reply))
		return o.reply, nil
	}
}

// awaitOpen leaves a slow opening to go on, so that it can serve the next cycle.
func (p *Pool) awaitOpen(ctx context.Context, s *Session) error {
	err := errNoAnswer
	select {
	case <-s.opened:
	case <-ctx.Done():
	}
	select {
	case <-s.opened:
		if err = s.openErr; err == nil {
			return nil
		}
	default:
	}
	return connectError{err, !s.reachedBefore && !slices.Contains(p.seeds, s.broker.Addr())}
}

func (p *Pool) session(to Route) *Session {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.sessions[to]
	if s == nil || s.life.Err() != nil {
		s = openSession(to.Address, p.security, s)
		p.sessions[to] = s
	}
	return s
}
