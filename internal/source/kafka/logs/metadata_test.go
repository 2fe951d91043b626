package logs

import (
	"context"
	"net"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/internal/source"
	"github.com/lagwatch/lagwatch/lag"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/internal/source/kafka/secure"
)

func TestMetadataFromBeforeAnElectionIsBehind(t *testing.T) {
	view := func(id string, epoch int32) *Cluster {
		return &Cluster{topics: map[string]*topic{"t": {Log: &lag.Log{ID: id, Partitions: make([]lag.LogPartition, 1)}, epochs: []int32{epoch}}}}
	}
	if !view("a", 1).olderThan(view("a", 2)) || view("a", 2).olderThan(view("a", 2)) || view("b", 0).olderThan(view("a", 2)) {
		t.Error("only a lower epoch of the same topic is older")
	}
}

func newTestReader(t *testing.T, address string, options Options) *Reader {
	failures := source.NewErrors(nil)
	pool := conn.NewPool([]string{address}, secure.Settings{}, conn.NewMetrics(), failures)
	t.Cleanup(pool.Close)
	return NewReader(pool, failures, options)
}

func TestSeedsAreAskedWhenEveryKnownBrokerIsSilent(t *testing.T) {
	_, address := testbed.StartFake(t)
	r := newTestReader(t, address, Options{})
	r.last = &Cluster{}
	for range 20 {
		silent, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer silent.Close()
		r.last.Brokers = append(r.last.Brokers, &Broker{Address: silent.Addr().String()})
	}
	testbed.Eventually(t, func() error {
		ctx, cancel := context.WithTimeout(t.Context(), 400*time.Millisecond)
		defer cancel()
		_, err := r.ReadMetadata(ctx)
		return err
	})
}
