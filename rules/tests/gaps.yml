# lagwatch sees only part of a cluster.
rule_files: [../alerts.yml]
group_eval_order: [lagwatch-consumers, lagwatch-warnings]
tests:
  - name: a shard is missing when none of its replicas is left; two of another do not make up for it
    interval: 1m
    input_series:
      - {series: 'lagwatch_shard_info{kafka_cluster="prod",instance="a:9308",shard="0",shards="2"}', values: 1x10}
      - {series: 'lagwatch_shard_info{kafka_cluster="prod",instance="b",shard="0",shards="2"}', values: 1x10}
      - {series: 'lagwatch_shard_info{kafka_cluster="prod",instance="c",shard="1",shards="2"}', values: 1x4 stale}
      - {series: 'lagwatch_shard_info{kafka_cluster="small",instance="d",shard="0",shards="1"}', values: 1x10}
      - {series: 'lagwatch_up{kafka_cluster="prod",instance="a:9308",shard="0"}', values: 1x10}
      - {series: 'lagwatch_shards{kafka_cluster="prod",instance="a:9308",shard="0"}', values: 2x10}
      - {series: 'lagwatch_shards{kafka_cluster="prod",instance="b",shard="0"}', values: 2x10}
      - {series: 'lagwatch_shards{kafka_cluster="prod",instance="c",shard="1"}', values: 2x4 stale}
      - {series: 'lagwatch_shards{kafka_cluster="small",instance="d"}', values: 1x10}
    alert_rule_test:
      - {eval_time: 4m, alertname: LagwatchShardMissing, exp_alerts: []}
      - eval_time: 8m
        alertname: LagwatchShardMissing
        exp_alerts:
          - exp_labels: &page {severity: critical, kafka_cluster: prod}
            exp_annotations:
              summary: "lagwatch lacks 1 of its shards for prod, so their groups are not watched. Present: 0/2."
              runbook_url: &shards http://a:9308/runbook#lagwatchshardmissing

  - name: while the number of shards changes, a whole set is enough and a mix is not
    interval: 1m
    input_series:
      - {series: 'lagwatch_shard_info{kafka_cluster="prod",instance="a:9308",shard="0",shards="2"}', values: 1x10}
      - {series: 'lagwatch_shard_info{kafka_cluster="prod",instance="b",shard="1",shards="2"}', values: 1x4 stale}
      - {series: 'lagwatch_shard_info{kafka_cluster="prod",instance="c",shard="1",shards="3"}', values: 1x10}
      - {series: 'lagwatch_shard_info{kafka_cluster="prod",instance="d",shard="2",shards="3"}', values: 1x10}
      - {series: 'lagwatch_up{kafka_cluster="prod",instance="a:9308",shard="0"}', values: 1x10}
      - {series: 'lagwatch_shards{kafka_cluster="prod",instance="a:9308",shard="0"}', values: 2x10}
      - {series: 'lagwatch_shards{kafka_cluster="prod",instance="b",shard="1"}', values: 2x4 stale}
      - {series: 'lagwatch_shards{kafka_cluster="prod",instance="c",shard="1"}', values: 3x10}
      - {series: 'lagwatch_shards{kafka_cluster="prod",instance="d",shard="2"}', values: 3x10}
    alert_rule_test:
      - {eval_time: 4m, alertname: LagwatchShardMissing, exp_alerts: []}
      - eval_time: 8m
        alertname: LagwatchShardMissing
        exp_alerts:
          - exp_labels: *page
            exp_annotations:
              summary: "lagwatch lacks 1 of its shards for prod, so their groups are not watched. Present: 0/2 1/3 2/3."
              runbook_url: *shards

  - name: groups are unmeasured unless a replica that reaches Kafka measures them
    interval: 1m
    input_series:
      - {series: 'lagwatch_up{kafka_cluster="prod",instance="a:9308"}', values: 1x40}
      - {series: 'lagwatch_unmeasured_groups{kafka_cluster="prod",instance="a:9308",reason="error"}', values: 2x40}
      - {series: 'lagwatch_unmeasured_groups{kafka_cluster="prod",instance="a:9308",reason="series_cap"}', values: 700x40}
      - {series: 'lagwatch_unmeasured_groups{kafka_cluster="prod",instance="a:9308",reason="unsupported"}', values: 0x19 3x20}
      - {series: 'lagwatch_unmeasured_groups{kafka_cluster="prod",instance="a:9308",reason="denied"}', values: 1x40}
      - {series: 'lagwatch_group_listing_complete{kafka_cluster="prod",instance="a:9308"}', values: 0x40}
      - {series: 'lagwatch_up{kafka_cluster="prod",instance="b:9308"}', values: 1x19 0x20}
      - {series: 'lagwatch_unmeasured_groups{kafka_cluster="prod",instance="b:9308",reason="error"}', values: 0x40}
      - {series: 'lagwatch_unmeasured_groups{kafka_cluster="prod",instance="b:9308",reason="series_cap"}', values: 0x40}
      - {series: 'lagwatch_group_listing_complete{kafka_cluster="prod",instance="b:9308"}', values: 1x40}
    alert_rule_test:
      - {eval_time: 19m, alertname: LagwatchGroupsUnmeasured, exp_alerts: []}
      - {eval_time: 19m, alertname: LagwatchGroupListIncomplete, exp_alerts: []}
      - eval_time: 23m
        alertname: LagwatchGroupListIncomplete
        exp_alerts:
          - exp_labels: *page
            exp_annotations:
              summary: A broker of prod does not list its groups, so some may not be watched.
              runbook_url: http://a:9308/runbook#lagwatchgrouplistincomplete
              status_url: &status http://a:9308/
      - eval_time: 40m
        alertname: LagwatchGroupsUnmeasured
        exp_alerts:
          - exp_labels: {severity: critical, kafka_cluster: prod, reason: error}
            exp_annotations:
              summary: "lagwatch leaves out 2 of the groups on prod: it cannot read their commits."
              runbook_url: &unmeasured http://a:9308/runbook#lagwatchgroupsunmeasured
              status_url: *status
          - exp_labels: {severity: critical, kafka_cluster: prod, reason: series_cap}
            exp_annotations:
              summary: "lagwatch leaves out 700 of the groups on prod: they do not fit under --collect.max-series."
              runbook_url: *unmeasured
              status_url: *status

  - name: unmeasured partitions are one page for the cluster, counting groups that could page
    interval: 1m
    input_series:
      - {series: 'lagwatch_up{kafka_cluster="prod",instance="a:9308"}', values: 1x10}
      - {series: 'kafka_consumergroup_unmeasured_partitions{kafka_cluster="prod",consumergroup="billing",topic="orders",instance="a:9308"}', values: 1x10}
      - {series: 'kafka_consumergroup_unmeasured_partitions{kafka_cluster="prod",consumergroup="billing",topic="orders",instance="b:9308"}', values: _ _ 0x2 1x5}
      - {series: 'kafka_consumergroup_unmeasured_partitions{kafka_cluster="prod",consumergroup="audit",topic="orders",instance="a:9308"}', values: 0x4 4x5}
      - {series: 'kafka_consumergroup_unmeasured_partitions{kafka_cluster="prod",consumergroup="console-consumer-1",topic="orders",instance="a:9308"}', values: 1x10}
      - {series: 'kafka_consumergroup_max_alert_level{kafka_cluster="prod",consumergroup="billing",topic="orders",instance="a:9308"}', values: 2x10}
      - {series: 'kafka_consumergroup_max_alert_level{kafka_cluster="prod",consumergroup="billing",topic="orders",instance="b:9308"}', values: 2x10}
      - {series: 'kafka_consumergroup_max_alert_level{kafka_cluster="prod",consumergroup="audit",topic="orders",instance="a:9308"}', values: 2x10}
      - {series: 'kafka_consumergroup_max_alert_level{kafka_cluster="prod",consumergroup="console-consumer-1",topic="orders",instance="a:9308"}', values: 0x10}
    alert_rule_test:
      - {eval_time: 4m, alertname: LagwatchPartitionsUnmeasured, exp_alerts: []}
      - eval_time: 8m
        alertname: LagwatchPartitionsUnmeasured
        exp_alerts:
          - exp_labels: *page
            exp_annotations:
              summary: lagwatch cannot read the offsets of some partitions for 2 of the groups on prod, so lag there goes unseen.
              runbook_url: http://a:9308/runbook#lagwatchpartitionsunmeasured
              status_url: *status

  - name: at the granularity auto, a replica with no count has measured every partition; a label from relabelling keeps the links
    interval: 1m
    input_series:
      - {series: 'lagwatch_up{kafka_cluster="prod",instance="a:9308"}', values: 1x20}
      - {series: 'kafka_consumergroup_unmeasured_partitions{kafka_cluster="prod",consumergroup="billing",topic="orders",namespace="shop",instance="a:9308"}', values: 1x20}
      - {series: 'kafka_consumergroup_max_alert_level{kafka_cluster="prod",consumergroup="billing",topic="orders",namespace="shop",instance="a:9308"}', values: 2x20}
      - {series: 'kafka_consumergroup_max_alert_level{kafka_cluster="prod",consumergroup="billing",topic="orders",namespace="shop",instance="b:9308"}', values: 2x9 stale}
    alert_rule_test:
      - {eval_time: 9m, alertname: LagwatchPartitionsUnmeasured, exp_alerts: []}
      - eval_time: 13m
        alertname: LagwatchPartitionsUnmeasured
        exp_alerts:
          - exp_labels: {severity: critical, kafka_cluster: prod, namespace: shop}
            exp_annotations:
              summary: lagwatch cannot read the offsets of some partitions for 1 of the groups on prod, so lag there goes unseen.
              runbook_url: http://a:9308/runbook#lagwatchpartitionsunmeasured
              status_url: *status
