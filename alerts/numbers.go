package alerts

import "time"

// This file names every number that decides a verdict.

// Capacity.
const (
	// DrainWithin is how soon the members needed must have drained a backlog. Flink's autoscaler allows the same.
	DrainWithin = 30 * time.Minute

	// StretchCycles and StretchCommits are the least that a pace is timed over, so that the timing of one commit matters little.
	StretchCycles, StretchCommits = 3, 2
	// GroundCycles and GroundRecords are how much a delay must change in that time. Less may be jitter, or the gaps between records.
	GroundCycles, GroundRecords = 2, 10
	// SampledDelayError is by what share of itself a delay may be off where no record was read.
	SampledDelayError = 0.1
	// PaceTolerance is by what share two paces may differ and still be the same.
	PaceTolerance = 0.25
	// PaceMemory is how much each stretch counts, against the one after it.
	PaceMemory = 0.8
	// BusyGaps is how many of its gaps between commits may pass before a member no longer counts as at work.
	BusyGaps = 3
	// OutpacedCommits is how long a group must keep up with more than its capacity to disprove it. Were it right, a backlog would show in half that.
	OutpacedCommits = 10

	// LeastGain is the share of their expected pace that added members must bring for more to be advised.
	LeastGain = 0.25
	// TellingScale is how many times as many members it takes to tell that gain from noise.
	TellingScale = 1.5
	// GainHoldsFor is how long that comparison holds, since the consumer or its database may change.
	GainHoldsFor = 24 * time.Hour
	// SkewedFrom is how many times the median partition's load makes one hot.
	SkewedFrom = 2
	// MinorTopicShare is how much of a group's traffic may be on topics of unknown capacity when fewer members are advised.
	MinorTopicShare = 0.1
)

// The life of an alert.
const (
	// A finding must hold this long to be an alert, unless --alert.for says otherwise.
	shortWait = 2 * time.Minute // for a signal whose threshold already includes a wait
	longWait  = 5 * time.Minute // for one that a burst of records or a deployment can reach

	// Settle is how long an alert outlasts its finding, so that a relapse does not page again.
	Settle = 5 * time.Minute

	// Two looks are a gap apart, which nobody watched, when the time between them exceeds both of these.
	GapIntervals = 5
	GapFrom      = 2 * time.Minute

	WordsKept         = 5 * time.Minute     // each new wording of an alert is a new series
	TroubleRemembered = 30 * time.Minute    // a group keeps its series for whoever looks into an alert that has just ended
	FullyWatched      = 15 * 24 * time.Hour // watching for longer teaches a replica nothing more

	// The history of closed incidents. The counts bound memory and the state file.
	HistoryKept      = 30 * 24 * time.Hour
	HistoryIncidents = 2000
	HistoryGroups    = 20_000 // on a topic each, in all incidents together
)
