package sim

import (
	"time"

	"github.com/lagwatch/lagwatch/alerts"
)

// stallDeadline is how soon a consumer that commits each few seconds must page when it stands still.
const stallDeadline = 10 * minute

// slowDeadline is how soon a consumer must page that reads only a share of what is
// written: in the time that it takes to fall 30 minutes behind.
func slowDeadline(share float64) time.Duration { return scale(30*minute, 1/(1-share)) }

// sickDays must page.
var sickDays = map[string]func(*Day){
	"poison": func(d *Day) {
		d.setPartitions(oneOf(d, 2, 3, 4, 6))
		d.prompt(1, 20)
		d.recommits = true
		stuck := d.random.IntN(len(d.partitions))
		f := d.fails(d.moment(), stallDeadline, func() { d.partitions[stuck].pace = 0 }).because(alerts.CauseStuckPartition)
		if stuck < d.members && stuck+d.members >= len(d.partitions) { // its member has no other partition
			f.causes = append(f.causes, alerts.CauseStuckMember)
		}
	},

	"stuck-member": func(d *Day) {
		d.setPartitions(oneOf(d, 4, 6))
		d.members = len(d.partitions) / 2
		d.prompt(1, 20)
		d.fails(d.moment(), stallDeadline, func() { d.partitions[0].pace, d.partitions[d.members].pace = 0, 0 }).
			because(alerts.CauseStuckMember).byOffsets(alerts.CauseStuckPartition)
	},

	"crash": func(d *Day) {
		d.prompt(1, 20)
		d.crash()
	},

	"crash-of-a-firehose": func(d *Day) {
		d.prompt(5000, 15000)
		d.commitEvery = 30 * time.Second
		d.crash()
	},

	"crash-after-two-incidents": func(d *Day) {
		d.prompt(1, 20)
		d.leave(d.span("first", 30*minute, hour), d.span("away", 15*minute, 45*minute))
		d.leave(d.span("second", 2*hour, 150*minute), d.span("away", 15*minute, 45*minute))
		d.crash()
	},

	"crash-and-recovery": func(d *Day) {
		d.prompt(1, 20)
		moment, away := d.moment(), d.span("away", 15*minute, 40*minute)
		d.leave(moment, away)
		f := d.fails(moment, stallDeadline, func() {}).because(alerts.CauseStopped).byOffsets(alerts.CauseUnknown)
		f.mended, d.Length = moment+away, moment+away+recovery+10*minute
	},

	"crash-in-a-quiet-spell": func(d *Day) {
		d.prompt(1, 20)
		quiet, length := d.moment(), d.span("quiet", 30*minute, hour)
		d.silence(quiet, length)
		d.leave(quiet+scale(length, 0.5), 24*hour)
		d.fails(quiet+length, stallDeadline, func() {}).because(alerts.CauseStopped).byOffsets(alerts.CauseUnknown)
	},

	"commits-fail": func(d *Day) {
		d.prompt(1, 20)
		d.fails(d.moment(), stallDeadline, func() { d.commitEvery = 0 }).because(alerts.CauseNotCommitting).byOffsets(alerts.CauseUnknown)
	},

	"rebalance-storm": func(d *Day) {
		d.setPartitions(oneOf(d, 3, 4))
		d.members = 3
		d.prompt(1, 20)
		moment, every := d.moment(), d.span("every", 20*time.Second, 70*time.Second)
		d.always(func() {
			if d.now >= moment && (d.now-moment)%every == 0 {
				d.setMembers(5 - d.members)
			}
		})
		d.fails(moment, stallDeadline, func() { d.paused = true }).because(alerts.CauseRebalancing).byOffsets(alerts.CauseUnknown)
	},

	"crawl": func(d *Day) {
		d.prompt(1, 5)
		each := d.span("each", 2*minute, 4*minute)
		d.fails(d.moment(), slowDeadline(0), func() { d.read(1 / each.Seconds()) }).because(alerts.CauseTooSlow)
	},

	"seesaw": func(d *Day) {
		d.prompt(1, 5)
		// A lap is longer than two looks, or the commit might seem to stand still.
		moment, records, lap := d.moment(), d.number("records", 30, 200), d.span("lap", 130*time.Second, 5*minute)
		from := make([]float64, len(d.partitions))
		d.always(func() {
			for i := 0; i < len(from) && d.now >= moment && (d.now-moment)%lap == 0; i++ {
				if d.now == moment {
					from[i] = d.partitions[i].position
				}
				d.partitions[i].position = from[i]
			}
		})
		d.fails(moment, slowDeadline(0), func() { d.read(records / lap.Seconds()) }).because(alerts.CauseRewinding)
	},

	"half-speed": func(d *Day) { d.slowsDown(d.prompt(1, 20), d.number("share", 0.4, 0.6)) },

	"four-fifths-speed": func(d *Day) { d.slowsDown(d.prompt(1, 20), d.number("share", 0.75, 0.82)) },

	// Between two spurts the backlog shrinks, which is most of the time.
	"half-speed-under-spurts": func(d *Day) {
		rate, period := d.prompt(1, 20), d.span("period", 2*minute, 6*minute)
		d.spurts(rate*float64(period/(4*tick)), period, 4*tick)
		share := d.number("share", 0.4, 0.6)
		d.fails(d.moment(), slowDeadline(share), func() { d.read(share * rate) }).because(alerts.CauseTooSlow)
	},

	"flink-at-half-speed": func(d *Day) {
		period := d.flink(1, 1000)
		rate, share := d.partitions[0].writeRate, d.number("share", 0.4, 0.6)
		d.fails(d.moment(), slowDeadline(share)+3*period, func() { d.read(share * rate) }).because(alerts.CauseTooSlow)
	},

	// The commit jumps about within the same records, faster than lagwatch looks.
	"quick-seesaw": func(d *Day) {
		d.prompt(1, 5)
		moment, records := d.moment(), d.number("records", 30, 200)
		var from float64
		d.always(func() {
			if p := &d.partitions[0]; d.now == moment {
				from, p.pace = p.position, 0
			} else if d.now > moment {
				p.position = min(from+records*d.random.Float64(), float64(p.end))
			}
		})
		d.fails(moment, slowDeadline(0), func() {}).because(alerts.CauseRewinding)
	},

	"crash-after-deploys": func(d *Day) {
		d.prompt(1, 20)
		for moment := d.span("first", hour, 2*hour); moment < learning; moment += d.between(25*minute, 50*minute) {
			d.leave(moment, d.between(minute, 4*minute-tick))
		}
		d.crash()
	},

	"traffic-outgrows-the-consumer": func(d *Day) {
		pace, share := 1.5*d.prompt(1, 200), d.number("share", 0.3, 0.6)
		d.read(pace)
		f := d.fails(d.moment(), slowDeadline(share), func() { d.write(pace / share) }).because(alerts.CauseTooSlow)
		if 1.5/share >= alerts.SurgeFrom {
			f.because(alerts.CauseTrafficSurge)
		}
	},

	"hot-partition": func(d *Day) {
		d.setPartitions(oneOf(d, 3, 4, 6))
		d.members = len(d.partitions)
		pace, overload := d.prompt(1, 20)*d.number("spare-pace", 1.5, 4), d.number("overload", 2.5, 4)
		d.read(pace)
		hot := d.random.IntN(len(d.partitions))
		d.fails(d.moment(), slowDeadline(1/overload), func() { d.partitions[hot].writeRate = overload * pace }).because(alerts.CauseHotPartition)
	},

	"flink-checkpoints-fail": func(d *Day) {
		period := d.flink(1, 20)
		d.fails(d.moment(), scale(period, 4.5), func() { d.commitEvery = 0 })
	},

	"hourly-batch-stops": func(d *Day) { d.batchStops(hour) },

	"batch-stops": func(d *Day) { d.batchStops(d.between(20*minute, 75*minute)) },

	// A change of pace may take three checkpoints to show, and the first is up to a period away.
	"batch-no-longer-finishes": func(d *Day) {
		b := d.learntBatch(d.between(30*minute, hour), 1, 20)
		share := d.number("share", 0.2, 0.5)
		d.fails(d.idleMoment(b), 4*b.period+15*minute, func() { d.read(share * b.fullPace) })
	},

	"nightly-job-misses-a-run": func(d *Day) {
		d.lasts(0)
		b := d.batch(24*hour, 1, 30)
		d.override = &alerts.Override{RunsEvery: new(24 * hour)}
		d.fails(b.firstRun+24*hour, 12*hour, func() {})
		d.at(12*hour, func() { b.stopped = true })
	},

	"producer-stops": func(d *Day) {
		d.prompt(1, 100)
		expected := d.span("expected", 5*minute, 20*minute)
		d.override = &alerts.Override{ExpectRecordsEvery: &expected}
		d.fails(d.moment(), expected+5*minute, func() { d.write(0) })
	},

	"retention-race": func(d *Day) {
		d.retention = d.span("retention", 18*minute, 30*minute)
		d.racesRetention(d.prompt(2, 100), d.retention)
	},

	"retention-by-segments": func(d *Day) {
		d.retention, d.segment = d.span("retention", 18*minute, 30*minute), d.span("segment", 2*minute, 10*minute)
		d.racesRetention(d.prompt(2, 100), d.retention+d.segment)
	},

	"retention-by-bytes": func(d *Day) {
		rate, kept := d.prompt(2, 100), d.span("kept", 18*minute, 30*minute)
		d.retainRecords = int64(rate * kept.Seconds())
		d.racesRetention(rate, kept)
	},
}

func (d *Day) crash() {
	d.fails(d.moment(), stallDeadline, func() { d.setMembers(0); d.paused = true }).
		because(alerts.CauseStopped).byOffsets(alerts.CauseUnknown)
}

func (d *Day) slowsDown(rate, share float64) {
	d.fails(d.moment(), slowDeadline(share), func() { d.read(share * rate) }).because(alerts.CauseTooSlow)
}

func (d *Day) batchStops(period time.Duration) {
	b := d.learntBatch(period, 1, 10)
	d.fails(d.idleMoment(b), 3*period, func() { b.stopped = true })
}

// racesRetention must page five minutes before the consumer is as far behind as the log is long.
func (d *Day) racesRetention(rate float64, kept time.Duration) {
	share := d.number("share", 0.25, 0.45)
	d.hidesStart = false
	d.fails(d.moment(), scale(kept, 1/(1-share))-5*minute, func() { d.read(share * rate) })
	d.Length += 30 * minute
}
