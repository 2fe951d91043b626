package store

import (
	"github.com/lagwatch/lagwatch/lag"
)

// group is what is stored of one group, apart from its readers.
type group struct {
	Membership membership  `json:"membership,omitzero"`
	Restore    restore     `json:"restore,omitzero"`
	Outputs    []output    `json:"outputs,omitzero"`
	FirstSeen  lag.Instant `json:"first_seen,omitzero"`
	ListedAt   lag.Instant `json:"listed_at,omitzero"`
	Type       string      `json:"type,omitzero"`
	Created    bool        `json:"created,omitzero"`
	Committed  bool        `json:"committed,omitzero"`
}

func (s *group) link(l *link, w *lag.GroupMemory) {
	s.Membership.link(l, &w.Membership)
	s.Restore.link(l, &w.Restore)
	keepEach(l, &s.Outputs, &w.Outputs, (*output).link)
	keep(l, &s.FirstSeen, &w.FirstSeen)
	keep(l, &s.ListedAt, &w.ListedAt)
	keep(l, &s.Type, &w.Type)
	keep(l, &s.Created, &w.Created)
	keep(l, &s.Committed, &w.Committed)
}

type membership struct {
	Seen        bool          `json:"seen,omitzero"`
	Generation  int32         `json:"generation,omitzero"`
	Fingerprint uint64        `json:"fingerprint,omitzero"`
	Rebalancing bool          `json:"rebalancing,omitzero"`
	HadMembers  bool          `json:"had_members,omitzero"`
	EmptySince  lag.Instant   `json:"empty_since,omitzero"`
	Rebalances  int64         `json:"rebalances,omitzero"`
	Recent      []lag.Instant `json:"recent,omitzero"`
	Last        lag.Instant   `json:"last,omitzero"`
	Turnovers   []lag.Instant `json:"turnovers,omitzero"`
}

func (s *membership) link(l *link, w *lag.Membership) {
	keep(l, &s.Seen, &w.Seen)
	keep(l, &s.Generation, &w.Generation)
	keep(l, &s.Fingerprint, &w.Fingerprint)
	keep(l, &s.Rebalancing, &w.Rebalancing)
	keep(l, &s.HadMembers, &w.HadMembers)
	keep(l, &s.EmptySince, &w.EmptySince)
	keep(l, &s.Rebalances, &w.Rebalances)
	keep(l, &s.Recent, &w.Recent)
	keep(l, &s.Last, &w.Last)
	keep(l, &s.Turnovers, &w.Turnovers)
}

type restore struct {
	Left   int64       `json:"left,omitzero"`
	FellAt lag.Instant `json:"fell_at,omitzero"`
}

func (s *restore) link(l *link, w *lag.Restore) {
	keep(l, &s.Left, &w.Left)
	keep(l, &s.FellAt, &w.FellAt)
}

type output struct {
	Cluster string      `json:"cluster,omitzero"`
	Topic   string      `json:"topic"`
	TopicID string      `json:"topic_id,omitzero"`
	From    string      `json:"from,omitzero"`
	Written lag.Instant `json:"written"`
}

func (s *output) link(l *link, w *lag.KnownOutput) {
	keep(l, &s.Cluster, &w.Cluster)
	keep(l, &s.Topic, &w.Topic)
	keep(l, &s.TopicID, &w.TopicID)
	keep(l, &s.From, &w.From)
	keep(l, &s.Written, &w.Written)
}
