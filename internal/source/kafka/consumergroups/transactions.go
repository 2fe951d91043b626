package consumergroups

import (
	"slices"
	"strings"
)

// transaction is one producer's open transaction on one partition of the offsets topic.
type transaction struct {
	partition int32
	producer  int64
}

type pendingCommit struct {
	producer int64
	entry    indexedCommit
}

// hold keeps a commit back until its transaction is decided.
func (x *commitIndex) hold(txn transaction, key commitKey, entry indexedCommit) {
	key.group, key.topic = strings.Clone(key.group), strings.Clone(key.topic)
	x.pending[key], x.open[txn] = append(x.pending[key], pendingCommit{txn.producer, entry}), append(x.open[txn], key)
}

// decide ends a transaction. A commit that takes effect overtakes those that others wrote before it.
func (x *commitIndex) decide(txn transaction, committed bool) {
	own := func(p pendingCommit) bool { return p.producer == txn.producer }
	for _, key := range x.open[txn] {
		waiting := x.pending[key]
		if i := slices.IndexFunc(waiting, own); i >= 0 && committed {
			if topic := x.admitTopic(txn.partition, key); topic != nil {
				topic.commit(key.partition, waiting[i].entry, 0)
				x.groups[key.group].noteProducer(committer{txn.producer, waiting[i].entry.committed})
			}
			waiting = waiting[i+1:]
		} else {
			waiting = slices.DeleteFunc(waiting, own)
		}
		if x.pending[key] = waiting; len(waiting) == 0 {
			delete(x.pending, key)
		}
	}
	delete(x.open, txn)
}
