package kafka_test

import (
	"crypto/tls"
	"net"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/prometheus/common/config"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/internal/source/kafka/secure"
	"github.com/lagwatch/lagwatch/lag"
)

// tappedListener hands out each connection that it accepts.
type tappedListener struct {
	net.Listener
	accepted chan net.Conn
}

func (l tappedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.accepted <- conn
	return lingering{conn}, nil
}

// lingering sends no reset, which on a real link is still a round trip away.
type lingering struct{ net.Conn }

func (lingering) Close() error { return nil }

func TestCleanCloseUnderTLSLeavesNoGap(t *testing.T) {
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	accepted := make(chan net.Conn, 100)
	_, address := testbed.StartFake(t, kfake.ListenFn(func(network, _ string) (net.Listener, error) {
		l, err := tls.Listen(network, "127.0.0.1:0", &tls.Config{Certificates: donor.TLS.Certificates})
		return tappedListener{l, accepted}, err
	}))
	_, c := watch(t, address, setup{Security: secure.Settings{TLS: &config.TLSConfig{InsecureSkipVerify: true}}})
	for range 4 {
		must(t, c.Collect(t.Context()).Err)
		conn := (<-accepted).(*tls.Conn)
		must(t, conn.CloseWrite())
		t.Cleanup(func() { conn.Close() })
	}
}

func TestSlowDescriptionCostsOnlyTheMembers(t *testing.T) {
	fake, proxy := testbed.StartProxiedFake(t)
	stageLag(t, proxy.Addr())
	controlListings(fake, func(reply *kmsg.ListGroupsResponse) {
		reply.Groups = []kmsg.ListGroupsResponseGroup{{Group: "g", GroupState: "Stable"}}
	})
	proxy.SetFault(func(api kmsg.Key) testbed.Fault {
		return map[kmsg.Key]testbed.Fault{kmsg.DescribeGroups: testbed.Stall}[api]
	})
	_, c := watch(t, proxy.Addr(), setup{})
	c.Configure(collector.Settings{Timeout: 400 * time.Millisecond})
	var snapshot *collector.Snapshot
	testbed.Eventually(t, func() error {
		snapshot = c.Collect(t.Context())
		return lagIsSix(snapshot)
	})
	if members := snapshot.Groups[0].Members; members != lag.Unknown {
		t.Errorf("%d members", members)
	}
}
