package checkpoint

import (
	"context"
	"errors"
	"fmt"

	"github.com/IBM/sarama"
)

// sessionStore commits as a member of the session's generation, so the broker fences a former owner.
// It sends the request itself because the session's own Commit returns no error, and drops some.
type sessionStore struct {
	client  sarama.Client
	session sarama.ConsumerGroupSession
}

// Commit is bounded by the client's Net timeouts, since sarama's calls take no context.
func (s sessionStore) Commit(_ context.Context, p Partition, c Checkpoint) error {
	err := s.send(p, c)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, sarama.ErrUnknownMemberId), errors.Is(err, sarama.ErrFencedInstancedId),
		// A cooperative session that is still alive will learn the new generation.
		errors.Is(err, sarama.ErrIllegalGeneration) && s.session.Context().Err() != nil:
		return fmt.Errorf("%w: %w", ErrRevoked, err)
	default:
		// The coordinator may have moved. If this fails too, the next attempt says so.
		_ = s.client.RefreshCoordinator(p.Group)
		return err
	}
}

func (s sessionStore) send(p Partition, c Checkpoint) error {
	coordinator, err := s.client.Coordinator(p.Group)
	if err != nil {
		return err
	}
	config := s.client.Config()
	request := sarama.NewOffsetCommitRequest(config, p.Group)
	request.ConsumerID, request.ConsumerGroupGeneration = s.session.MemberID(), s.session.GenerationID()
	if id := config.Consumer.Group.InstanceId; id != "" {
		request.GroupInstanceId = &id
	}
	const unknownLeaderEpoch = -1
	request.AddBlockWithLeaderEpoch(p.Topic, p.Number, c.Offset, unknownLeaderEpoch, 0, c.Metadata)

	response, err := coordinator.CommitOffset(request)
	if err != nil {
		_ = coordinator.Close() // a connection that has failed once stays broken; Coordinator opens a new one
		return err
	}
	code, answered := response.Errors[p.Topic][p.Number]
	if !answered {
		return sarama.ErrIncompleteResponse
	}
	if code != sarama.ErrNoError {
		return code
	}
	return nil
}
