package backtest_test

import (
	"fmt"
	"time"
)

// view is what an exporter can see of one group on one topic.
type view struct {
	at            time.Time
	group, topic  string
	commits, ends []int64
	members       int64
}

// exporter adds one scrape to a history, under the names in that exporter's source.
type exporter func(h history, target string, v view)

func (v view) sums() (commits, ends int64) {
	for p := range v.ends {
		commits, ends = commits+v.commits[p], ends+v.ends[p]
	}
	return commits, ends
}

func kafkaExporter(h history, target string, v view) {
	aws(h, target, v)
	for p, end := range v.ends {
		h.add(v.at, end, endMetric, partitionLabels(target, v.topic, p))
	}
	kafkaExporterSums(h, target, v)
}

// kafkaExporterSums is what is left where relabelling drops every series of a partition.
func kafkaExporterSums(h history, target string, v view) {
	commits, ends := v.sums()
	labels := withGroup(fmt.Sprintf("%s,topic=%q", target, v.topic), v.group)
	h.add(v.at, commits, commitMetric+"_sum", labels)
	h.add(v.at, ends-commits, "kafka_consumergroup_lag_sum", labels)
}

func aws(h history, target string, v view) {
	for p, end := range v.ends {
		labels := withGroup(partitionLabels(target, v.topic, p), v.group)
		h.add(v.at, v.commits[p], commitMetric, labels)
		h.add(v.at, end-v.commits[p], "kafka_consumergroup_lag", labels)
	}
	h.add(v.at, v.members, membersMetric, withGroup(target, v.group))
}

func kminion(h history, target string, v view) {
	group := fmt.Sprintf(",group_id=%q", v.group)
	for p, end := range v.ends {
		labels := fmt.Sprintf(`%s,topic_name=%q,partition_id="%d"`, target, v.topic, p)
		h.add(v.at, end, "kminion_kafka_topic_partition_high_water_mark", labels)
		h.add(v.at, end-v.commits[p], "kminion_kafka_consumer_group_topic_partition_lag", labels+group)
	}
	h.add(v.at, v.members, "kminion_kafka_consumer_group_members", target+group)
}

// burrow shows no commit until its window is full, which here takes a day.
func burrow(h history, target string, v view) {
	for p, end := range v.ends {
		labels := partitionLabels(target+`,cluster="local"`, v.topic, p)
		h.add(v.at, end, "burrow_kafka_topic_partition_offset", labels)
		labels += fmt.Sprintf(",consumer_group=%q", v.group)
		h.add(v.at, end-v.commits[p], "burrow_kafka_consumer_partition_lag", labels)
		if v.at.Sub(began) > 24*time.Hour {
			h.add(v.at, v.commits[p], "burrow_kafka_consumer_current_offset", labels)
		}
	}
}

// kafkaLagExporter has the member among a commit's labels, and here that changes each day.
// The target has a label called group, so Prometheus has renamed the exporter's.
func kafkaLagExporter(h history, target string, v view) {
	for p, end := range v.ends {
		labels := partitionLabels(target+`,cluster_name="main",group="production"`, v.topic, p)
		h.add(v.at, end, "kafka_partition_latest_offset", labels)
		h.add(v.at, v.commits[p], "kafka_consumergroup_group_offset",
			fmt.Sprintf(`%s,exported_group=%q,member_host="/192.0.2.1",client_id="c",consumer_id="c-%d"`, labels, v.group, v.at.Day()))
	}
}
