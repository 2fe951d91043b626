# Whose alerts count. Each case checks for how many minutes an alert has fired so far.
rule_files: [../alerts.yml]
group_eval_order: [lagwatch-consumers, lagwatch-warnings]
tests:
  - name: a replica that knows the habit overrules a younger one, also while it restarts; once it is gone, the younger counts
    interval: 1m
    input_series:
      - {series: 'lagwatch_watched_seconds{instance="old"}', values: 86400x4 stale 86400x3 stale}
      - {series: 'lagwatch_up{instance="old"}', values: 1x4 stale 1x3 stale}
      - {series: 'kafka_consumergroup_max_alert_level{instance="old",consumergroup="g",topic="t"}', values: 2x4 stale 2x3 stale}
      - {series: 'lagwatch_watched_seconds{instance="young"}', values: 60x20}
      - {series: 'lagwatch_up{instance="young"}', values: 1x20}
      - {series: 'kafka_consumergroup_max_alert_level{instance="young",consumergroup="g",topic="t"}', values: 2x20}
      - {series: 'kafka_consumergroup_alert{instance="young",consumergroup="g",topic="t",signal="lag",level="page"}', values: 7x20}
    promql_expr_test:
      - {eval_time: 10m, expr: &minutes 'sum(count_over_time(ALERTS{alertname=~"Kafka.+"}[1d])) or vector(0)', exp_samples: [{labels: '{}', value: 0}]}
      - {eval_time: 12m, expr: &firing 'count(ALERTS{alertname=~"Kafka.+"})', exp_samples: [{labels: '{}', value: 1}]}

  - name: a younger replica is not overruled about a group that the older lacks
    interval: 1m
    input_series:
      - {series: 'lagwatch_watched_seconds{instance="old"}', values: 86400x4}
      - {series: 'lagwatch_up{instance="old"}', values: 1x4}
      - {series: 'kafka_consumergroup_max_alert_level{instance="old",consumergroup="g",topic="t"}', values: 2x4}
      - {series: 'lagwatch_watched_seconds{instance="young"}', values: 60x4}
      - {series: 'lagwatch_up{instance="young"}', values: 1x4}
      - {series: 'kafka_consumergroup_alert{instance="young",consumergroup="other",topic="t",signal="lag",level="page"}', values: 7x4}
    promql_expr_test:
      - {eval_time: 4m, expr: *minutes, exp_samples: [{labels: '{}', value: 5}]}

  - name: nor by a replica that cannot reach Kafka
    interval: 1m
    input_series:
      - {series: 'lagwatch_watched_seconds{instance="old"}', values: 86400x4}
      - {series: 'lagwatch_up{instance="old"}', values: 0x4}
      - {series: 'kafka_consumergroup_max_alert_level{instance="old",consumergroup="g",topic="t"}', values: 2x4}
      - {series: 'lagwatch_watched_seconds{instance="young"}', values: 60x4}
      - {series: 'lagwatch_up{instance="young"}', values: 1x4}
      - {series: 'kafka_consumergroup_max_alert_level{instance="young",consumergroup="g",topic="t"}', values: 2x4}
      - {series: 'kafka_consumergroup_alert{instance="young",consumergroup="g",topic="t",signal="lag",level="page"}', values: 7x4}
    promql_expr_test:
      - {eval_time: 4m, expr: *minutes, exp_samples: [{labels: '{}', value: 5}]}

  - name: nor by another shard, or a lagwatch with other target labels
    interval: 1m
    input_series:
      - {series: 'lagwatch_watched_seconds{instance="a",shard="0",env="prod"}', values: 86400x4}
      - {series: 'lagwatch_up{instance="a",shard="0",env="prod"}', values: 1x4}
      - {series: 'kafka_consumergroup_max_alert_level{instance="a",shard="0",env="prod",consumergroup="g",topic="t"}', values: 2x4}
      - {series: 'lagwatch_watched_seconds{instance="b",shard="1",env="test"}', values: 86400x4}
      - {series: 'lagwatch_up{instance="b",shard="1",env="test"}', values: 1x4}
      - {series: 'kafka_consumergroup_max_alert_level{instance="b",shard="1",env="test",consumergroup="g",topic="t"}', values: 2x4}
      - {series: 'lagwatch_watched_seconds{instance="young",shard="1",env="prod"}', values: 60x4}
      - {series: 'lagwatch_up{instance="young",shard="1",env="prod"}', values: 1x4}
      - {series: 'kafka_consumergroup_max_alert_level{instance="young",shard="1",env="prod",consumergroup="g",topic="t"}', values: 2x4}
      - {series: 'kafka_consumergroup_alert{instance="young",shard="1",env="prod",consumergroup="g",topic="t",signal="lag",level="page"}', values: 7x4}
    promql_expr_test:
      - {eval_time: 4m, expr: *minutes, exp_samples: [{labels: '{}', value: 5}]}

  - name: of two replicas of one age, either may page
    interval: 1m
    input_series:
      - {series: 'lagwatch_watched_seconds{instance="a"}', values: 3600x4}
      - {series: 'lagwatch_up{instance="a"}', values: 1x4}
      - {series: 'kafka_consumergroup_max_alert_level{instance="a",consumergroup="g",topic="t"}', values: 2x4}
      - {series: 'lagwatch_watched_seconds{instance="b"}', values: 3600x4}
      - {series: 'lagwatch_up{instance="b"}', values: 1x4}
      - {series: 'kafka_consumergroup_max_alert_level{instance="b",consumergroup="g",topic="t"}', values: 2x4}
      - {series: 'kafka_consumergroup_alert{instance="b",consumergroup="g",topic="t",signal="lag",level="page"}', values: 7x4}
    promql_expr_test:
      - {eval_time: 4m, expr: *minutes, exp_samples: [{labels: '{}', value: 5}]}

  - name: a younger replica never ends the page of an older one that has lost Kafka
    interval: 1m
    input_series:
      - {series: 'lagwatch_watched_seconds{instance="old"}', values: 86400x90}
      - {series: 'lagwatch_up{instance="old"}', values: 1 0x90}
      - {series: 'kafka_consumergroup_alert{instance="old",consumergroup="g",topic="t",signal="lag",level="page"}', values: 7x90}
      - {series: 'lagwatch_watched_seconds{instance="young"}', values: 60x90}
      - {series: 'lagwatch_up{instance="young"}', values: 1x90}
      - {series: 'kafka_consumergroup_max_alert_level{instance="young",consumergroup="g",topic="t"}', values: 2x90}
    promql_expr_test:
      - {eval_time: 90m, expr: *minutes, exp_samples: [{labels: '{}', value: 91}]}

  - name: a replica of the same age that sees the recovery does end it
    interval: 1m
    input_series:
      - {series: 'lagwatch_watched_seconds{instance="blind"}', values: 3600x20}
      - {series: 'lagwatch_up{instance="blind"}', values: 1 0x20}
      - {series: 'kafka_consumergroup_alert{instance="blind",consumergroup="g",topic="t",signal="lag",level="page"}', values: 7x20}
      - {series: 'lagwatch_watched_seconds{instance="seeing"}', values: 3600x20}
      - {series: 'lagwatch_up{instance="seeing"}', values: 1x20}
      - {series: 'kafka_consumergroup_max_alert_level{instance="seeing",consumergroup="g",topic="t"}', values: 2x20}
      - {series: 'kafka_consumergroup_alert{instance="seeing",consumergroup="g",topic="t",signal="lag",level="page"}', values: 7x4 stale}
    promql_expr_test:
      - {eval_time: 20m, expr: *minutes, exp_samples: [{labels: '{}', value: 5}]}

  - name: a page outlasts a restart at a new address, and ends with the recovery
    interval: 1m
    input_series:
      - {series: 'lagwatch_watched_seconds{instance="before"}', values: 3600x4 stale}
      - {series: 'lagwatch_up{instance="before"}', values: 1x4 stale}
      - {series: 'kafka_consumergroup_alert{instance="before",consumergroup="g",topic="t",signal="lag",level="page"}', values: 7x4 stale}
      - {series: 'lagwatch_watched_seconds{instance="after"}', values: _x15 3600x15}
      - {series: 'lagwatch_up{instance="after"}', values: _x15 0 1x14}
      - {series: 'kafka_consumergroup_alert{instance="after",consumergroup="g",topic="t",signal="lag",level="page"}', values: _x16 7x3 stale}
    promql_expr_test:
      - {eval_time: 19m, expr: *minutes, exp_samples: [{labels: '{}', value: 20}]}
      - {eval_time: 30m, expr: *minutes, exp_samples: [{labels: '{}', value: 20}]}

  - name: a page outlasts a replacement that has no state, which ends it once it has seen the fault and the recovery
    interval: 1m
    input_series:
      - {series: 'lagwatch_watched_seconds{instance="old"}', values: 86400x4 stale}
      - {series: 'lagwatch_up{instance="old"}', values: 1x4 stale}
      - {series: 'kafka_consumergroup_max_alert_level{instance="old",consumergroup="g",topic="t"}', values: 2x4 stale}
      - {series: 'kafka_consumergroup_alert{instance="old",consumergroup="g",topic="t",signal="lag",level="page"}', values: 7x4 stale}
      - {series: 'lagwatch_watched_seconds{instance="new"}', values: _x3 0 60x30}
      - {series: 'lagwatch_up{instance="new"}', values: _x3 1x30}
      - {series: 'kafka_consumergroup_max_alert_level{instance="new",consumergroup="g",topic="t"}', values: _x3 2x30}
      - {series: 'kafka_consumergroup_alert{instance="new",consumergroup="g",topic="t",signal="lag",level="page"}', values: _x15 7x4 stale}
    promql_expr_test:
      - {eval_time: 19m, expr: *minutes, exp_samples: [{labels: '{}', value: 20}]}
      - {eval_time: 30m, expr: *minutes, exp_samples: [{labels: '{}', value: 20}]}

  - name: a page outlasts a restart that loses the state, and ends with the recovery
    interval: 1m
    input_series:
      - {series: 'lagwatch_watched_seconds{instance="a"}', values: 86400x4 0+60x30}
      - {series: 'lagwatch_up{instance="a"}', values: 1x35}
      - {series: 'kafka_consumergroup_alert{instance="a",consumergroup="g",topic="t",signal="lag",level="page"}', values: 7x4 stale _x10 7x3 stale}
    promql_expr_test:
      - {eval_time: 19m, expr: *minutes, exp_samples: [{labels: '{}', value: 20}]}
      - {eval_time: 30m, expr: *minutes, exp_samples: [{labels: '{}', value: 20}]}

  - name: a page outlasts lagwatch by an hour and no more
    interval: 1m
    input_series:
      - {series: 'lagwatch_watched_seconds{instance="a"}', values: 3600x4 stale}
      - {series: 'lagwatch_up{instance="a"}', values: 1x4 stale}
      - {series: 'kafka_consumergroup_alert{instance="a",consumergroup="g",topic="t",signal="lag",level="page"}', values: 7x4 stale}
    promql_expr_test:
      - {eval_time: 63m, expr: *minutes, exp_samples: [{labels: '{}', value: 64}]}
      - {eval_time: 65m, expr: *firing, exp_samples: []}

  - name: a younger replica's shared incident is overruled too
    interval: 1m
    input_series:
      - {series: 'lagwatch_watched_seconds{instance="old"}', values: 86400x4}
      - {series: 'lagwatch_up{instance="old"}', values: 1x4}
      - {series: 'lagwatch_watched_seconds{instance="young"}', values: 60x4}
      - {series: 'lagwatch_up{instance="young"}', values: 1x4}
      - {series: 'kafka_incident_alert{instance="young",incident="topic t",level="page"}', values: 7x4}
    promql_expr_test:
      - {eval_time: 4m, expr: *minutes, exp_samples: [{labels: '{}', value: 0}]}
