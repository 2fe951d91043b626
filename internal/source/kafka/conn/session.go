package conn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"
	"github.com/rcrowley/go-metrics"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/source/kafka/secure"
)

const (
	clientID = "lagwatch"

	// openTimeout covers the dial, TLS and SASL together.
	openTimeout = 5 * time.Second
	dialTimeout = 4 * time.Second // Go divides it among a host name's addresses
)

var configureSarama = sync.OnceFunc(func() {
	metrics.UseNilMetrics = true
	sarama.PanicHandler = reportBackgroundPanic
})

// Session is one connection, from its opening to its first error. sarama takes
// no context, so a request is cancelled by closing the socket under it.
type Session struct {
	life          context.Context
	close         context.CancelFunc
	security      secure.Settings
	broker        *sarama.Broker
	socket        socket
	throttle      *throttle // shared with earlier sessions: reconnecting must not evade a quota
	reachedBefore bool      // an earlier session on this route opened

	opened   chan struct{} // closed once the three fields below are set
	openErr  error
	hasLogin bool
	versions map[kmsg.Key]int16

	used              atomic.Bool
	busy              chan struct{} // holds a token while a request is in flight
	correlationID     int32         // of the last kmsg request
	lastSaramaRequest atomic.Pointer[time.Time]
}

// openSession connects in the background. previous is the session that it replaces, or nil.
func openSession(address string, security secure.Settings, previous *Session) *Session {
	configureSarama()
	s := &Session{security: security.For(address), broker: sarama.NewBroker(address), throttle: &throttle{}, opened: make(chan struct{}), busy: make(chan struct{}, 1)}
	if previous != nil {
		s.throttle, s.reachedBefore = previous.throttle, previous.reachedBefore || previous.hasOpened()
	}
	s.life, s.close = context.WithCancel(context.Background())
	s.socket.life = s.life

	go func() {
		timeout := time.AfterFunc(openTimeout, s.close)
		err := s.open()
		if !timeout.Stop() {
			err = s.explain(fmt.Errorf("the handshake took over %s: %w", openTimeout, context.DeadlineExceeded))
		}
		if s.openErr = err; err != nil {
			s.close()
		}
		close(s.opened)

		<-s.life.Done()
		_ = s.broker.Close() // it may never have connected
	}()
	return s
}

func (s *Session) open() error {
	config := sarama.NewConfig()
	config.ClientID = clientID
	config.Version = sarama.MaxVersion // only a ceiling: requests are lowered to what the broker knows
	config.Metadata.AllowAutoTopicCreation = false
	config.Net.ReadTimeout = 5 * time.Minute // each call has its own deadline
	config.Net.Proxy.Enable, config.Net.Proxy.Dialer = true, &s.socket
	if err := s.security.Apply(config); err != nil {
		return err
	}
	// The socket does the TLS, so that kmsg requests can use the same stream.
	if config.Net.TLS.Enable {
		s.socket.tls, config.Net.TLS.Enable, config.Net.TLS.Config = config.Net.TLS.Config, false, nil
	}
	s.hasLogin = config.Net.SASL.Enable
	if err := s.broker.Open(config); err != nil {
		return err
	}
	if _, err := s.broker.Connected(); err != nil {
		return s.explain(err)
	}

	// sarama keeps its own table of versions private.
	s.noteSaramaRequest()
	reply, err := s.broker.ApiVersions(&sarama.ApiVersionsRequest{})
	if err != nil {
		return s.explain(err)
	}
	s.versions = map[kmsg.Key]int16{}
	for _, api := range reply.ApiKeys {
		s.versions[kmsg.Key(api.ApiKey)] = api.MaxVersion
	}
	return nil
}

func (s *Session) hasOpened() bool {
	select {
	case <-s.opened:
		return s.openErr == nil
	default:
		return false
	}
}

// Version returns the highest version of an API that both sides speak.
func (s *Session) Version(api kmsg.Key, ours int16) int16 { return min(ours, s.versions[api]) }

func (s *Session) offers(api kmsg.Key) error {
	if _, ok := s.versions[api]; !ok {
		return fmt.Errorf("the broker does not offer %s: %w", api.Name(), errors.ErrUnsupported)
	}
	return nil
}

// ExplainHangUp names the likely cause if the broker closed the connection in reply
// to its first real request, as a listener that wants SASL does. It returns any
// other error, and nil, unchanged.
func (s *Session) ExplainHangUp(err error) error {
	if err != nil && s.hungUp(err) {
		return s.explain(err)
	}
	return err
}

func (s *Session) explain(err error) error { return s.security.Explain(err, s.socket.firstBytes()) }

// hungUp also recognises a clean close under TLS, which the socket does not see.
func (s *Session) hungUp(err error) bool {
	return s.socket.broken.Load() || s.life.Err() != nil || errors.Is(err, io.EOF) || errors.Is(err, sarama.ErrNotConnected)
}

// classify tells a reply that could not be decoded from a connection that broke.
func (s *Session) classify(err error) error {
	_, fromBroker := errors.AsType[sarama.KError](err)
	if fromBroker || errors.Is(err, errPanic) || secure.IsLoginError(err) || s.hungUp(err) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrUndecodable, err)
}
