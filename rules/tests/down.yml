# lagwatch sees nothing at all.
rule_files: [../alerts.yml]
group_eval_order: [lagwatch-consumers, lagwatch-warnings]
tests:
  - name: lagwatch dies during a page, and the blind page comes while the first still fires
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_alert{job="any",instance="a:9308",kafka_cluster="prod",consumergroup="billing",signal="lag",level="page"}', values: 500x9 stale 500x8 stale}
      - {series: 'lagwatch_watched_seconds{job="any",instance="a:9308",kafka_cluster="prod"}', values: 60x9 stale 60x8 stale}
      - {series: 'lagwatch_up{job="any",instance="a:9308",kafka_cluster="prod"}', values: 1x9 stale 1x8 stale}
      - {series: 'up{job="any",instance="a:9308"}', values: 1x9 0 1x8 0x120}
      - {series: 'up{job="node",instance="b:9100"}', values: 0x140}
    promql_expr_test:
      - eval_time: 10m # one missed scrape
        expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: &lag [{labels: '{alertname="KafkaConsumerLag"}', value: 1}]
      - {eval_time: 11m, expr: *firing, exp_samples: *lag}
      - eval_time: 22m
        expr: *firing
        exp_samples: [{labels: '{alertname="KafkaConsumerLag"}', value: 1}, {labels: '{alertname="LagwatchDown"}', value: 1}]
    alert_rule_test:
      - {eval_time: 19m, alertname: LagwatchDown, exp_alerts: []}
      - eval_time: 2h
        alertname: LagwatchDown
        exp_alerts:
          - exp_labels: {severity: critical, job: any, kafka_cluster: prod}
            exp_annotations: &down
              summary: Prometheus reaches no lagwatch for prod, so no consumer alert can fire.
              description: &first_step >-
                Read the scrape error on Prometheus's Targets page, then lagwatch's log.
                A bad config stops it at start-up, and a large cluster can exceed its memory limit.

  - name: lagwatch loses Kafka during a page, and the blind page comes while the first still fires
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_alert{instance="a:9308",kafka_cluster="prod",consumergroup="billing",signal="lag",level="page"}', values: 500x30}
      - {series: 'lagwatch_watched_seconds{instance="a:9308",kafka_cluster="prod"}', values: 60x30}
      - {series: 'lagwatch_up{kafka_cluster="prod",instance="a:9308"}', values: 1x9 0 1x8 0x10}
      - {series: 'lagwatch_last_success_timestamp_seconds{kafka_cluster="prod",instance="a:9308"}', values: 0+60x19 1140x10}
      - {series: 'lagwatch_stale_after_seconds{kafka_cluster="prod",instance="a:9308"}', values: 45x30}
      - {series: 'lagwatch_group_listing_complete{kafka_cluster="prod",instance="a:9308"}', values: 1x19 0x10}
    promql_expr_test:
      - {eval_time: 11m, expr: *firing, exp_samples: *lag}
      - eval_time: 24m
        expr: *firing
        exp_samples: [{labels: '{alertname="KafkaConsumerLag"}', value: 1}, {labels: '{alertname="LagwatchKafkaUnreachable"}', value: 1}]

  - name: a target that leaves service discovery pages while another lagwatch runs on
    interval: 1m
    input_series:
      - {series: 'lagwatch_up{job="any",namespace="shop",instance="a:9308",pod="a",kafka_cluster="prod"}', values: 1x9 stale}
      - {series: 'lagwatch_up{job="any",namespace="test",instance="b:9308",pod="b",kafka_cluster="prod"}', values: 1x20}
    alert_rule_test:
      - eval_time: 12m
        alertname: LagwatchDown
        exp_alerts: [{exp_labels: {severity: critical, job: any, namespace: shop, kafka_cluster: prod}, exp_annotations: *down}]

  - name: a lagwatch that was never scraped pages
    interval: 1m
    input_series:
      - {series: 'up{job="any",instance="a:9308"}', values: 0x5}
    alert_rule_test:
      - eval_time: 2m
        alertname: LagwatchDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Prometheus reaches no lagwatch, so no consumer alert can fire.", description: *first_step}

  - name: a dead replica, a rollout that changes labels and a cluster taken out of the config are no loss
    interval: 1m
    input_series:
      - {series: 'lagwatch_up{job="replicas",instance="a:9308",kafka_cluster="prod"}', values: 1x4 stale}
      - {series: 'up{job="replicas",instance="a:9308"}', values: 1x4 0x10}
      - {series: 'lagwatch_up{job="replicas",instance="b:9308",kafka_cluster="prod"}', values: 1x15}
      - {series: 'lagwatch_up{job="replicas",instance="b:9308",kafka_cluster="retired"}', values: 1x4 stale}
      - {series: 'lagwatch_up{job="rollout",instance="c:9308",node="one",kafka_cluster="prod"}', values: 1x4 stale}
      - {series: 'lagwatch_up{job="rollout",instance="d:9308",node="two",kafka_cluster="prod"}', values: _x5 1x10}
    alert_rule_test:
      - {eval_time: 15m, alertname: LagwatchDown, exp_alerts: []}

  - name: Kafka is unreachable when no replica of a shard reaches it
    interval: 1m
    input_series:
      - {series: 'lagwatch_up{kafka_cluster="prod",shard="0",instance="c:9308"}', values: 1x10}
      - {series: 'lagwatch_up{kafka_cluster="prod",shard="1",instance="a:9308"}', values: 0x10}
      - {series: 'lagwatch_up{kafka_cluster="prod",shard="1",instance="b:9308"}', values: 1x4 0 0 stale}
    alert_rule_test:
      - {eval_time: 4m, alertname: LagwatchKafkaUnreachable, exp_alerts: []}
      - eval_time: 7m
        alertname: LagwatchKafkaUnreachable
        exp_alerts:
          - exp_labels: {severity: critical, kafka_cluster: prod, shard: "1"}
            exp_annotations:
              summary: lagwatch cannot reach prod, so no consumer alert can fire.
              runbook_url: http://a:9308/runbook#lagwatchkafkaunreachable
              status_url: http://a:9308/

  - name: data is stale when no replica's is fresh at the scrape, however seldom that is
    interval: 3m
    input_series:
      - {series: 'lagwatch_last_success_timestamp_seconds{kafka_cluster="prod",instance="a:9308"}', values: 0x6}
      - {series: 'lagwatch_last_success_timestamp_seconds{kafka_cluster="prod",instance="b:9308"}', values: 0+180x3 540x2}
      - {series: 'lagwatch_stale_after_seconds{kafka_cluster="prod",instance="a:9308"}', values: 15x6}
      - {series: 'lagwatch_stale_after_seconds{kafka_cluster="prod",instance="b:9308"}', values: 15x6}
      - {series: 'lagwatch_up{kafka_cluster="prod",instance="a:9308"}', values: 1x6}
      - {series: 'lagwatch_up{kafka_cluster="prod",instance="b:9308"}', values: 1x6}
    alert_rule_test:
      - {eval_time: 13m, alertname: LagwatchStale, exp_alerts: []}
      - eval_time: 14m
        alertname: LagwatchStale
        exp_alerts:
          - exp_labels: {severity: critical, kafka_cluster: prod}
            exp_annotations:
              summary: lagwatch last measured prod 3m 0s ago, so its gauges are out of date.
              runbook_url: http://b:9308/runbook#lagwatchstale
              status_url: http://b:9308/

  - name: lagwatch says how old is stale, so long cycles are not
    interval: 1m
    input_series:
      - {series: 'lagwatch_last_success_timestamp_seconds{kafka_cluster="prod"}', values: -330+60x10}
      - {series: 'lagwatch_stale_after_seconds{kafka_cluster="prod"}', values: 300x10}
      - {series: 'lagwatch_up{kafka_cluster="prod"}', values: 1x10}
    alert_rule_test:
      - {eval_time: 10m, alertname: LagwatchStale, exp_alerts: []}
