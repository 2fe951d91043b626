package kafka

import (
	"context"
	"log/slog"
	"sync"

	"github.com/lagwatch/lagwatch/internal/source"
	"github.com/lagwatch/lagwatch/lag"

	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
	"github.com/lagwatch/lagwatch/internal/source/kafka/logs"
)

// Kind is one kind of checkpoint on a cluster's topics, such as consumer groups.
// It says who has committed what, and when. It knows nothing of log ends, records
// or verdicts. The kinds are listed in internal/cli.
type Kind interface {
	// Read runs once in each cycle, after the log starts are read and before the
	// ends, side by side with the other kinds. The ends wait for it, so a kind with
	// a slow store reads that in the background and returns what it has.
	//
	// It cannot fail the cycle. It puts an error on the group that it concerns, or in
	// ListingError, and names a missing ACL or setting as a Feature.
	Read(ctx context.Context, c *Cycle) Checkpoints

	// Close stops any background work.
	Close()
}

// Finisher is a Kind with a last step, which runs once the ends and configs are
// read, one kind after another. It may add to its own groups, or to those that any
// kind found. own is a part of all.
type Finisher interface {
	Finish(ctx context.Context, c *Cycle, own, all []lag.GroupReading) []lag.Feature
}

// Transactor is a Kind whose groups can commit inside a producer's transaction.
type Transactor interface {
	// Producers returns, by group, the ids of the producers that have lately done so. It runs after Finish.
	Producers() map[string][]int64
}

// Checkpoints is what one kind found in one cycle. Its groups have passed the
// group filter and belong to the shard, and their topics are in the Cycle's Logs.
// The collector keeps parts of them, so they must be new in each cycle.
type Checkpoints struct {
	Groups       []lag.GroupReading
	ListingError error // why groups may be missing. While any kind sets it, no group counts as deleted
	Features     []lag.Feature
}

// Env is what a kind is given when it is made.
type Env struct {
	Scope
	Pool   *conn.Pool // the cluster's connections, which all kinds share
	Errors *source.Errors
	Log    *slog.Logger

	metrics *conn.Metrics
}

// Connect returns connections to another cluster, and a reader of the metadata and
// offsets of the given topics there. records.Fetch reads their keys and values.
// It contacts nobody yet. The caller closes the pool.
func (e Env) Connect(other Options, topics source.Filter) (*conn.Pool, *logs.Reader) {
	pool := conn.NewPool(other.Servers, other.Security, e.metrics, e.Errors)
	return pool, logs.NewReader(pool, e.Errors, logs.Options{Topics: topics})
}

// Cycle is what the kinds share in one cycle. They must not change it.
type Cycle struct {
	*logs.Cluster
	Expected []string // the groups that the config says must exist

	env        *Env
	listOnce   sync.Once
	listed     []ListedGroup
	listingErr error
}
