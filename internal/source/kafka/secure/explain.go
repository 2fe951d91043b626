package secure

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"syscall"

	"github.com/IBM/sarama"
	"github.com/jcmturner/gokrb5/v8/krberror"
)

// Explain names the cause of err, which is why a new connection failed before
// or at its first request. first holds the first few bytes that the peer sent,
// below TLS. The result is one line, and wraps err.
func (s Settings) Explain(err error, first []byte) error {
	if err == nil {
		return nil
	}
	if _, ours := errors.AsType[setupError](err); ours {
		return err
	}
	s, _ = s.Current() // a file that has just become unreadable only makes the advice vaguer
	for _, c := range []struct {
		step    Step
		explain func(error, []byte) string
	}{{StepName, explainName}, {StepPort, explainDial}, {StepTLS, s.explainTLS}, {StepLogin, s.explainLogin}, {StepKafka, s.explainPeer}, {StepLogin, s.explainHangUp}} {
		if cause := c.explain(err, first); cause != "" {
			return explained{c.step, strings.Join(strings.Fields(cause), " "), err}
		}
	}
	return err
}

// Step is a part of opening a connection.
type Step uint8

// The steps, in order.
const (
	StepName Step = iota
	StepPort
	StepTLS
	StepKafka // the peer answers as a broker does
	StepLogin
)

// FailedStep returns the step at which a connection failed, given what Explain made of the error.
func FailedStep(err error) Step {
	if e, ok := errors.AsType[explained](err); ok {
		return e.step
	}
	if IsLoginError(err) {
		return StepLogin
	}
	return StepKafka
}

// IsLoginError reports whether err comes from a login. Any request may fail so,
// since sarama logs in again when the broker's session runs out.
func IsLoginError(err error) bool {
	_, ours := errors.AsType[setupError](err)
	return ours || errors.Is(err, sarama.ErrSASLAuthenticationFailed) || errors.Is(err, sarama.ErrIllegalSASLState) ||
		errors.Is(err, sarama.ErrUnsupportedSASLMechanism) || isKerberosError(err)
}

func isKerberosError(err error) bool { return errors.As(err, new(krberror.Krberror)) }

type explained struct {
	step  Step
	cause string
	err   error
}

func (e explained) Error() string { return e.cause }
func (e explained) Unwrap() error { return e.err }

func explainName(err error, _ []byte) string {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Sprintf("cannot resolve the host name %q: %s", dns.Name, dns.Err)
	}
	return ""
}

func explainDial(err error, _ []byte) string {
	op, ok := errors.AsType[*net.OpError](err)
	switch {
	case !ok || op.Op != "dial":
		return ""
	case errors.Is(err, syscall.ECONNREFUSED):
		return "connection refused: nothing listens at that address"
	case op.Timeout():
		return "timed out while connecting: check the address and any firewall"
	}
	return "cannot connect: " + op.Err.Error()
}

func (s Settings) explainTLS(err error, first []byte) string {
	if s.TLS == nil {
		if isTLS(first) {
			return "the port speaks TLS, and lagwatch sent plain text: turn TLS on (--tls.enabled, or security.protocol)"
		}
		return ""
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return "the broker's certificate is signed by an unknown CA: give the CA's certificate (--tls.ca-file, or ssl.truststore.location)"
	}
	if name, ok := errors.AsType[x509.HostnameError](err); ok {
		return s.explainHostName(name)
	}
	if invalid, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "the broker's certificate is not valid: " + invalid.Err.Error()
	}
	if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" {
		if s.TLS.CertFile == "" && s.TLS.Cert == "" && s.TLS.KeyFile == "" {
			return fmt.Sprintf("the broker refused the TLS handshake (%v): give a client certificate "+
				"(--tls.cert-file and --tls.key-file, or ssl.keystore.location), or check the TLS versions", alert.Err)
		}
		return fmt.Sprintf("the broker refused the TLS handshake (%v): check the client certificate and the TLS versions", alert.Err)
	}
	if len(first) == 0 && hungUp(err) {
		return "the peer hung up on the TLS handshake, as a plain-text Kafka port does: turn TLS off, or use the TLS port"
	}
	if len(first) > 0 && !isTLS(first) {
		return fmt.Sprintf("the port does not speak TLS, and may not be Kafka: it sent %q", first)
	}
	return ""
}

func (s Settings) explainHostName(e x509.HostnameError) string {
	commonName := e.Certificate.Subject.CommonName
	switch {
	case len(e.Certificate.IPAddresses) == 0 && len(e.Certificate.DNSNames) == 0 && strings.EqualFold(commonName, e.Host) && net.ParseIP(e.Host) == nil:
		return fmt.Sprintf("the broker's certificate has %q only as its common name: set --tls.accept-common-name, which still checks the CA", commonName)
	case len(e.Certificate.IPAddresses) == 0 && len(e.Certificate.DNSNames) == 0:
		return fmt.Sprintf("the broker's certificate is for another name (it has only the common name %q): "+
			"set --tls.accept-common-name, which still checks the CA, and --tls.server-name", commonName)
	case s.HostCheck == CommonNameToo:
		return fmt.Sprintf("the broker's certificate is for another name (%v): use that name, or set --tls.server-name or an empty ssl.endpoint.identification.algorithm", e)
	default:
		return fmt.Sprintf("the broker's certificate is for another name (%v): use that name, or set --tls.server-name", e)
	}
}

func (s Settings) explainLogin(err error, _ []byte) string {
	if s.SASL == nil {
		return ""
	}
	refused := errors.Is(err, sarama.ErrSASLAuthenticationFailed)
	switch mechanism := s.SASL.Mechanism; {
	case errors.Is(err, sarama.ErrUnsupportedSASLMechanism):
		return fmt.Sprintf("the broker does not offer the SASL mechanism %s on this port", mechanism)
	case errors.Is(err, sarama.ErrIllegalSASLState):
		return "the port takes no SASL login: turn SASL off, or use the SASL port"
	case refused && (mechanism == OAuth || mechanism == AWSIAM):
		return "the broker refused the token: " + err.Error()
	case refused && mechanism == Kerberos:
		return "the broker refused the Kerberos ticket: " + err.Error()
	case refused:
		return fmt.Sprintf("the broker refused the login of %q with %s: wrong username or password", s.SASL.Username, mechanism)
	case isKerberosError(err):
		return "the Kerberos login failed: " + err.Error()
	}
	return ""
}

func (s Settings) explainPeer(err error, first []byte) string {
	_, undecodable := errors.AsType[sarama.PacketDecodingError](err)
	switch {
	case s.TLS == nil && len(first) > 0 && first[0] != 0: // Kafka's first answer is far below 16 MiB
		return fmt.Sprintf("the port is not Kafka: it sent %q", first)
	case undecodable:
		return "the port is not Kafka: its answer cannot be decoded"
	case len(first) == 0 && hungUp(err):
		return "the peer hung up without a word: the port is not Kafka, wants TLS, or the broker is stopping"
	case len(first) == 0 && (errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded)):
		return "connected, but got no answer: the port is not Kafka, or the broker hangs"
	}
	return ""
}

// explainHangUp is for a broker that has answered, and so is Kafka.
func (s Settings) explainHangUp(err error, _ []byte) string {
	switch {
	case hungUp(err) && s.SASL != nil:
		return "the broker hung up during the login: check the username, password and mechanism"
	case hungUp(err) && s.TLS != nil:
		return "the broker hung up after the greeting: it probably wants a SASL login (--sasl.enabled, or security.protocol) or a client certificate"
	case hungUp(err):
		return "the broker hung up after the greeting: it probably wants a SASL login (--sasl.enabled, or security.protocol)"
	}
	return ""
}

// isTLS recognises the header of an alert or a handshake record.
func isTLS(first []byte) bool {
	return len(first) >= 2 && (first[0] == 0x15 || first[0] == 0x16) && first[1] == 3
}

func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}
