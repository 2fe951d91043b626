package alerts

import "time"

// This file names the numbers that judge. Those that measure are beside their code in package lag.

// Defaults returns the fixed thresholds of --no-alert.learn. Auto starts from them, but never pages on a count.
// Lag in seconds does not page, because producers may stamp records with old event times.
func Defaults() Thresholds {
	return Thresholds{
		Lag:        Threshold[int64]{Warn: 10_000, Page: 100_000},
		LagSeconds: Threshold[time.Duration]{Warn: time.Hour, Page: Off},
		Checkpoint: Threshold[time.Duration]{Warn: 10 * time.Minute, Page: 30 * time.Minute},
	}
}

// Has work stood too long?
const (
	// LeastStall is the shortest wait that pages at auto, so that no deployment does. LeastStallWarning is the shortest that warns.
	LeastStall        = 5 * time.Minute
	LeastStallWarning = 3 * time.Minute
	// MissedCheckpoint is how many usual waits may pass beyond the usual one. It tolerates one missed checkpoint, and not two.
	MissedCheckpoint = 1.5
	// ClockShift is the most that may pass beyond a usual wait: an hour for a change of the clocks, and a late start.
	ClockShift = 80 * time.Minute
	// DeclaredGraceParts lets a wait exceed runs_every by a tenth, and LevelGraceParts does the same for a constant delay.
	DeclaredGraceParts = 10
	LevelGraceParts    = 10
	// LateStart is how long after its scheduled start a job may still have no member.
	LateStart = 15 * time.Minute
	// TrustedAfter is how long a group is watched before its threshold tightens, since quick commits may be one run of a job.
	TrustedAfter = 30 * time.Minute
	// EnoughWaits is the number below which the next wait may well be the longest yet.
	EnoughWaits = 30
	// Until then no wait under LeastEarlyStall pages, and EarlyWarningShare of the page threshold warns.
	LeastEarlyStall   = 2 * LeastStall
	EarlyWarningShare = 0.6
	// WarningGraceParts warns a third of the grace before the page.
	WarningGraceParts = 3
	// A partition stands, though it raises no alert yet, after StandingWaits usual waits, or StandingCycles beyond one if that is longer.
	StandingWaits  = 2
	StandingCycles = 3
	// UnusualWaits is how many times its last wait a group must stand to have stopped working.
	UnusualWaits = 3
)

// Is it too late?
const (
	// LateFactor is how many usual delays are still usual, since no two days are the same.
	LateFactor = 1.5
	// LateMargin beyond that warns, and TooLateMargin pages. Within LateMargin of the usual delay, a group has recovered.
	LateMargin    = 5 * time.Minute
	TooLateMargin = 15 * time.Minute
	// LongestDrain is the longest drain time that counts as catching up.
	LongestDrain = 12 * time.Hour
	// LateCycles allows for where in a cycle a record and its commit fall.
	LateCycles = 2
	// StallShare is how much of its delay a partition must have stood still to be stalled rather than slow.
	StallShare = 0.75
	// LeftByRunParts lets a job's run leave half a wait of records to the next one.
	LeftByRunParts = 2
	// A backlog still rises while each new high comes within NextHighWithin usual gaps, and it has not fallen to half.
	NextHighWithin = 1.5
	FallenParts    = 2
	// LosingRewinds over the same records show a group that gains no ground, however fast it reads.
	LosingRewinds = 3
)

// What is a habit?
const (
	// Remembered is long enough to have seen each weekday twice.
	Remembered = 15 * 24 * time.Hour
	// SeenTwice makes a habit of what the calendar explains. What it does not must be SeenThrice.
	SeenTwice  = 2
	SeenThrice = 3
	// KeptWaits is how many of the latest waits show the cadence or the rhythm. KeptRests bounds the memory for long ones.
	KeptWaits = 8
	KeptRests = 32
	// RestFrom is the shortest wait that needs explaining.
	RestFrom = LeastStall
	// LongestCadence and LongestPause bound what is tolerated at any time, so that a stall pages within 30 minutes.
	LongestCadence = 10 * time.Minute
	LongestPause   = 25 * time.Minute
	// MostRecurringDelay bounds the delay that is usual at any time, so that a crawl pages within 30 minutes.
	MostRecurringDelay = 4 * time.Minute
	// RhythmToleranceParts lets the turns of a rhythm differ by a fifth.
	RhythmToleranceParts = 5
	// Mostly is the share of rests that must keep a rhythm, or a time of day.
	Mostly = 2.0 / 3
	// SameTimeWithin is how far apart two times of day may always be and still be the same.
	SameTimeWithin = 15 * time.Minute
	// LapsedPeriods of steady work disprove a rhythm.
	LapsedPeriods = 2
	// Alike is by what factor two delays may differ and still be the same.
	Alike = 1.25
	// LevelHours is for how many hours a delay must stay alike to be held back on purpose.
	LevelHours = 6
	// SlowHoursAround is how many hours on either side show that checkpoints are slow at this time of day.
	SlowHoursAround = 3
	// LongestSourcePeriod is the longest gap between past commits that is believed. A longer one may be a quiet night.
	LongestSourcePeriod = 2 * time.Hour
	// LongestGuess is the longest wait that is assumed between two looks where neither saw it.
	LongestGuess = time.Minute
)

// Who does not page?
const (
	// AbandonedAfter is for how long a group must have been dead when lagwatch first saw it.
	AbandonedAfter = 24 * time.Hour
	// LongestTrial is for how long a new group may work and still be somebody's trial.
	LongestTrial = 30 * time.Minute
	// LongestHandover is for how long a group may go on beside its successor.
	LongestHandover = time.Hour
)

// The signals that have no setting.
const (
	// ExpiryNotice is the warning before the broker drops the commits of a group that has stood for StoppedAfter.
	ExpiryNotice = 24 * time.Hour
	StoppedAfter = time.Hour
	// TransactionStuckFrom is past the 15 minutes after which brokers abort one, by default.
	TransactionStuckFrom = 20 * time.Minute
	// TransactionPagesFrom is as long as any other stall may last before it pages.
	TransactionPagesFrom = 30 * time.Minute
	// LossNotice is the page's lead on retention. A delay under RacePause is a deployment, and no race with it.
	LossNotice = 20 * time.Minute
	RacePause  = 4 * time.Minute
	// HeadroomParts warns at a fifth of retention.ms, so that a healthy reader of a short retention raises nothing.
	HeadroomParts = 5
	// StormFrom is how many rebalances within lag.RebalanceWindow make a storm.
	StormFrom = 5
)

// Causes.
const (
	// RebalancesFrom is below the bound of a storm, since it only has to explain another alert.
	RebalancesFrom = 3
	// RewindsFrom tells a loop from one reset.
	RewindsFrom = 2
	// MovedWithin is the share of a standing partition's wait within which another must have
	// moved to count as moving. When a consumer dies, its last commits all fall at about one time.
	MovedWithin = 0.5
	// CreepRecords is how many records' time a slow partition may stand before it is stuck.
	CreepRecords = 3
	// BehindShare of the worst delay sets the partitions that are behind apart from those that are just late.
	BehindShare = 0.25
	// HotFrom is how many times faster than the median a partition is written when it is hot.
	HotFrom = 2
	// SlowerBelow is the ratio from which one rate is lower than another by more than noise.
	SlowerBelow = 0.8
	// CrawlBelow is the share of the needed pace under which a member's only partition is blamed, and not the member.
	CrawlBelow = 0.1
	// RateRecords is the fewest records that the present rate of writing rests on.
	RateRecords = 10
	// ExactCycles is how far back the sampled ends are exact enough to show single bursts of writes.
	ExactCycles = 8
)

// Capacity.
const (
	// DrainWithin is how soon the members needed must have drained a backlog. Flink's autoscaler allows the same.
	DrainWithin = 30 * time.Minute

	// StretchCycles and StretchCommits are the least that a pace is timed over, so that the timing of one commit matters little.
	StretchCycles  = 3
	StretchCommits = 2
	// GroundCycles and GroundRecords are how much a delay must change in that time. Less may be jitter, or the gaps between records.
	GroundCycles  = 2
	GroundRecords = 10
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

	WordsKept         = 5 * time.Minute     // each new wording of an alert is a new series
	TroubleRemembered = 30 * time.Minute    // a group keeps its series for whoever looks into an alert that has just ended
	FullyWatched      = 15 * 24 * time.Hour // watching for longer teaches a replica nothing more

	// The history of closed incidents. The counts bound memory and the state file.
	HistoryKept      = 30 * 24 * time.Hour
	HistoryIncidents = 2000
	HistoryGroups    = 20_000 // on a topic each, in all incidents together
)

// Causes that groups share.
const (
	// ResumeWithin is how long a group gets, beyond its usual wait, to reconnect and rebalance once a shared cause has ended.
	ResumeWithin = 2 * time.Minute
	// FaultShowsWithin is how long commits may hang on a dead replica before it leaves the in-sync set: 45 seconds, and a look.
	FaultShowsWithin = 75 * time.Second

	// A surge begins at SurgeFrom times the usual rate of writing, which no day's ups and downs reach within the hour, and ends below SurgeUntil.
	SurgeFrom      = 3
	SurgeUntil     = 2
	LeastSurge     = 100             // waiting records; on a quiet topic, a handful is many times the usual
	RateBeforeOver = time.Hour       // with no history, this stands in for the usual
	IdleFrom       = 5 * time.Minute // of watching, before a topic that was not written counts as idle
	FairShare      = 0.25            // of an even share of a surge, which most partitions must get
	UsualPaceFrom  = 0.8             // of its usual pace, from which a group reads no slower than usual
	// SurgeShowsWithin is how long a surge may take to show. A group that was late for longer has trouble of its own.
	SurgeShowsWithin = 2 * time.Minute

	// Groups have stalled together if TogetherFrom of them stop within TogetherWithin. Two may well be chance.
	TogetherFrom   = 3
	TogetherWithin = 2 * time.Minute
	// Among many groups three may be chance too, so they must be TogetherShare of all with the same trait, or TogetherAlways in number.
	TogetherShare  = 0.05
	TogetherAlways = 50
	MostOf         = 0.7 // of the groups that stopped, and of a broker's own, for it to be blamed
)

// WarmStartWithin is how long alerts at learnt thresholds wait for a warm start. That takes under a minute unless Prometheus is in trouble.
const WarmStartWithin = 3 * time.Minute
