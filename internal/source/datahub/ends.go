package datahub

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/lagwatch/lagwatch/lag"
)

// logEnd is where a topic ends.
type logEnd struct {
	logical, physical string
	offsets           []int64       // by partition; may be lag.Unknown
	starts            map[int]int64 // by partition; known only where a poll has found a deleted offset
	err               error
}

// readEnds polls each logical topic once, however many pipelines read it.
func (s *Source) readEnds(ctx context.Context, checkpoints []checkpoint) map[string]logEnd {
	ends := map[string]logEnd{}
	for _, c := range checkpoints {
		logical := c.logicalTopic()
		if _, done := ends[logical]; done || c.err != nil {
			continue
		}
		reply, err := s.poll(ctx, logical, nil)
		if err != nil {
			s.failures.Count(stageEnd, err)
			ends[logical] = logEnd{err: fmt.Errorf("find the end of %s: %w", logical, err)}
			continue
		}
		end := logEnd{logical: logical, physical: reply.next.topic, starts: map[int]int64{}}
		end.offsets = slices.Repeat([]int64{lag.Unknown}, slices.Max(slices.Collect(maps.Keys(reply.next.offsets)))+1)
		for partition, offset := range reply.next.offsets {
			end.offsets[partition] = offset
			// An end below the start shows that the topic was created anew.
			if start, known := s.topics[end.physical].starts[partition]; known && start <= offset {
				end.starts[partition] = start
			}
		}
		ends[logical], s.topics[end.physical] = end, end
	}
	return ends
}

type pollReply struct {
	OffsetID     string `json:"offsetId"`
	ErrorMessage string `json:"errorMessage"`
	Events       []struct {
		Value string `json:"value"`
	} `json:"events"`

	next token
}

// poll asks for the first event from the token on. With no token it asks for the
// topic's end, and gets no event. It moves nobody's checkpoint.
func (s *Source) poll(ctx context.Context, logical string, from *token) (*pollReply, error) {
	// The timeout also limits the wait for one of the server's consumers, so 0 always gives HTTP 429.
	query := url.Values{"topic": {logical}, "limit": {"0"}, "pollTimeoutSeconds": {"1"}}
	if from != nil {
		query.Set("offsetId", from.String())
		query.Set("limit", "1")
		query.Set("pollTimeoutSeconds", "3") // a new consumer needs time to connect; the poll returns once it has the event
	}
	privilege := "the privilege GET_METADATA_CHANGE_LOG_EVENTS"
	if logical == platformEvents {
		privilege = "the privilege GET_PLATFORM_EVENTS"
	}
	var reply pollReply
	err := s.client.do(ctx, call{"openapi/v1/events/poll", query, "", privilege}, &reply)
	if err != nil {
		return nil, err
	}
	if reply.ErrorMessage != "" {
		return nil, fmt.Errorf("the server says %.200q", reply.ErrorMessage)
	}
	if reply.next, err = parseToken(reply.OffsetID); err != nil {
		return nil, fmt.Errorf("the server's offset id is broken: %w", err)
	}
	return &reply, nil
}

// checkSameLog refuses a token from another log, since a lag measured against this end would be wrong.
func (e logEnd) checkSameLog(t token) error {
	if t.topic != e.physical {
		return fmt.Errorf("its checkpoint is in topic %.250q, but the server reads %s from %.250q", t.topic, e.logical, e.physical)
	}
	for partition := range t.offsets {
		if partition >= len(e.offsets) {
			return fmt.Errorf("its checkpoint has more partitions than the %d of %s", len(e.offsets), e.logical)
		}
	}
	return nil
}

func (e logEnd) withUnknownEnds() logEnd {
	e.offsets = slices.Repeat([]int64{lag.Unknown}, len(e.offsets))
	return e
}

// log sets MayCompact because an event can be deleted without the start being seen
// to move. The collector then asks for the first waiting event again every few minutes.
func (e logEnd) log() *lag.Log {
	log := &lag.Log{MayCompact: true}
	for partition, end := range e.offsets {
		start, known := e.starts[partition]
		if !known {
			start = lag.Unknown
		}
		log.Partitions = append(log.Partitions, lag.LogPartition{Start: start, Stable: end, End: end, Leader: -1})
	}
	return log
}
