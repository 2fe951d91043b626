package lag

// SharePosition gives a share group a position, so that the clocks and trends can follow it.
// Its start offset cannot serve: that trails the work done, even when the group is idle.
type SharePosition struct {
	StartOffset int64
	Lag         int64
	Position    int64
	Seen        bool
}

// sharePositions turns start offsets and reported lags into commits.
func (r *Reader) sharePositions(starts []Commit, lags []int64, log *Log) []Commit {
	r.Shares = resize(r.Shares, min(len(starts), len(lags), len(log.Partitions)))
	commits := make([]Commit, len(r.Shares))
	for i := range commits {
		commits[i] = Commit{Offset: r.Shares[i].observe(starts[i].Offset, lags[i], log.Partitions[i].End), Owner: starts[i].Owner}
	}
	return commits
}

// observe moves the position only on evidence of work. The end is read after the lag, so
// end - lag alone would jitter with the writes, and a stuck group would seem to move.
func (s *SharePosition) observe(startOffset, reported, end int64) int64 {
	switch {
	case reported < 0 && startOffset == NoCommit:
		return NoCommit // nothing was acknowledged yet
	case reported < 0 || end < 0:
		return Unknown
	case !s.Seen || startOffset < s.StartOffset || end < s.Position:
		s.Position = max(0, end-reported)
	case startOffset > s.StartOffset || reported < s.Lag || reported == 0:
		s.Position = max(s.Position, end-reported)
	}
	s.Seen, s.StartOffset, s.Lag = true, startOffset, reported
	return s.Position
}

// showAsShare keeps only what is true of a share group: it has no commit, and its first waiting record is a guess.
func (p *Partition) showAsShare(reported int64) {
	if p.Measured() && reported >= 0 {
		if p.Lag = reported; p.Window > 0 {
			p.Window, p.Estimated, p.AgeAtLeast = reported, true, p.Age != Unknown
		}
	}
	p.Commit, p.LastCommit, p.First, p.ConfirmedLost = Unknown, 0, nil, 0
}
