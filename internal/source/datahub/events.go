package datahub

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"time"

	"github.com/lagwatch/lagwatch/lag"
)

// maxSearchTime is how long one cycle may search for log starts. A poll of a deleted
// offset holds one of the server's consumers until an event comes or the poll times out.
const maxSearchTime = 3 * time.Second

var (
	errDeleted    = errors.New("the event has been deleted")
	errEmptyPoll  = errors.New("the poll returned no event")
	errOtherEvent = errors.New("the server did not hand over the event that was asked for")
	errNoTime     = errors.New("the event has no time")
)

// Peek counts every offset as an event, since these topics have no transaction
// markers. With RecordTimes it also polls the first waiting event, which gives its
// time or shows that retention has deleted it.
//
// A poll that fails is tried again in the next cycle. One that comes back empty is
// answered without a time, so that it is not repeated before the collector's next
// recheck, minutes later. When the server is busy, the other probes wait too.
func (s *Source) Peek(ctx context.Context, probes []lag.Probe) {
	searchUntil := time.Now().Add(maxSearchTime)
	for i := range probes {
		p := &probes[i]
		if !s.options.RecordTimes {
			p.First = &lag.Record{Offset: p.From}
			continue
		}
		at, err := s.eventTime(ctx, p, p.From)
		if errors.Is(err, errDeleted) {
			s.findStart(ctx, p, searchUntil)
			continue
		}
		if err != nil {
			s.failures.Count(stageEvent, err)
			if !s.lastEventFailed {
				s.options.Log.Warn("Cannot read the time of a DataHub event", "topic", p.Topic, "err", err)
			}
		}
		s.lastEventFailed = err != nil
		if hasStatus(err, http.StatusTooManyRequests) || errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return
		}
		if err == nil || errors.Is(err, errNoTime) || errors.Is(err, errEmptyPoll) {
			p.First = &lag.Record{Offset: p.From, Time: at}
		}
	}
}

// findStart answers a probe whose first offset is deleted. It bisects for the log's
// start, which no endpoint gives. If it has to stop early, the start is a lower bound.
func (s *Source) findStart(ctx context.Context, p *lag.Probe, until time.Time) {
	partition := &s.logs[p.Topic].Partitions[p.Partition]
	start, kept := max(p.From+1, partition.Start), lag.Record{Offset: p.Until}
	for start < kept.Offset && time.Now().Before(until) {
		middle := start + (kept.Offset-start)/2
		at, err := s.eventTime(ctx, p, middle)
		if errors.Is(err, errDeleted) {
			start = middle + 1
			continue
		}
		if err != nil && !errors.Is(err, errNoTime) {
			break
		}
		kept = lag.Record{Offset: middle, Time: at}
	}
	partition.Start, s.topics[p.Topic].starts[int(p.Partition)] = start, start
	switch {
	case start >= p.Until:
		p.ClearUntil = p.Until
	case start == kept.Offset:
		p.First = &kept
	default:
		p.First = &lag.Record{Offset: start}
	}
}

// eventTime polls one offset of the probe's partition, from a token that has every other partition at its end.
func (s *Source) eventTime(ctx context.Context, p *lag.Probe, offset int64) (time.Time, error) {
	topic := s.topics[p.Topic]
	from := token{p.Topic, map[int]int64{}}
	for partition, end := range topic.offsets {
		if end >= 0 {
			from.offsets[partition] = end
		}
	}
	from.offsets[int(p.Partition)] = offset
	reply, err := s.poll(ctx, topic.logical, &from)
	if err != nil {
		return time.Time{}, err
	}

	moved := maps.Clone(reply.next.offsets)
	maps.DeleteFunc(moved, func(partition int, next int64) bool { return from.offsets[partition] == next })
	switch next, partitionMoved := moved[int(p.Partition)]; {
	case partitionMoved && len(moved) == 1 && next-int64(len(reply.Events)) > offset:
		// The server's consumer found the offset out of range, and reset to another.
		return time.Time{}, errDeleted
	case len(reply.Events) == 0:
		return time.Time{}, errEmptyPoll
	case len(moved) != 1 || next != offset+1: // another partition has got an event since its end was read
		return time.Time{}, errOtherEvent
	}
	return parseEventTime(reply.Events[0].Value)
}

// parseEventTime reads a platform event or a metadata change, in Avro's JSON
// encoding. Its errors never quote the event.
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
