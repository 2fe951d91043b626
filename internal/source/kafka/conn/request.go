package conn

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// loginCheckInterval is how recently sarama must have sent a request for a SASL
// session to count as fresh. sarama logs in again only before its own requests,
// once 85 to 95% of the session has passed, so this is safe for sessions of 2 s
// or longer. A shorter one is closed by the broker, and the request is retried.
const loginCheckInterval = 100 * time.Millisecond

var formatter = kmsg.NewRequestFormatter(kmsg.FormatterClientID(clientID))

// Request sends a kmsg request, and returns when ctx ends at the latest. R is the
// type of its reply, such as *kmsg.FetchResponse. The request goes out at
// maxVersion or the broker's highest, whichever is lower, and the reply's Version
// says which. If the broker does not offer the API, the error wraps
// errors.ErrUnsupported. Do not reuse the request after an error.
func Request[R kmsg.Response](ctx context.Context, p *Pool, to Route, request kmsg.Request, maxVersion int16) (R, error) {
	return RequestInto[R](ctx, p, to, request, maxVersion, new(Buffer))
}

// Buffer is memory that one reply after another is read into. The zero value is ready.
type Buffer struct{ bytes []byte }

// RequestInto is like Request, but the reply is valid only until the buffer is used again.
func RequestInto[R kmsg.Response](ctx context.Context, p *Pool, to Route, request kmsg.Request, maxVersion int16, buffer *Buffer) (R, error) {
	// A read that has timed out may still write, so only a success gives the memory back.
	memory := buffer.bytes
	buffer.bytes = nil
	api := kmsg.Key(request.Key())
	reply, err := call(ctx, p, to, api, func(s *Session) (reply R, err error) {
		if err := s.renewLogin(); err != nil {
			return reply, err
		}
		request.SetVersion(s.Version(api, min(maxVersion, request.MaxVersion())))
		reply = request.ResponseKind().(R)
		return reply, s.roundTrip(request, reply, &memory)
	})
	if err == nil {
		buffer.bytes = memory
	}
	return reply, err
}

func (s *Session) noteSaramaRequest() { s.lastSaramaRequest.Store(new(time.Now())) }

// renewLogin has sarama send its cheapest request, so that it re-authenticates if that is due.
func (s *Session) renewLogin() error {
	if !s.hasLogin || time.Since(*s.lastSaramaRequest.Load()) < loginCheckInterval {
		return nil
	}
	s.noteSaramaRequest()
	_, err := s.broker.ApiVersions(&sarama.ApiVersionsRequest{})
	return err
}

// roundTrip uses the connection directly. That is safe while s.busy is held,
// because sarama reads from it only when it awaits a reply of its own.
func (s *Session) roundTrip(request kmsg.Request, reply kmsg.Response, memory *[]byte) error {
	stream := s.socket.stream
	if err := stream.SetDeadline(time.Time{}); err != nil { // sarama leaves its last one behind
		return err
	}
	s.correlationID++
	if _, err := stream.Write(formatter.AppendRequest(nil, request, s.correlationID)); err != nil {
		return err
	}

	var header [8]byte
	if _, err := io.ReadFull(stream, header[:]); err != nil {
		return err
	}
	size, id := int32(binary.BigEndian.Uint32(header[:])), int32(binary.BigEndian.Uint32(header[4:]))
	if id != s.correlationID || size < 4 || size > sarama.MaxResponseSize {
		return fmt.Errorf("it has %d bytes and correlation id %d, where id %d and at most %d bytes were expected", size, id, s.correlationID, sarama.MaxResponseSize)
	}
	*memory = slices.Grow((*memory)[:0], int(size-4))[:size-4]
	body := kbin.Reader{Src: *memory}
	if _, err := io.ReadFull(stream, body.Src); err != nil {
		return err
	}
	if reply.IsFlexible() && request.Key() != kmsg.ApiVersions.Int16() {
		kmsg.SkipTags(&body)
	}
	return reply.ReadFrom(body.Src)
}
