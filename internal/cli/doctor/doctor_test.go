package doctor_test

import (
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/cli/doctor"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

func TestAHealthyClusterHasNoFault(t *testing.T) {
	_, address := testbed.StartFake(t)
	r := doctor.Examine(t.Context(), doctor.Target{Servers: []string{testbed.FreeAddr(), address}, Groups: []string{"g"}})
	if r.FoundFault() || !strings.Contains(r.Summary(), "login off, advertised addresses ok, Describe on groups ok") {
		t.Errorf("one server that works is enough, but got:\n%s", r)
	}
}

func TestEachDeadServerIsListed(t *testing.T) {
	a, b := testbed.FreeAddr(), testbed.FreeAddr()
	r := doctor.Examine(t.Context(), doctor.Target{Servers: []string{a, b}})
	if want := a + ": name ok, port failed; " + b + ": name ok, port failed"; r.Summary() != want || !strings.Contains(r.String(), "failed  port: connection refused") {
		t.Errorf("want %q, got %q and:\n%s", want, r.Summary(), r)
	}
}

func TestADeadAdvertisedAddressIsNamed(t *testing.T) {
	fake, address := testbed.StartFake(t)
	dead := testbed.FreeAddr()
	fake.ControlKey(kmsg.Metadata.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		host, port, _ := net.SplitHostPort(dead)
		number, _ := strconv.ParseInt(port, 10, 32)
		reply := request.ResponseKind().(*kmsg.MetadataResponse)
		reply.Brokers = []kmsg.MetadataResponseBroker{{NodeID: 7, Host: host, Port: int32(number)}}
		return reply, nil, true
	})
	r := doctor.Examine(t.Context(), doctor.Target{Servers: []string{address}})
	if text := r.String(); !r.FoundFault() || !strings.Contains(text, "0 of 1 brokers answer; broker 7 at "+dead) || !strings.Contains(text, "advertised.listeners") {
		t.Errorf("want the broker, its address and the setting, got:\n%s", r)
	}
}
