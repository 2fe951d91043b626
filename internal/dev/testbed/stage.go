package testbed

import (
	"context"
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Stage is a Client for one test: its methods fail the test in place of returning an error.
type Stage struct {
	*Client
	t testing.TB
}

// NewStage is Connect for the length of a test.
func NewStage(t testing.TB, addr string, opts ...kgo.Opt) *Stage {
	t.Helper()
	c, err := Connect(addr, opts...)
	must(t, err)
	t.Cleanup(c.Close)
	return &Stage{c, t}
}

// ctx also works in a cleanup, where the test's own context has ended.
func (s *Stage) ctx() context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	s.t.Cleanup(cancel)
	return ctx
}

// CreateTopic is Client.CreateTopic.
func (s *Stage) CreateTopic(topic string, partitions int32, configs ...string) {
	s.t.Helper()
	must(s.t, s.Client.CreateTopic(s.ctx(), topic, partitions, configs...))
}

// Write is Client.Write.
func (s *Stage) Write(topic string, partition int32, n int, opts ...RecordOption) {
	s.t.Helper()
	must(s.t, s.Client.Write(s.ctx(), topic, partition, n, opts...))
}

// Commit is Client.Commit.
func (s *Stage) Commit(group, topic string, partition int32, offset int64) {
	s.t.Helper()
	must(s.t, s.Client.Commit(s.ctx(), group, topic, partition, offset))
}

// DeleteBelow is Client.DeleteBelow.
func (s *Stage) DeleteBelow(topic string, partition int32, offset int64) {
	s.t.Helper()
	must(s.t, s.Client.DeleteBelow(s.ctx(), topic, partition, offset))
}

// Join is Client.Join. The member leaves when the test ends, if not before.
func (s *Stage) Join(o MemberOptions) *Member {
	s.t.Helper()
	m, err := s.Client.Join(s.ctx(), o)
	must(s.t, err)
	s.t.Cleanup(m.Close)
	return m
}

// AwaitConsumed waits until the member has processed at least n records.
func (s *Stage) AwaitConsumed(m *Member, n int) {
	s.t.Helper()
	Eventually(s.t, func() error {
		if got := m.Consumed(); got < n {
			return fmt.Errorf("group %s has consumed %d of %d records", m.options.Group, got, n)
		}
		return nil
	})
}

// StagedTxn is a Txn for one test. Its calls chain: s.Begin().Write("t", 0, 10).Commit().
type StagedTxn struct {
	txn   *Txn
	stage *Stage
	ended bool
}

// Begin is Client.Begin. A transaction that is left open is aborted when the test ends.
func (s *Stage) Begin() *StagedTxn {
	s.t.Helper()
	txn, err := s.Client.Begin(s.ctx())
	must(s.t, err)
	x := &StagedTxn{txn: txn, stage: s}
	s.t.Cleanup(func() {
		if !x.ended {
			ctx, cancel := context.WithTimeout(context.Background(), Patience/20)
			defer cancel()
			_ = txn.End(ctx, false) // the test may have stopped the broker
		}
	})
	return x
}

// ID returns the transactional id.
func (x *StagedTxn) ID() string { return x.txn.id }

// Write is Txn.Write.
func (x *StagedTxn) Write(topic string, partition int32, n int, opts ...RecordOption) *StagedTxn {
	x.stage.t.Helper()
	must(x.stage.t, x.txn.Write(x.stage.ctx(), topic, partition, n, opts...))
	return x
}

// SendOffset is Txn.SendOffset.
func (x *StagedTxn) SendOffset(group, topic string, partition int32, offset int64) *StagedTxn {
	x.stage.t.Helper()
	must(x.stage.t, x.txn.SendOffset(x.stage.ctx(), group, topic, partition, offset))
	return x
}

// Commit commits the transaction and waits for its markers.
func (x *StagedTxn) Commit() {
	x.stage.t.Helper()
	x.ended = true
	must(x.stage.t, x.txn.End(x.stage.ctx(), true))
}

// Abort aborts the transaction and waits for its markers.
func (x *StagedTxn) Abort() {
	x.stage.t.Helper()
	x.ended = true
	must(x.stage.t, x.txn.End(x.stage.ctx(), false))
}
