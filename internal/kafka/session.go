package kafka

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

	"github.com/lagwatch/lagwatch/internal/kafka/secure"
)

const (
	// openTimeout covers the dial, TLS and SASL together.
	openTimeout = 5 * time.Second
	dialTimeout = 4 * time.Second // Go shares it among a name's addresses

	// maxBatchBytes is the most that one record batch may decompress to.
	maxBatchBytes = 64 << 20
)

var errNoAnswer = errors.New("no answer in time")

var configureSarama = sync.OnceFunc(func() {
	metrics.UseNilMetrics = true
	sarama.MaxDecompressedBatchSize = maxBatchBytes
	// A panic on one of sarama's goroutines then costs a connection, not the process.
	sarama.PanicHandler = func(any) {}
})

// session is one connection, from its opening to its first error. sarama takes
// no context, so a call is cancelled by closing the socket under it.
type session struct {
	born  time.Time
	life  context.Context
	close context.CancelFunc
	used  atomic.Bool

	security secure.Settings
	broker   *sarama.Broker
	socket   socket

	opened   chan struct{} // closed once the two fields below are set
	openErr  error
	versions map[kmsg.Key]int16
}

func openSession(address string, security secure.Settings) *session {
	configureSarama()
	s := &session{born: time.Now(), security: security, broker: sarama.NewBroker(address), opened: make(chan struct{})}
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

func (s *session) open() error {
	config := sarama.NewConfig()
	config.ClientID = "lagwatch"
	config.Version = sarama.MaxVersion // only a ceiling: requests are lowered to what the broker knows
	config.Metadata.AllowAutoTopicCreation = false
	config.Net.ReadTimeout = 5 * time.Minute // each call has its own deadline
	config.Net.Proxy.Enable, config.Net.Proxy.Dialer = true, &s.socket
	if err := s.security.Apply(config); err != nil {
		return err
	}
	if err := s.broker.Open(config); err != nil {
		return err
	}
	if _, err := s.broker.Connected(); err != nil {
		return s.explain(err)
	}

	// sarama keeps its own table of versions private.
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

func (s *session) explain(err error) error { return s.security.Explain(err, s.socket.firstBytes()) }

// version is the highest version of an API that both sides speak.
func (s *session) version(api kmsg.Key, ours int16) int16 { return min(ours, s.versions[api]) }

// hungUp also knows a clean close under TLS, which the socket does not see.
func (s *session) hungUp(err error) bool {
	return s.socket.broken.Load() || errors.Is(err, io.EOF) || errors.Is(err, sarama.ErrNotConnected)
}

// classify tells a reply that made no sense from a connection that broke.
func (s *session) classify(err error) error {
	_, fromBroker := errors.AsType[sarama.KError](err)
	if fromBroker || secure.IsLoginError(err) || s.hungUp(err) {
		return err
	}
	return fmt.Errorf("%w: %w", errUndecodable, err)
}
