package backtest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

// twoGroups is eight hours of a healthy group, and of one that crashes after five. scale tells clusters apart.
func twoGroups(scale int64, scrape func(second int64, v view)) {
	for second := int64(0); second <= 8*hour; second += 60 {
		at, end := began.Add(time.Duration(second)*time.Second), scale*written(second)
		scrape(second, view{at, "healthy", "a", []int64{end}, []int64{end}, 1})
		scrape(second, view{at, "crashes", "b", []int64{scale * stopsAt(5*hour)(second)}, []int64{end}, 1})
	}
}

// offsets is a scrape whose ends and commits have different labels.
func (h history) offsets(endLabels, commitLabels string, v view) {
	h.add(v.at, v.ends[0], endMetric, partitionLabels(endLabels, v.topic, 0))
	h.add(v.at, v.commits[0], commitMetric, withGroup(partitionLabels(commitLabels, v.topic, 0), v.group))
}

var relabellings = []struct {
	name          string
	stage         func(h history, job string)
	flags         []string
	clusters      int
	groups, paged int
	notes         []string // all in one note
}{
	{name: "the exporter moves and is upgraded", clusters: 1, groups: 2, paged: 1, stage: func(h history, job string) {
		twoGroups(1, func(second int64, v view) {
			move := second / (2*hour + 3500) // also in the middle of the page
			kafkaExporter(h, fmt.Sprintf(`%s,instance="10.0.0.%d:9404",node_name="n%[2]d",node_ip="10.1.0.%[2]d",version="1.%[2]d"`, job, move), v)
		})
	}},
	{name: "groups get a team, which changes", clusters: 1, groups: 2, paged: 1, stage: func(h history, job string) {
		twoGroups(1, func(second int64, v view) {
			h.offsets(job+`,instance="a"`, fmt.Sprintf(`%s,instance="a",team="%s-%d"`, job, v.group, second/(6*hour)), v)
		})
	}},
	{name: "topics get an owner, and groups a team", clusters: 1, groups: 2, paged: 1, stage: func(h history, job string) {
		twoGroups(1, func(_ int64, v view) {
			h.offsets(fmt.Sprintf(`%s,instance="a",owner=%q`, job, v.topic), fmt.Sprintf(`%s,instance="a",team=%q`, job, v.group), v)
		})
	}},
	{name: "two clusters with teams", clusters: 2, groups: 4, paged: 2, stage: func(h history, job string) {
		for scale := range int64(2) {
			twoGroups(1+scale, func(_ int64, v view) {
				target := fmt.Sprintf(`%s,instance="exporter",site="%d"`, job, scale)
				h.offsets(target, fmt.Sprintf(`%s,team=%q`, target, v.group), v)
			})
		}
	}},
	{name: "one cluster ends, and another with the same topics begins", clusters: 2, groups: 4, paged: 1, stage: func(h history, job string) {
		for scale := range int64(2) {
			twoGroups(1+scale, func(second int64, v view) {
				if (second > 2*hour) == (scale == 1) {
					kafkaExporter(h, fmt.Sprintf(`%s,instance="%d"`, job, scale), v)
				}
			})
		}
	}},
	{name: "one monitor replaces another", clusters: 1, groups: 2, paged: 1, stage: func(h history, job string) {
		twoGroups(1, func(second int64, v view) {
			if second < 4*hour {
				kminion(h, job+`,instance="old"`, v)
			}
			if second > 3*hour {
				kafkaExporter(h, job+`,instance="new",kafka_cluster="main"`, v)
			}
		})
	}},
	{name: "AWS has no ends for one of two clusters", clusters: 2, groups: 4, paged: 2, stage: func(h history, job string) {
		twoGroups(1, func(_ int64, v view) { aws(h, job+`,instance="aws",clusterArn="arn:1"`, v) })
		twoGroups(2, func(_ int64, v view) { kafkaExporter(h, job+`,instance="own"`, v) })
	}},
	{name: "groups and topics have an exporter each", clusters: 2, groups: 4, paged: 2, stage: func(h history, job string) {
		for scale := range int64(2) {
			twoGroups(1+scale, func(_ int64, v view) {
				h.offsets(fmt.Sprintf(`%s,instance="%d"`, job, scale), fmt.Sprintf(`%s,instance="%d"`, job, 2+scale), v)
			})
		}
	}},
	{name: "AWS has no end where there is no commit", clusters: 1, groups: 2, paged: 1, stage: func(h history, job string) {
		twoGroups(1, func(_ int64, v view) {
			v.commits, v.ends = []int64{-1, v.commits[0]}, []int64{-2, v.ends[0]} // a lag of -1
			aws(h, job, v)
		})
	}},
	{name: "lagwatch at auto replaces kafka_exporter", clusters: 1, groups: 2, paged: 1, notes: []string{"only sums"}, stage: func(h history, job string) {
		w := &world{began: began, consumers: []consumer{{"healthy", "a", prompt}, {"hangs", "a", hangs(5*hour, 0)}}}
		atAuto := w.lagwatch(time.Minute, collector.Automatic)
		for ; w.second <= 8*hour; w.second += 60 {
			if w.second < 3*hour {
				w.scrape(h, kafkaExporter, job+`,kafka_cluster="main",instance="old"`)
			} else {
				atAuto(h, job+`,instance="new"`)
			}
		}
	}},
	{name: "each cluster keeps other series", clusters: 3, groups: 6, paged: 3, notes: []string{"only sums"}, stage: func(h history, job string) {
		twoGroups(1, func(_ int64, v view) { kafkaExporter(h, job+`,instance="all"`, v) })
		twoGroups(2, func(_ int64, v view) { kafkaExporterSums(h, job+`,instance="sums"`, v) })
		twoGroups(3, func(_ int64, v view) {
			labels := partitionLabels(job+`,instance="lags"`, v.topic, 0)
			h.add(v.at, v.ends[0], endMetric, labels)
			h.add(v.at, v.ends[0]-v.commits[0], "kafka_consumergroup_lag", withGroup(labels, v.group))
		})
	}},
	{name: "lagwatch has a lag where there is no commit", clusters: 1, groups: 2, paged: 1, notes: []string{`"new"`}, stage: func(h history, job string) {
		twoGroups(1, func(_ int64, v view) {
			kafkaExporter(h, job, v)
			idle := partitionLabels(job, v.topic, 1)
			h.add(v.at, 500, endMetric, idle)
			h.add(v.at, 500, "kafka_consumergroup_lag", withGroup(idle, v.group))
			h.add(v.at, 500, "kafka_consumergroup_lag", withGroup(idle, "new"))
		})
	}},
	{name: "KMinion has no ends of partitions", clusters: 1, groups: 2, paged: 1, notes: []string{"only sums"}, stage: func(h history, job string) {
		twoGroups(1, func(_ int64, v view) {
			labels := fmt.Sprintf("%s,group_id=%q,topic_name=%q", job, v.group, v.topic)
			h.add(v.at, v.ends[0]-v.commits[0], "kminion_kafka_consumer_group_topic_partition_lag", labels+`,partition_id="0"`)
			h.add(v.at, v.ends[0]-v.commits[0], "kminion_kafka_consumer_group_topic_lag", labels)
			h.add(v.at, v.commits[0], "kminion_kafka_consumer_group_topic_offset_sum", labels)
		})
	}},
	{name: "only sums are kept", clusters: 1, groups: 2, paged: 1, notes: []string{"only sums", `"crashes", "healthy"`}, stage: func(h history, job string) {
		twoGroups(1, func(_ int64, v view) { kafkaExporterSums(h, job, v) })
	}},
	{name: "commits fit two clusters", clusters: 2, groups: 4, paged: 2, notes: []string{`"stray"`, "--prometheus.cluster-label"}, stage: func(h history, job string) {
		for scale := range int64(2) {
			twoGroups(1+scale, func(_ int64, v view) { kafkaExporter(h, fmt.Sprintf(`%s,site="%d"`, job, scale), v) })
		}
		h.add(began.Add(time.Hour), 5, commitMetric, withGroup(partitionLabels(job, "a", 0), "stray"))
	}},
	{name: "a label parts a cluster from its exact copy", flags: []string{"--prometheus.cluster-label=site"}, clusters: 2, groups: 4, paged: 2, stage: func(h history, job string) {
		for site := range 2 {
			twoGroups(1, func(_ int64, v view) { kafkaExporter(h, fmt.Sprintf(`%s,site="%d"`, job, site), v) })
		}
	}},
	{name: "commits vanish with the consumer", clusters: 1, groups: 2, notes: []string{`"crashes" on "b" after 2026-03-06T14:00:00Z`}, stage: func(h history, job string) {
		twoGroups(1, func(second int64, v view) {
			if v.group == "healthy" || second <= 5*hour {
				h.offsets(job, job, v)
			} else {
				h.add(v.at, v.ends[0], endMetric, partitionLabels(job, v.topic, 0))
			}
		})
	}},
	{name: "some groups cannot be measured", clusters: 1, groups: 2, paged: 1,
		notes: []string{`not judged`, `: "healthy" on "hidden", "no ends", "no partition", "only members".`}, stage: func(h history, job string) {
			twoGroups(1, func(_ int64, v view) { h.offsets(job, job, v) })
			h.add(began, 5, commitMetric, withGroup(partitionLabels(job, "hidden", 0), "no ends"))
			h.add(began, 5, commitMetric, withGroup(partitionLabels(job, "hidden", 0), "healthy"))
			h.add(began, 5, commitMetric, withGroup(job+`,topic="a"`, "no partition"))
			h.add(began, 1, membersMetric, withGroup(job, "only members"))
		}},
}

func TestSeriesAreJoinedWhateverTheirLabels(t *testing.T) {
	testbed.SkipIfShort(t)
	t.Parallel()
	h := history{}
	for _, c := range relabellings {
		c.stage(h, fmt.Sprintf("job=%q", c.name))
	}
	for server, url := range h.andVictoriaMetrics(t, h.serve(t)) {
		for _, c := range relabellings {
			t.Run(server+"/"+c.name, func(t *testing.T) {
				report := replay(t, url, append(c.flags, fmt.Sprintf("--prometheus.selector=job=%q", c.name), until(8*time.Hour))...)
				if got := report.Totals; len(report.Clusters) != c.clusters || got.Groups != c.groups || got.GroupsPaged != c.paged || got.IncidentsPaged != c.paged || got.Incidents != c.paged {
					t.Errorf("got %+v in %+v:\n%+v", got, report.Clusters, report.Incidents)
				}
				var named []string
				for _, note := range report.Notes {
					if strings.Contains(note, `"`) {
						named = append(named, note)
					}
				}
				if len(named) != min(1, len(c.notes)) {
					t.Fatalf("notes: %q", named)
				}
				contains(t, strings.Join(named, ""), c.notes...)
			})
		}
	}
}
