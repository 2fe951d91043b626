package datahub

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"time"

	"github.com/lagwatch/lagwatch/collector"
)

var (
	errOtherEvent = errors.New("the server did not hand over the event that was asked for")
	errNoTime     = errors.New("the event has no time")
)

// Peek takes every offset for an event, since these topics have no transaction
// markers. With RecordTimes it also reads the event's time, once for as long as
// the checkpoint stands still. A poll that fails is tried again in the next
// cycle, and when the server is busy, the rest wait for it too.
func (s *Source) Peek(ctx context.Context, probes []collector.Probe) {
	for i := range probes {
		p := &probes[i]
		if !s.options.RecordTimes {
			p.First = &collector.Record{Offset: p.From}
			continue
		}
		at, err := s.eventTime(ctx, p)
		if err != nil {
			s.failures.WithLabelValues(stageEvent).Inc()
			if !s.timesFault {
				s.options.Log.Warn("Cannot read the time of a DataHub event", "topic", p.Topic, "err", err)
			}
		}
		s.timesFault = err != nil
		if hasStatus(err, http.StatusTooManyRequests) || errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return
		}
		if err == nil || errors.Is(err, errNoTime) {
			p.First = &collector.Record{Offset: p.From, Time: at}
		}
	}
}

// eventTime polls from a token that has every other partition at its end.
func (s *Source) eventTime(ctx context.Context, p *collector.Probe) (time.Time, error) {
	topic := s.topics[p.Topic]
	from := token{p.Topic, map[int]int64{}}
	for partition, end := range topic.offsets {
		if end >= 0 {
			from.offsets[partition] = end
		}
	}
	from.offsets[int(p.Partition)] = p.From
	reply, err := s.poll(ctx, topic.logical, &from)
	if err != nil {
		return time.Time{}, err
	}

	// Another partition may have got an event since its end was read.
	moved := maps.Clone(reply.next.offsets)
	maps.DeleteFunc(moved, func(partition int, offset int64) bool { return from.offsets[partition] == offset })
	if len(reply.Events) == 0 || len(moved) != 1 || moved[int(p.Partition)] <= p.From {
		return time.Time{}, errOtherEvent
	}
	return parseEventTime(reply.Events[0].Value)
}

// parseEventTime reads Avro's JSON form of a platform event or of a metadata
// change. Its errors hold nothing of the event.
func parseEventTime(value string) (time.Time, error) {
	var event struct {
		Header struct {
			TimestampMillis int64 `json:"timestampMillis"`
		} `json:"header"`
		Created struct {
			Stamp struct {
				Time int64 `json:"time"`
			} `json:"com.linkedin.pegasus2avro.common.AuditStamp"`
		} `json:"created"`
	}
	err := json.Unmarshal([]byte(value), &event)
	millis := max(event.Header.TimestampMillis, event.Created.Stamp.Time)
	if err != nil || millis <= 0 {
		return time.Time{}, errNoTime
	}
	return time.UnixMilli(millis), nil
}
