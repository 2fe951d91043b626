package members

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/lag"
)

// MovingGrace is how long a group may be missing from complete listings, with no
// word that it was deleted, before it is forgotten. A coordinator that is handing
// a group over leaves it out with no error, so absence alone proves nothing.
const MovingGrace = time.Minute

// GroupError turns the error code of one group into an error, or nil for success.
// A refusal wraps lag.ErrDenied and names the ACL.
func GroupError[Code ~int16](group string, code Code) error {
	if sarama.KError(code) == sarama.ErrGroupAuthorizationFailed {
		return fmt.Errorf("%w: lagwatch may not describe it without the ACL Describe on group %q", lag.ErrDenied, group)
	}
	return conn.CodeError(code)
}

// Outcomes collects how one cycle's describes went, on the protocols where a broker
// refuses a whole group if one of its topics is denied. It is safe for concurrent use.
type Outcomes struct {
	mu      sync.Mutex
	tried   bool
	refused []string
}

// Note takes the error code of one group. It returns an error that is worth
// counting, which a group that was deleted meanwhile is not.
func (o *Outcomes) Note(group string, code int16) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch sarama.KError(code) {
	case sarama.ErrNoError:
		o.tried = true
		return nil
	case sarama.ErrGroupIDNotFound:
		return nil
	case sarama.ErrTopicAuthorizationFailed:
		o.tried, o.refused = true, append(o.refused, group)
		return fmt.Errorf("%w: lagwatch needs the ACL %s", lag.ErrDenied, topicACL(group))
	}
	return fmt.Errorf("group %q: %w", group, GroupError(group, code))
}

// Features returns the named feature with the ACL that it lacks, or nothing if no describe was answered.
func (o *Outcomes) Features(name string) []lag.Feature {
	if !o.tried {
		return nil
	}
	feature := lag.Feature{Name: name}
	if len(o.refused) > 0 {
		feature.Missing = topicACL(slices.Min(o.refused))
	}
	if len(o.refused) > 1 {
		feature.Missing += fmt.Sprintf(" (%d groups lack it)", len(o.refused))
	}
	return []lag.Feature{feature}
}

// topicACL cannot name the topic, because the broker does not.
func topicACL(group string) string {
	return fmt.Sprintf("Describe on every topic that group %q reads", group)
}
