package doctor

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/internal/source/kafka/secure"
)

const (
	socketTimeout   = 4 * time.Second
	parallelBrokers = 16
)

var stepNames = map[secure.Step]string{
	secure.StepName: "name", secure.StepPort: "port", secure.StepTLS: "TLS", secure.StepKafka: "Kafka", secure.StepLogin: "login",
}

// attempt is how far one server got.
type attempt struct {
	Server
	security secure.Settings
	metadata *sarama.MetadataResponse // nil unless every step passed
}

// pass records the next step. They come in the order of secure.Step.
func (a *attempt) pass(outcome Outcome, detail string) {
	a.Steps = append(a.Steps, Step{stepNames[secure.Step(len(a.Steps))], outcome, detail}) //nolint:gosec // five at most
}

// failAt records a failure, which may undo steps: under TLS 1.3, a broker refuses a certificate only after the handshake.
func (a *attempt) failAt(step secure.Step, err error) {
	a.Steps = append(a.Steps[:step], Step{stepNames[step], Failed, strings.TrimPrefix(err.Error(), a.Address+": ")})
}

func connect(ctx context.Context, pool *conn.Pool, address string, security secure.Settings) attempt {
	a := attempt{Server: Server{Address: address}}
	config := sarama.NewConfig()
	var err error
	if a.security, err = security.For(address).Current(); err == nil {
		err = a.security.Apply(config)
	}
	if err != nil {
		a.Steps = []Step{{"settings", Failed, err.Error()}}
		return a
	}
	if !a.openSocket(ctx, config.Net.TLS.Config) {
		return a
	}

	// The exporter's own way to connect knows best why a handshake or a login fails.
	metadata, err := conn.Call(ctx, pool, conn.Route{Address: address}, kmsg.Metadata, func(s *conn.Session, b *sarama.Broker) (*sarama.MetadataResponse, error) {
		reply, err := b.GetMetadata(&sarama.MetadataRequest{Version: 4, Topics: []string{offsetsTopic}})
		return reply, s.ExplainHangUp(err)
	})
	if a.Steps[secure.StepTLS].Outcome == Failed && err != nil {
		a.failAt(secure.StepTLS, err)
		return a
	}
	a.pass(Passed, "")
	if login := a.security.SASL; login != nil {
		a.pass(Passed, strings.TrimSpace(string(login.Mechanism)+" "+login.Username))
	} else {
		a.pass(Off, "")
	}
	if a.metadata = metadata; err != nil {
		a.failAt(secure.FailedStep(err), err)
	}
	return a
}

// openSocket records the steps up to TLS, and reports whether the port is open.
func (a *attempt) openSocket(ctx context.Context, tlsConfig *tls.Config) bool {
	ctx, cancel := context.WithTimeout(ctx, socketTimeout)
	defer cancel()
	addresses, err := net.DefaultResolver.LookupHost(ctx, a.security.Host)
	if err != nil {
		a.failAt(secure.StepName, a.security.Explain(err, nil))
		return false
	}
	a.pass(Passed, strings.Join(addresses, ", "))

	socket, err := new(net.Dialer).DialContext(ctx, "tcp", a.Address)
	if err != nil {
		a.failAt(secure.StepPort, a.security.Explain(err, nil))
		return false
	}
	defer func() { _ = socket.Close() }()
	a.pass(Passed, socket.RemoteAddr().String())

	if tlsConfig == nil {
		a.pass(Off, "")
		return true
	}
	client := tls.Client(socket, tlsConfig)
	if err := client.HandshakeContext(ctx); err != nil {
		a.failAt(secure.StepTLS, err)
		return true
	}
	state := client.ConnectionState()
	leaf := state.PeerCertificates[0]
	a.pass(Passed, fmt.Sprintf("%s, %s, valid until %s", tls.VersionName(state.Version), leaf.Subject, leaf.NotAfter.Format(time.DateOnly)))
	return true
}

// checkAdvertised connects to each broker at the address that the cluster gives for it.
func checkAdvertised(ctx context.Context, pool *conn.Pool, metadata *sarama.MetadataResponse) Step {
	failures := make([]string, len(metadata.Brokers))
	var connecting errgroup.Group
	connecting.SetLimit(parallelBrokers)
	for i, b := range metadata.Brokers {
		connecting.Go(func() error {
			if _, err := pool.Version(ctx, conn.Route{Address: b.Addr()}, kmsg.Metadata, 0); err != nil {
				failures[i] = fmt.Sprintf("broker %d at %v", b.ID(), err)
			}
			return nil
		})
	}
	_ = connecting.Wait()

	const name = "advertised addresses"
	failures = slices.DeleteFunc(failures, func(failure string) bool { return failure == "" })
	reached := fmt.Sprintf("%d of %d brokers answer", len(metadata.Brokers)-len(failures), len(metadata.Brokers))
	if len(failures) > 0 {
		return Step{name, Failed, reached + "; " + slices.Min(failures)}
	}
	return Step{name, Passed, reached}
}
