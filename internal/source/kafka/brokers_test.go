package kafka_test

import (
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/lag"
)

func TestSeedThatAdvertisesADeadAddress(t *testing.T) {
	fake, address := testbed.StartFake(t)
	dead, err := net.ResolveTCPAddr("tcp", testbed.FreeAddr())
	must(t, err)
	fake.ControlKey(int16(kmsg.Metadata), func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		reply := request.ResponseKind().(*kmsg.MetadataResponse)
		reply.Brokers = []kmsg.MetadataResponseBroker{{Host: dead.IP.String(), Port: int32(dead.Port)}}
		return reply, nil, true
	})
	_, c := watch(t, address, setup{})
	for range 3 {
		if err := c.Collect(t.Context()).Err; err == nil || !strings.Contains(err.Error(), dead.String()) || !strings.Contains(err.Error(), "advertised.listeners") {
			t.Errorf("got %v", err)
		}
	}
}

// Redpanda answers DescribeConfigs for a broker, but has no such setting.
func TestBrokerWithoutOffsetsRetention(t *testing.T) {
	fake, address := testbed.StartFake(t)
	stageLag(t, address)
	fake.ControlKey(int16(kmsg.DescribeConfigs), func(request kmsg.Request) (kmsg.Response, error, bool) {
		reply := request.ResponseKind().(*kmsg.DescribeConfigsResponse)
		for _, asked := range request.(*kmsg.DescribeConfigsRequest).Resources {
			reply.Resources = append(reply.Resources, kmsg.DescribeConfigsResponseResource{ResourceType: asked.ResourceType, ResourceName: asked.ResourceName})
		}
		return reply, nil, true
	})
	_, c := watch(t, address, setup{})
	want := lag.Feature{Name: "topic_configs", Missing: "a broker that reports offsets.retention.minutes"}
	if features := c.Collect(t.Context()).Features; !slices.Contains(features, want) {
		t.Errorf("got %v", features)
	}
}
