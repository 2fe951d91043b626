rule_files: [../recording.yml]
group_eval_order: [lagwatch-rates, lagwatch-redelivery]
tests:
  - name: two replicas count once, and the topic may come from another shard
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_newest_commit_timestamp_seconds{consumergroup="billing",topic="orders",instance="a"}', values: 555x10}
      - {series: 'kafka_consumergroup_newest_commit_timestamp_seconds{consumergroup="billing",topic="orders",instance="b"}', values: 570x10}
      - {series: 'kafka_consumergroup_committed_records_total{consumergroup="billing",topic="orders",instance="a"}', values: 6000+1800x10}
      - {series: 'kafka_consumergroup_committed_records_total{consumergroup="billing",topic="orders",instance="b"}', values: 9000+1800x10}
      - {series: 'kafka_consumergroup_lag_sum{consumergroup="billing",topic="orders",instance="a"}', values: 2000x10}
      - {series: 'kafka_consumergroup_lag_sum{consumergroup="billing",topic="orders",instance="b"}', values: 2000x10}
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
      - {series: 'kafka_topic_produced_records_total{topic="orders"}', values: 0+600x10}
      - {series: 'kafka_consumergroup_committed_records_total{consumergroup="done",topic="orders"}', values: 0+600x10}
      - {series: 'kafka_consumergroup_lag_sum{consumergroup="done",topic="orders"}', values: 1x10}
      - {series: 'kafka_consumergroup_max_replay_window_records{consumergroup="done",topic="orders"}', values: 0x10}
      - {series: 'kafka_consumergroup_committed_records_total{consumergroup="slow",topic="orders"}', values: 0+300x10}
      - {series: 'kafka_consumergroup_lag_sum{consumergroup="slow",topic="orders"}', values: 0+300x10}
      - {series: 'kafka_consumergroup_max_replay_window_records{consumergroup="slow",topic="orders"}', values: 0+300x10}
    promql_expr_test:
      - eval_time: 10m
        expr: consumergroup_topic:kafka_time_to_catch_up:seconds
        exp_samples: [{labels: 'consumergroup_topic:kafka_time_to_catch_up:seconds{consumergroup="done",topic="orders"}', value: 0}]
