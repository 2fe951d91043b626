package collector

import "time"

// Teachers returns collectors that have replayed the past of the cluster that a snapshot shows, and run no more.
type Teachers func(*Snapshot) []*Collector

// AwaitLessons keeps alerts at learnt thresholds pending, until the teachers are asked or the time is up. Any goroutine may call it.
func (c *Collector) AwaitLessons(atMost time.Duration) {
	c.lessonsDue.Store(new(c.settings.Load().now().Add(atMost)))
}

func (c *Collector) awaitsLessons(now time.Time) bool {
	due := c.lessonsDue.Load()
	return due != nil && now.Before(*due)
}

// Learn has the teachers asked once, between a good cycle and the next. Any goroutine may call it.
func (c *Collector) Learn(t Teachers) { c.teachers.Store(&t) }

func (c *Collector) takeLessons() {
	last := c.latest.Load()
	if last == nil || last.Err != nil || len(last.Groups) == 0 {
		return
	}
	teachers := c.teachers.Swap(nil)
	if teachers == nil {
		return
	}
	found := (*teachers)(last)
	c.lessonsDue.Store(nil)
	c.measuring.Lock()
	defer c.measuring.Unlock()
	for _, teacher := range found {
		c.judge.Adopt(teacher.judge.Memory)
		c.incidents.Watched = max(c.incidents.Watched, teacher.incidents.Watched)
	}
}
