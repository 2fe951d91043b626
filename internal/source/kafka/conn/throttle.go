package conn

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// quotaMemory is how long a quota is still named after its throttle has ended.
	quotaMemory = time.Minute

	// maxThrottle keeps one absurd reply from silencing a connection for weeks.
	maxThrottle = 5 * time.Minute
)

// throttle is when a connection may send again. A broker that enforces a quota
// replies at once, says how long to wait, and ignores the connection until then.
type throttle struct{ until atomic.Pointer[time.Time] }

func (t *throttle) remaining() time.Duration {
	if until := t.until.Load(); until != nil {
		return max(0, time.Until(*until))
	}
	return 0
}

// wait reports false if ctx ends before the throttle does.
func (t *throttle) wait(ctx context.Context) bool {
	remaining := t.remaining()
	if remaining == 0 {
		return true
	}
	select {
	case <-time.After(remaining):
		return true
	case <-ctx.Done():
		return false
	}
}

// quotaHistory holds when the last throttle of each sort ends.
type quotaHistory struct {
	mu           sync.Mutex
	fetch, other time.Time
}

func (p *Pool) noteThrottle(s *Session, api kmsg.Key, wait time.Duration) {
	if wait = min(wait, maxThrottle); wait <= 0 {
		return
	}
	until := time.Now().Add(wait)
	s.throttle.until.Store(&until)
	p.metrics.throttled.WithLabelValues(api.Name()).Add(wait.Seconds())

	p.quotas.mu.Lock()
	defer p.quotas.mu.Unlock()
	last := &p.quotas.other
	if api == kmsg.Fetch {
		last = &p.quotas.fetch
	}
	if until.After(*last) {
		*last = until
	}
}

// Quota names the quota that has throttled this pool within the last minute, or
// is empty. A reply does not say which it was, but only Fetch counts against the
// byte rate, while every request counts against the request percentage.
func (p *Pool) Quota() string {
	p.quotas.mu.Lock()
	defer p.quotas.mu.Unlock()
	switch {
	case time.Since(p.quotas.other) < quotaMemory:
		return "request_percentage"
	case time.Since(p.quotas.fetch) < quotaMemory:
		return "consumer_byte_rate or request_percentage"
	}
	return ""
}

// ThrottledFor returns how long a request on the route would have to wait.
func (p *Pool) ThrottledFor(to Route) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.sessions[to]; s != nil {
		return s.throttle.remaining()
	}
	return 0
}

// ThrottledError wraps ErrThrottled, and names the quota.
func (p *Pool) ThrottledError() error {
	return fmt.Errorf("%w: lagwatch is over its %s quota", ErrThrottled, p.Quota())
}

// timeoutError says why a request never got its turn on the connection.
func (p *Pool) timeoutError(s *Session) error {
	if s.throttle.remaining() > 0 {
		return p.ThrottledError()
	}
	return errNoAnswer
}

// throttleTime reads the wait from a reply. sarama keeps its accessor private,
// so each of its reply types that lagwatch uses needs a case here.
func throttleTime(reply any) time.Duration {
	var millis int32
	switch r := reply.(type) {
	case kmsg.ThrottleResponse:
		// Before Kafka 2.0 the broker held the reply back itself, and the wait is over.
		if wait, afterReply := r.Throttle(); afterReply {
			millis = wait
		}
	case *sarama.MetadataResponse:
		millis = r.ThrottleTimeMs
	case *sarama.OffsetResponse:
		millis = r.ThrottleTimeMs
	case *sarama.OffsetFetchResponse:
		millis = r.ThrottleTimeMs
	case *sarama.ListGroupsResponse:
		millis = r.ThrottleTime
	case *sarama.DescribeGroupsResponse:
		millis = r.ThrottleTimeMs
	case *sarama.ConsumerGroupDescribeResponse:
		return r.ThrottleTime
	case *sarama.DescribeConfigsResponse:
		return r.ThrottleTime
	case *sarama.FindCoordinatorResponse:
		return r.ThrottleTime
	}
	return time.Duration(millis) * time.Millisecond
}
