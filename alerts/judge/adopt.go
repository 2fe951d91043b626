package judge

// Adopt takes over another judge's baselines, where it has watched for longer. The other must not be used again.
func (j *Judge) Adopt(other Memory) {
	for group, readers := range j.Memory {
		for topic, own := range readers.All() {
			if theirs := other[group].Get(topic); theirs != nil && theirs.Baseline.Watched > own.Baseline.Watched {
				own.Baseline = theirs.Baseline
			}
		}
	}
}
