package conn

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/internal/source"

	"github.com/IBM/sarama"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/internal/source/kafka/secure"
)

func newTestPool(t *testing.T, seed string, log *slog.Logger) *Pool {
	p := NewPool([]string{seed}, secure.Settings{}, NewMetrics(), source.NewErrors(log))
	t.Cleanup(p.Close)
	return p
}

func listWithSarama(ctx context.Context, p *Pool, to Route) error {
	_, err := Call(ctx, p, to, kmsg.ListGroups, func(_ *Session, b *sarama.Broker) (*sarama.ListGroupsResponse, error) {
		return b.ListGroups(&sarama.ListGroupsRequest{Version: 4})
	})
	return err
}

func listWithKmsg(ctx context.Context, p *Pool, to Route) error {
	_, err := Request[*kmsg.ListGroupsResponse](ctx, p, to, kmsg.NewPtrListGroupsRequest(), 4)
	return err
}

func TestSaramaAndKmsgShareOneConnection(t *testing.T) {
	_, proxy := testbed.StartProxiedFake(t)
	p := newTestPool(t, proxy.Addr(), nil)
	var running sync.WaitGroup
	for _, list := range []func(context.Context, *Pool, Route) error{listWithSarama, listWithKmsg, listWithSarama, listWithKmsg} {
		running.Go(func() {
			for range 50 {
				if err := list(t.Context(), p, Route{Address: proxy.Addr()}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	running.Wait()
	if traffic := proxy.Traffic(); traffic.Connections != 1 || traffic.Requests[kmsg.ListGroups] != 200 {
		t.Errorf("got %+v", traffic)
	}
}

func TestBufferIsUsedAgainUnlessARequestFailed(t *testing.T) {
	_, proxy := testbed.StartProxiedFake(t)
	p, to := newTestPool(t, proxy.Addr(), nil), Route{Address: proxy.Addr()}
	var buffer Buffer
	list := func(ctx context.Context) error {
		_, err := RequestInto[*kmsg.ListGroupsResponse](ctx, p, to, kmsg.NewPtrListGroupsRequest(), 4, &buffer)
		return err
	}
	if err := list(t.Context()); err != nil {
		t.Fatal(err)
	}
	first := &buffer.bytes[0]
	if err := list(t.Context()); err != nil || &buffer.bytes[0] != first {
		t.Errorf("the second reply has other memory, or failed: %v", err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	proxy.SetFault(func(kmsg.Key) testbed.Fault {
		cancel()
		return testbed.Stall
	})
	if err := list(ctx); err == nil || buffer.bytes != nil {
		t.Errorf("after %v, the buffer kept memory that the abandoned read may write to", err)
	}
}

func TestAPIThatIsNotOffered(t *testing.T) {
	_, address := testbed.StartFake(t)
	_, err := Request[*kmsg.EnvelopeResponse](t.Context(), newTestPool(t, address, nil), Route{Address: address}, kmsg.NewPtrEnvelopeRequest(), 0)
	if !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}

func TestThrottleHoldsBackTheNextRequest(t *testing.T) {
	for _, list := range []func(context.Context, *Pool, Route) error{listWithSarama, listWithKmsg} {
		fake, proxy := testbed.StartProxiedFake(t)
		fake.ControlKey(int16(kmsg.ListGroups), func(request kmsg.Request) (kmsg.Response, error, bool) {
			reply := request.ResponseKind().(*kmsg.ListGroupsResponse)
			reply.ThrottleMillis = 200_000
			return reply, nil, true
		})
		p, to := newTestPool(t, proxy.Addr(), nil), Route{Address: proxy.Addr()}
		if err := list(t.Context(), p, to); err != nil {
			t.Fatal(err)
		}

		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		err := list(ctx, p, to)
		cancel()
		if !errors.Is(err, ErrThrottled) || !strings.Contains(err.Error(), "request_percentage") || proxy.Traffic().Requests[kmsg.ListGroups] != 1 {
			t.Errorf("got %v after %v", err, proxy.Traffic().Requests)
		}
		if seconds := testutil.ToFloat64(p.metrics.throttled.WithLabelValues("ListGroups")); seconds != 200 {
			t.Errorf("counted %v seconds", seconds)
		}
		if err := list(t.Context(), p, Route{proxy.Addr(), RecordsLane}); err != nil {
			t.Errorf("another lane: %v", err)
		}
	}
}

func TestPanicIsLoggedWithItsStackAndCounted(t *testing.T) {
	_, address := testbed.StartFake(t)
	var log bytes.Buffer
	p, to := newTestPool(t, address, slog.New(slog.NewTextHandler(&log, nil))), Route{Address: address}
	_, err := Call(t.Context(), p, to, kmsg.Metadata, func(_ *Session, b *sarama.Broker) (*sarama.MetadataResponse, error) {
		return b.GetMetadata(nil)
	})
	if !errors.Is(err, errPanic) || errors.Is(err, ErrUndecodable) || !strings.Contains(log.String(), "sarama.(*Broker).GetMetadata") {
		t.Errorf("got %v, and the log:\n%s", err, &log)
	}
	sarama.PanicHandler("on sarama's own goroutine")
	if n := testutil.ToFloat64(p.errors.WithLabelValues(source.StagePanic)); n != 2 || !strings.Contains(log.String(), "own goroutine") {
		t.Errorf("counted %v panics", n)
	}
	if err := listWithSarama(t.Context(), p, to); err != nil {
		t.Errorf("the next request: %v", err)
	}
}
