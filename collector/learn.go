package collector

import "github.com/lagwatch/lagwatch/alerts/judge"

// Teacher returns what other judges have learnt about the cluster that a snapshot shows.
type Teacher func(*Snapshot) []judge.Memory

// Learn has the teacher asked once, between a good cycle and the next. Any goroutine may call it.
func (c *Collector) Learn(t Teacher) { c.teacher.Store(&t) }

func (c *Collector) takeLessons() {
	last := c.latest.Load()
	if last == nil || last.Err != nil || len(last.Groups) == 0 {
		return
	}
	if teacher := c.teacher.Swap(nil); teacher != nil {
		for _, learnt := range (*teacher)(last) {
			c.measuring.Lock()
			c.judge.Adopt(learnt)
			c.measuring.Unlock()
		}
	}
}
