package conn

import (
	"context"
	"crypto/tls"
	"net"
	"sync"
	"sync/atomic"
)

// socket is sarama's dialer and the connection that it dialled.
type socket struct {
	net.Conn // the TCP connection, below TLS
	life     context.Context
	tls      *tls.Config // nil for plain text
	stream   net.Conn    // what Kafka's protocol is spoken on: the socket itself, or TLS over it
	received atomic.Int64
	broken   atomic.Bool

	mu    sync.Mutex
	first []byte // the first bytes that the peer sent, which tell what kind of server it is
}

func (s *socket) Dial(network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(s.life, network, address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(s.life, func() { _ = conn.Close() })
	s.Conn, s.stream = conn, s
	if s.tls != nil {
		config := s.tls.Clone()
		if config.ServerName == "" {
			config.ServerName, _, _ = net.SplitHostPort(address) // it was dialled, so it is valid
		}
		s.stream = tls.Client(s, config)
	}
	return s.stream, nil
}

func (s *socket) Read(p []byte) (int, error) {
	const kept = 8
	n, err := s.Conn.Read(p)
	if before := s.received.Add(int64(n)) - int64(n); before < kept {
		s.mu.Lock()
		s.first = append(s.first, p[:min(n, kept-int(before))]...)
		s.mu.Unlock()
	}
	return n, s.note(err)
}

func (s *socket) Write(p []byte) (int, error) {
	n, err := s.Conn.Write(p)
	return n, s.note(err)
}

func (s *socket) note(err error) error {
	if err != nil {
		s.broken.Store(true)
	}
	return err
}

func (s *socket) firstBytes() []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.first
}
