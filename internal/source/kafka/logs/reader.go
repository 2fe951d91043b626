// Package logs reads what is true of a cluster's topics whoever consumes them:
// metadata, log starts and ends, topic configs and first waiting records. One
// Reader serves every kind of checkpoint on the cluster.
package logs

import (
	"time"

	"github.com/lagwatch/lagwatch/internal/source"

	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
)

// Options says how much to read.
type Options struct {
	Topics source.Filter

	// OwnsTopic, unless it is nil, limits the offsets that are read to those of its
	// topics and of the topics that groups read.
	OwnsTopic func(name string) bool

	FetchBudget  int64 // bytes of users' records for each cycle; 0 reads none
	RemoteBudget int64 // the same, for records that are only in remote storage
	Exhaustive   bool  // ignore the size of the fetch budget, and wait out throttling
}

// Reader remembers what it can from cycle to cycle. Call it from one goroutine at a time.
type Reader struct {
	options Options
	pool    *conn.Pool
	errors  *source.Errors

	last       *Cluster // the last metadata that was read
	turn       int      // which broker is asked for metadata first
	seedsFirst bool
	lastRead   map[string]time.Time // when a group last had each topic; nil before the first cycle
	configs    configCache
	peeks      peekState
	producers  producerCache
}

// NewReader contacts nobody yet. The pool stays the caller's to close.
func NewReader(pool *conn.Pool, failures *source.Errors, options Options) *Reader {
	failures.Declare(stageMetadata, stageListOffsets, stageConfigs, stageRecords, stageProducers)
	return &Reader{options: options, pool: pool, errors: failures, peeks: newPeekState(), configs: configCache{seenTiered: map[string]string{}}}
}
