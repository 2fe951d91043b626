# Each alert fires exactly while lagwatch has it open, at its level.
rule_files: [../alerts.yml]
group_eval_order: [lagwatch-consumers, lagwatch-warnings]
tests:
  - name: lag
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",instance="a",signal="lag",level="warn",summary="Late."}', values: _ 7 stale}
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",instance="a",signal="lag",level="page",summary="Late."}', values: _ _ 7 stale}
    alert_rule_test:
      - eval_time: 1m
        alertname: KafkaConsumerLag
        exp_alerts:
          - exp_labels: &warning {severity: warning, kafka_cluster: k, consumergroup: g, topic: t}
            exp_annotations: &lag {summary: Late., description: See the runbook., runbook_url: "http://a/runbook#kafkaconsumerlag", status_url: &status "http://a/group?cluster=k&group=g"}
      - {eval_time: 2m, alertname: KafkaConsumerLag, exp_alerts: [{exp_labels: &page {severity: critical, kafka_cluster: k, consumergroup: g, topic: t}, exp_annotations: *lag}]}
      - {eval_time: 3m, alertname: KafkaConsumerLag, exp_alerts: []}

  - name: lag_seconds
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",instance="a",signal="lag_seconds",level="warn",summary="Late."}', values: _ 7 stale}
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",instance="a",signal="lag_seconds",level="page",summary="Late."}', values: _ _ 7 stale}
    alert_rule_test:
      - eval_time: 1m
        alertname: KafkaConsumerLagSeconds
        exp_alerts:
          - exp_labels: *warning
            exp_annotations: &lag_seconds {summary: Late., description: See the runbook., runbook_url: "http://a/runbook#kafkaconsumerlagseconds", status_url: *status}
      - {eval_time: 2m, alertname: KafkaConsumerLagSeconds, exp_alerts: [{exp_labels: *page, exp_annotations: *lag_seconds}]}
      - {eval_time: 3m, alertname: KafkaConsumerLagSeconds, exp_alerts: []}

  - name: checkpoint_overdue
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",instance="a",signal="checkpoint_overdue",level="warn",summary="Late."}', values: _ 7 stale}
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",instance="a",signal="checkpoint_overdue",level="page",summary="Late."}', values: _ _ 7 stale}
    alert_rule_test:
      - eval_time: 1m
        alertname: KafkaConsumerCheckpointOverdue
        exp_alerts:
          - exp_labels: *warning
            exp_annotations: &checkpoint_overdue {summary: Late., description: See the runbook., runbook_url: "http://a/runbook#kafkaconsumercheckpointoverdue", status_url: *status}
      - {eval_time: 2m, alertname: KafkaConsumerCheckpointOverdue, exp_alerts: [{exp_labels: *page, exp_annotations: *checkpoint_overdue}]}
      - {eval_time: 3m, alertname: KafkaConsumerCheckpointOverdue, exp_alerts: []}

  - name: falling_behind
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",instance="a",signal="falling_behind",level="warn",summary="Late."}', values: _ 7 stale}
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",instance="a",signal="falling_behind",level="page",summary="Late."}', values: _ _ 7 stale}
    alert_rule_test:
      - eval_time: 1m
        alertname: KafkaConsumerFallingBehind
        exp_alerts:
          - exp_labels: *warning
            exp_annotations: &falling_behind {summary: Late., description: See the runbook., runbook_url: "http://a/runbook#kafkaconsumerfallingbehind", status_url: *status}
      - {eval_time: 2m, alertname: KafkaConsumerFallingBehind, exp_alerts: [{exp_labels: *page, exp_annotations: *falling_behind}]}
      - {eval_time: 3m, alertname: KafkaConsumerFallingBehind, exp_alerts: []}

  - name: records_lost
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",instance="a",signal="records_lost",level="warn",summary="Late."}', values: _ 7 stale}
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",instance="a",signal="records_lost",level="page",summary="Late."}', values: _ _ 7 stale}
    alert_rule_test:
      - eval_time: 1m
        alertname: KafkaConsumerRecordsLost
        exp_alerts:
          - exp_labels: *warning
            exp_annotations: &records_lost {summary: Late., description: See the runbook., runbook_url: "http://a/runbook#kafkaconsumerrecordslost", status_url: *status}
      - {eval_time: 2m, alertname: KafkaConsumerRecordsLost, exp_alerts: [{exp_labels: *page, exp_annotations: *records_lost}]}
      - {eval_time: 3m, alertname: KafkaConsumerRecordsLost, exp_alerts: []}

  - name: retention_near
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",instance="a",signal="retention_near",level="warn",summary="Late."}', values: _ 7 stale}
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",instance="a",signal="retention_near",level="page",summary="Late."}', values: _ _ 7 stale}
    alert_rule_test:
      - eval_time: 1m
        alertname: KafkaConsumerNearRetention
        exp_alerts:
          - exp_labels: *warning
            exp_annotations: &retention_near {summary: Late., description: See the runbook., runbook_url: "http://a/runbook#kafkaconsumernearretention", status_url: *status}
      - {eval_time: 2m, alertname: KafkaConsumerNearRetention, exp_alerts: [{exp_labels: *page, exp_annotations: *retention_near}]}
      - {eval_time: 3m, alertname: KafkaConsumerNearRetention, exp_alerts: []}

  - name: topic_silent
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",instance="a",signal="topic_silent",level="warn",summary="Late."}', values: _ 7 stale}
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",instance="a",signal="topic_silent",level="page",summary="Late."}', values: _ _ 7 stale}
    alert_rule_test:
      - eval_time: 1m
        alertname: KafkaTopicSilent
        exp_alerts:
          - exp_labels: *warning
            exp_annotations: &topic_silent {summary: Late., description: See the runbook., runbook_url: "http://a/runbook#kafkatopicsilent", status_url: *status}
      - {eval_time: 2m, alertname: KafkaTopicSilent, exp_alerts: [{exp_labels: *page, exp_annotations: *topic_silent}]}
      - {eval_time: 3m, alertname: KafkaTopicSilent, exp_alerts: []}

  - name: offsets_reset
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",instance="a",signal="offsets_reset",level="warn",summary="Late."}', values: _ 7 stale}
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",instance="a",signal="offsets_reset",level="page",summary="Late."}', values: _ _ 7 stale}
    alert_rule_test:
      - eval_time: 1m
        alertname: KafkaConsumerOffsetsReset
        exp_alerts:
          - exp_labels: *warning
            exp_annotations: &offsets_reset {summary: Late., description: See the runbook., runbook_url: "http://a/runbook#kafkaconsumeroffsetsreset", status_url: *status}
      - {eval_time: 2m, alertname: KafkaConsumerOffsetsReset, exp_alerts: [{exp_labels: *page, exp_annotations: *offsets_reset}]}
      - {eval_time: 3m, alertname: KafkaConsumerOffsetsReset, exp_alerts: []}

  - name: end_to_end
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",instance="a",signal="end_to_end",level="warn",summary="Late."}', values: _ 7 stale}
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",instance="a",signal="end_to_end",level="page",summary="Late."}', values: _ _ 7 stale}
    alert_rule_test:
      - eval_time: 1m
        alertname: KafkaPipelineLate
        exp_alerts:
          - exp_labels: *warning
            exp_annotations: &end_to_end {summary: Late., description: See the runbook., runbook_url: "http://a/runbook#kafkapipelinelate", status_url: *status}
      - {eval_time: 2m, alertname: KafkaPipelineLate, exp_alerts: [{exp_labels: *page, exp_annotations: *end_to_end}]}
      - {eval_time: 3m, alertname: KafkaPipelineLate, exp_alerts: []}

  - name: commit_ahead
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",instance="a",signal="commit_ahead",level="warn",summary="Late."}', values: _ 7 stale}
    alert_rule_test:
      - eval_time: 1m
        alertname: KafkaConsumerCommitPastEnd
        exp_alerts:
          - exp_labels: *warning
            exp_annotations: {summary: Late., description: See the runbook., runbook_url: "http://a/runbook#kafkaconsumercommitpastend", status_url: *status}
      - {eval_time: 2m, alertname: KafkaConsumerCommitPastEnd, exp_alerts: []}

  - name: rebalance_storm
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",instance="a",signal="rebalance_storm",level="warn",summary="Late."}', values: _ 7 stale}
    alert_rule_test:
      - eval_time: 1m
        alertname: KafkaConsumerRebalanceStorm
        exp_alerts:
          - exp_labels: *warning
            exp_annotations: {summary: Late., description: See the runbook., runbook_url: "http://a/runbook#kafkaconsumerrebalancestorm", status_url: *status}
      - {eval_time: 2m, alertname: KafkaConsumerRebalanceStorm, exp_alerts: []}

  - name: a finding that is not yet an alert raises nothing
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_finding{kafka_cluster="k",consumergroup="g",topic="t",signal="lag",level="page"}', values: 500x9}
    promql_expr_test:
      - {eval_time: 9m, expr: 'ALERTS{alertname=~"Kafka.+"}', exp_samples: []}

  - name: expiring offsets warn once for a group
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",instance="a",signal="offsets_expiring",level="warn",summary="Soon."}', values: 7 stale}
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="u",instance="a",signal="offsets_expiring",level="warn",summary="Soon."}', values: 7 stale}
    alert_rule_test:
      - eval_time: 0m
        alertname: KafkaConsumerOffsetsExpiring
        exp_alerts:
          - exp_labels: {severity: warning, kafka_cluster: k, consumergroup: g}
            exp_annotations: {summary: Soon., description: See the runbook., runbook_url: "http://a/runbook#kafkaconsumeroffsetsexpiring", status_url: *status}
      - {eval_time: 1m, alertname: KafkaConsumerOffsetsExpiring, exp_alerts: []}

  - name: an expected group alerts when no replica finds it
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",instance="a",signal="group_missing",level="page",summary="Gone."}', values: 1 1 stale}
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",instance="a",signal="group_missing",level="warn",summary="Gone."}', values: _ _ 1}
      - {series: 'kafka_consumergroup_present{kafka_cluster="k",consumergroup="g",instance="b"}', values: 1 0 0}
    alert_rule_test:
      - {eval_time: 0m, alertname: KafkaConsumerGroupMissing, exp_alerts: []}
      - eval_time: 1m
        alertname: KafkaConsumerGroupMissing
        exp_alerts:
          - exp_labels: {severity: critical, kafka_cluster: k, consumergroup: g}
            exp_annotations: &missing {summary: Gone., description: See the runbook., runbook_url: "http://a/runbook#kafkaconsumergroupmissing", status_url: "http://a/"}
      - eval_time: 2m
        alertname: KafkaConsumerGroupMissing
        exp_alerts: [{exp_labels: {severity: warning, kafka_cluster: k, consumergroup: g}, exp_annotations: *missing}]

  - name: an open transaction is one alert for the topic
    interval: 1m
    input_series:
      - series: kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",instance="a",signal="transaction_open",level="warn",partition="2",summary="g waits."}
        values: 1200 stale
      - series: kafka_consumergroup_alert{kafka_cluster="k",consumergroup="h",topic="t",instance="a",signal="transaction_open",level="warn",partition="1",summary="h waits."}
        values: 1199 stale
    alert_rule_test:
      - eval_time: 0m
        alertname: KafkaTopicTransactionOpen
        exp_alerts:
          - exp_labels: {severity: warning, kafka_cluster: k, topic: t}
            exp_annotations:
              summary: An open transaction has held back read_committed consumers of partition 2 of t for 20m 0s.
              description: Find its producer with kafka-transactions find-hanging. Restarting the consumers will not help.
              runbook_url: http://a/runbook#kafkatopictransactionopen
              status_url: http://a/
      - {eval_time: 1m, alertname: KafkaTopicTransactionOpen, exp_alerts: []}
