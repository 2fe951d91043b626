package conn

import (
	"errors"
	"sync"

	"github.com/IBM/sarama"
)

var (
	// ErrUndecodable marks a reply that arrived whole but could not be decoded.
	ErrUndecodable = errors.New("the reply cannot be decoded")

	// ErrThrottled marks a request that ran out of time while a quota held it back.
	ErrThrottled = errors.New("throttled by the broker")

	errNoAnswer = errors.New("no answer in time")
	errPanic    = errors.New("the Kafka client panicked")
)

// connectError is a failure to open a connection or to log in.
type connectError struct {
	cause      error
	advertised bool // the address came from the cluster, and has never worked
}

func (e connectError) Unwrap() error { return e.cause }

func (e connectError) Error() string {
	if e.advertised {
		return e.cause.Error() + " (the cluster gave this address: check the broker's advertised.listeners)"
	}
	return e.cause.Error()
}

// IsConnectError reports whether err is a failure to connect or to log in.
func IsConnectError(err error) bool {
	_, ok := errors.AsType[connectError](err)
	return ok
}

// Answered reports whether err came from a broker that is up and replying.
func Answered(err error) bool {
	_, refused := errors.AsType[sarama.KError](err)
	return !IsConnectError(err) && (refused || errors.Is(err, ErrUndecodable) || errors.Is(err, ErrThrottled))
}

// CodeError returns a Kafka error code as a sarama.KError, or nil for success.
func CodeError[Code ~int16](code Code) error {
	if code == 0 {
		return nil
	}
	return sarama.KError(code)
}

// openPools has each *Pool that is open as a key.
var openPools sync.Map

// reportBackgroundPanic handles a panic on one of sarama's own goroutines, which
// then costs a connection and not the process. sarama's handler is global and does
// not say whose connection it was, so every cluster reports it.
func reportBackgroundPanic(cause any) {
	for p := range openPools.Range {
		p.(*Pool).errors.CountPanic(cause)
	}
}
