rule_files: [../recording.yml]
tests:
  - name: two replicas count once, and the topic may come from another shard
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_newest_commit_timestamp_seconds{consumergroup="billing",topic="orders",instance="a"}', values: 555x10}
      - {series: 'kafka_consumergroup_newest_commit_timestamp_seconds{consumergroup="billing",topic="orders",instance="b"}', values: 570x10}
      - {series: 'kafka_consumergroup_committed_records_total{consumergroup="billing",topic="orders",instance="a"}', values: 6000+1800x10}
      - {series: 'kafka_consumergroup_committed_records_total{consumergroup="billing",topic="orders",instance="b"}', values: 9000+1800x10}
      - {series: 'kafka_consumergroup_drain_seconds{consumergroup="billing",topic="orders",instance="a"}', values: 100x10}
      - {series: 'kafka_consumergroup_drain_seconds{consumergroup="billing",topic="orders",instance="b"}', values: 98x10}
      - {series: 'kafka_topic_produced_records_total{topic="orders",instance="c"}', values: 6000+600x10}
    promql_expr_test:
      - eval_time: 10m
        expr: round(sum(consumergroup_topic:kafka_checkpoint_age:seconds))
        exp_samples: [{value: 30}]
      - eval_time: 10m
        expr: round(sum(topic:kafka_produced_records:rate5m))
        exp_samples: [{value: 10}]
      - eval_time: 10m
        expr: round(sum(consumergroup_topic:kafka_committed_records:rate5m))
        exp_samples: [{value: 30}]
      - eval_time: 10m
        expr: round(consumergroup_topic:kafka_time_to_catch_up:seconds)
        exp_samples: [{labels: '{consumergroup="billing",topic="orders"}', value: 100}]

  - name: a rewind makes no spike
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_current_offset_sum{consumergroup="billing",topic="orders"}', values: 900000+600x7 500000+600x2}
      - {series: 'kafka_consumergroup_committed_records_total{consumergroup="billing",topic="orders"}', values: 0+600x7 4200+600x2}
    promql_expr_test:
      - eval_time: 10m
        expr: count(consumergroup_topic:kafka_committed_records:rate5m > 7 <= 10)
        exp_samples: [{value: 1}]

  - name: time to catch up is 0 when only markers are left, and absent for a group that is not gaining
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_lag_sum{consumergroup="done",topic="orders"}', values: 1}
      - {series: 'kafka_consumergroup_waiting_records{consumergroup="done",topic="orders"}', values: 0}
      - {series: 'kafka_consumergroup_waiting_records{consumergroup="slow",topic="orders"}', values: 3000}
      - {series: 'kafka_consumergroup_waiting_records{consumergroup="relabelled",topic="orders",team="pay"}', values: 3000}
      - {series: 'kafka_consumergroup_drain_seconds{consumergroup="relabelled",topic="orders",team="pay"}', values: 57}
    promql_expr_test:
      - expr: sum without () (consumergroup_topic:kafka_time_to_catch_up:seconds)
        exp_samples:
          - {labels: '{consumergroup="done",topic="orders"}', value: 0}
          - {labels: '{consumergroup="relabelled",topic="orders",team="pay"}', value: 57}

  - name: a minute is fresh only if it was measured in full and nothing waited for over 60 s
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_max_lag_seconds{consumergroup="fresh",instance="a"}', values: 60x70}
      - {series: 'kafka_consumergroup_max_lag_seconds{consumergroup="fresh",instance="b"}', values: 0x20 stale}
      - {series: 'kafka_consumergroup_max_lag_seconds{consumergroup="late"}', values: 0x19 61x5 0x44}
      - {series: 'kafka_consumergroup_max_lag_seconds{consumergroup="gap"}', values: 0x19 stale _x14 0x35}
      - {series: 'kafka_consumergroup_max_lag_seconds{consumergroup="partly"}', values: 0x70}
      - {series: 'kafka_consumergroup_unmeasured_partitions{consumergroup="partly"}', values: 0x19 1x29 0x20}
      - {series: 'kafka_consumergroup_max_lag_seconds{consumergroup="gone"}', values: 0x22 stale}
    promql_expr_test:
      - eval_time: 70m
        expr: round(60 * consumergroup_topic:kafka_fresh:ratio1h)
        exp_samples:
          - {labels: '{consumergroup="fresh"}', value: 60}
          - {labels: '{consumergroup="late"}', value: 54}
          - {labels: '{consumergroup="gap"}', value: 45}
          - {labels: '{consumergroup="partly"}', value: 30}
          - {labels: '{consumergroup="gone"}', value: 12}

  - name: lagwatch's own answer stands for a starved stage, and for a group with a longer bound
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_max_lag_seconds{consumergroup="starved"}', values: 0}
      - {series: 'kafka_consumergroup_fresh{consumergroup="starved"}', values: 0}
      - {series: 'kafka_consumergroup_max_lag_seconds{consumergroup="hourly"}', values: 3000}
      - {series: 'kafka_consumergroup_fresh{consumergroup="hourly"}', values: 1}
    promql_expr_test:
      - expr: sum without () (consumergroup_topic:kafka_fresh:bool)
        exp_samples: [{labels: '{consumergroup="starved"}', value: 0}, {labels: '{consumergroup="hourly"}', value: 1}]
