# Optional: no alert needs these. Of the dashboards, only the freshness and re-delivery panels do.
groups:
  - name: lagwatch-rates
    interval: 1m
    rules:
      - record: consumergroup_topic:kafka_checkpoint_age:seconds
        expr: clamp_min(time() - max without (instance, pod) (kafka_consumergroup_newest_commit_timestamp_seconds), 0)

      # The counters only count forward moves, so a rewind or a recreated topic makes no spike.
      - record: topic:kafka_produced_records:rate5m
        expr: max without (instance, pod) (rate(kafka_topic_produced_records_total[5m]))

      - record: consumergroup_topic:kafka_committed_records:rate5m
        expr: max without (instance, pod) (rate(kafka_consumergroup_committed_records_total[5m]))

      # 0 when nothing waits; absent while the group is not gaining.
      - record: consumergroup_topic:kafka_time_to_catch_up:seconds
        expr: max without (instance, pod) (kafka_consumergroup_waiting_records == 0 or kafka_consumergroup_drain_seconds)

  # The objective is "no record is more than 60 s late". Shares of time are good minutes over
  # all minutes, so a minute with no sample is not good. They depend on this interval.
  - name: lagwatch-freshness
    interval: 1m
    rules:
      # 1 or 0; absent unless some replica has measured every partition. lagwatch gives the answer
      # itself for a later stage of a pipeline, and for a group with its own fresh_within.
      - record: consumergroup_topic:kafka_fresh:bool
        expr: |
          max without (instance, pod) (
            kafka_consumergroup_fresh
            or (kafka_consumergroup_max_lag_seconds unless kafka_consumergroup_unmeasured_partitions > 0) <= bool 60
          )

      # A range of exactly 1h would hold 61 samples in Prometheus 2, and 60 in Prometheus 3.
      - record: consumergroup_topic:kafka_fresh:ratio1h
        expr: clamp_max(sum_over_time(consumergroup_topic:kafka_fresh:bool[59m30s]) / 60, 1)

  # Re-delivery is position - commit, and only the consumer knows its position. The last rule is
  # the result; those before it give the clients' own metrics the labels that lagwatch uses.
  # PromQL reads both sides of a join even when one is empty, so the last rule reads each commit
  # whether or not a client exports anything. Hence the long interval, just under the 5m that a sample lasts.
  - name: lagwatch-redelivery
    interval: 4m
    rules:
      # Java clients write a topic's dots as underscores. This maps them back, replacing
      # four dots, then two, then one: up to seven in all.
      - record: topic:kafka_underscored_name:info
        expr: |
          topk by (underscored) (1,
            label_replace(label_replace(label_replace(label_replace(
              group by (topic) (kafka_consumergroup_max_alert_level{topic=~".*[.].*"}),
              "underscored", "$1", "topic", "(.*)"),
              "underscored", "${1}_${2}_${3}_${4}_${5}", "underscored", "(.*)[.](.*)[.](.*)[.](.*)[.](.*)"),
              "underscored", "${1}_${2}_${3}", "underscored", "(.*)[.](.*)[.](.*)"),
              "underscored", "${1}_${2}", "underscored", "(.*)[.](.*)")
          )

      # Lead is position - log start. jmx_exporter writes clientId where Micrometer writes client_id.
      - record: client_partition:kafka_records_lead:max
        expr: |
          max by (kafka_cluster, consumergroup, client_id, topic, partition) (
            label_replace(
              kafka_consumer_fetch_manager_records_lead{partition!=""} >= 0
              or
              label_replace(kafka_consumer_fetch_manager_records_lead{partition!=""} >= 0, "underscored", "$1", "topic", "(.*)")
              * on (underscored) group_left (topic) topic:kafka_underscored_name:info,
              "client_id", "$1", "clientId", "(.+)"
            )
          )

      # Java's metrics name no group. The partition's owner does, unless two groups share the client id.
      - record: consumergroup_partition:kafka_client_reading:max
        labels:
          reading: lead
        expr: |
          max by (kafka_cluster, consumergroup, topic, partition) (
            client_partition:kafka_records_lead:max{consumergroup!=""}
            or
            client_partition:kafka_records_lead:max{consumergroup=""}
            * on (client_id, topic, partition) group_left (consumergroup) (
              group by (client_id, topic, partition, consumergroup) (kafka_consumergroup_partition_owner_info)
              and on (client_id, topic, partition)
              count by (client_id, topic, partition) (
                group by (client_id, topic, partition, consumergroup) (kafka_consumergroup_partition_owner_info)
              ) == 1
            )
          )

      # The checkpoint package's gauge, and the last offset that DataHub's Kafka source or Flink has read.
      # Flink's is -1 until then, and its job's name stands for the group unless a label gives that.
      # max, because a former owner may go on exporting its last value.
      - record: consumergroup_partition:kafka_client_reading:max
        labels:
          reading: position
        expr: |
          max by (kafka_cluster, consumergroup, topic, partition) (
            kafka_consumergroup_position_offset
            or label_replace(kafka_offset{pipeline_name!=""} + 1, "consumergroup", "$1", "pipeline_name", "(.*)")
            or (flink_taskmanager_job_task_operator_KafkaSourceReader_topic_partition_currentOffset{consumergroup!=""} >= 0) + 1
            or label_replace(
              (flink_taskmanager_job_task_operator_KafkaSourceReader_topic_partition_currentOffset{consumergroup=""} >= 0) + 1,
              "consumergroup", "$1", "job_name", "(.*)"
            )
          )

      # A client with no kafka_cluster target label is placed only if one cluster has its group and topic.
      - record: cluster_partition:kafka_client_reading:max
        expr: |
          max by (kafka_cluster, consumergroup, topic, partition, reading) (
            consumergroup_partition:kafka_client_reading:max{kafka_cluster!=""}
            or
            consumergroup_partition:kafka_client_reading:max{kafka_cluster=""}
            * on (consumergroup, topic) group_left (kafka_cluster) (
              group without (instance, pod) (kafka_consumergroup_max_alert_level)
              and on (consumergroup, topic)
              count by (consumergroup, topic) (group without (instance, pod) (kafka_consumergroup_max_alert_level)) == 1
            )
          )

      # The two sides are sampled apart, so a commit can seem to be ahead of the position.
      - record: consumergroup_partition:kafka_redelivery:records
        expr: |
          clamp_min(
            min without (instance, pod) (
              (
                cluster_partition:kafka_client_reading:max{reading="position"}
                or ignoring (reading)
                cluster_partition:kafka_client_reading:max{reading="lead"}
                + on (kafka_cluster, topic, partition) group_left ()
                max by (kafka_cluster, topic, partition) (kafka_topic_partition_oldest_offset)
              )
              - on (kafka_cluster, consumergroup, topic, partition) group_right () kafka_consumergroup_current_offset
            ),
            0
          )
