# The alerts that have no threshold gauge.
rule_files: [../alerts.yml]
tests:
  - name: lost records page, warn or stay quiet by the group's level; markers are no loss
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_confirmed_lost_records{kafka_cluster="prod",consumergroup="billing",topic="orders",instance="a:9308"}', values: 0x4 40x30}
      - {series: 'kafka_consumergroup_lost_records{kafka_cluster="prod",consumergroup="billing",topic="orders",instance="a:9308"}', values: 1x4 41x30}
      - {series: 'kafka_consumergroup_max_alert_level{kafka_cluster="prod",consumergroup="billing",topic="orders",instance="a:9308"}', values: 2x9 1x9 0x9}
    alert_rule_test:
      - {eval_time: 4m, alertname: KafkaConsumerRecordsLost, exp_alerts: []}
      - eval_time: 9m
        alertname: KafkaConsumerRecordsLost
        exp_alerts:
          - exp_labels: {severity: critical, kafka_cluster: prod, consumergroup: billing, topic: orders}
            exp_annotations: &lost
              summary: 40 records of orders were deleted before group "billing" had checkpointed them; any loss alerts.
              runbook_url: https://github.com/lagwatch/lagwatch/blob/main/docs/runbook.md#kafkaconsumerrecordslost
              status_url: &status http://a:9308/group?cluster=prod&group=billing
      - eval_time: 19m
        alertname: KafkaConsumerRecordsLost
        exp_alerts:
          - exp_labels: &warn {severity: warning, kafka_cluster: prod, consumergroup: billing, topic: orders}
            exp_annotations: *lost
      - {eval_time: 29m, alertname: KafkaConsumerRecordsLost, exp_alerts: []}

  - name: retention warns once four fifths of it are spent
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_retention_headroom_seconds{kafka_cluster="prod",consumergroup="billing",topic="orders",instance="a:9308"}', values: 3601x9 3600x9 -60x19}
      - {series: 'kafka_consumergroup_retention_headroom_threshold_seconds{kafka_cluster="prod",consumergroup="billing",topic="orders",instance="a:9308"}', values: 3600x29 stale}
      - {series: 'kafka_consumergroup_max_alert_level{kafka_cluster="prod",consumergroup="billing",topic="orders",instance="a:9308"}', values: 2x19 1x9 0x9}
    alert_rule_test:
      - {eval_time: 9m, alertname: KafkaConsumerNearRetention, exp_alerts: []}
      - eval_time: 19m
        alertname: KafkaConsumerNearRetention
        exp_alerts:
          - exp_labels: *warn
            exp_annotations:
              summary: Retention may delete records of orders that group "billing" has not checkpointed in 1h 0m 0s; warn when a fifth of the retention time is left.
              runbook_url: &retention https://github.com/lagwatch/lagwatch/blob/main/docs/runbook.md#kafkaconsumernearretention
              status_url: *status
      - eval_time: 29m
        alertname: KafkaConsumerNearRetention
        exp_alerts:
          - exp_labels: *warn
            exp_annotations:
              summary: Retention may delete records of orders that group "billing" has not checkpointed at any moment; warn when a fifth of the retention time is left.
              runbook_url: *retention
              status_url: *status
      - {eval_time: 39m, alertname: KafkaConsumerNearRetention, exp_alerts: []}

  - name: a commit past the end warns
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_ahead_records{kafka_cluster="prod",consumergroup="billing",topic="orders",instance="a:9308"}', values: 0x4 490x20}
      - {series: 'kafka_consumergroup_max_alert_level{kafka_cluster="prod",consumergroup="billing",topic="orders",instance="a:9308"}', values: 2x9 0x9}
    alert_rule_test:
      - {eval_time: 4m, alertname: KafkaConsumerCommitPastEnd, exp_alerts: []}
      - eval_time: 9m
        alertname: KafkaConsumerCommitPastEnd
        exp_alerts:
          - exp_labels: *warn
            exp_annotations:
              summary: Group "billing" has committed 490 offsets past the end of orders and may skip that many records; any excess alerts.
              runbook_url: https://github.com/lagwatch/lagwatch/blob/main/docs/runbook.md#kafkaconsumercommitpastend
              status_url: *status
      - {eval_time: 19m, alertname: KafkaConsumerCommitPastEnd, exp_alerts: []}

  - name: expiring offsets warn once for a group, and only with a backlog that has waited
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_offsets_expiry_timestamp_seconds{kafka_cluster="prod",consumergroup="billing",instance="a:9308"}', values: 87000x20}
      - {series: 'kafka_consumergroup_max_checkpoint_overdue_seconds{kafka_cluster="prod",consumergroup="billing",topic="orders",instance="a:9308"}', values: 3600x20}
      - {series: 'kafka_consumergroup_max_checkpoint_overdue_seconds{kafka_cluster="prod",consumergroup="billing",topic="refunds",instance="a:9308"}', values: 9000x20}
      - {series: 'kafka_consumergroup_max_alert_level{kafka_cluster="prod",consumergroup="billing",topic="orders",instance="a:9308"}', values: 1x20}
      - {series: 'kafka_consumergroup_max_alert_level{kafka_cluster="prod",consumergroup="billing",topic="refunds",instance="a:9308"}', values: 1x20}
      - {series: 'kafka_consumergroup_offsets_expiry_timestamp_seconds{consumergroup="flink"}', values: 3000x20}
      - {series: 'kafka_consumergroup_max_checkpoint_overdue_seconds{consumergroup="flink",topic="orders"}', values: 3599x20}
      - {series: 'kafka_consumergroup_max_alert_level{consumergroup="flink",topic="orders"}', values: 2x20}
      - {series: 'kafka_consumergroup_offsets_expiry_timestamp_seconds{consumergroup="console-consumer-1"}', values: 3000x20}
      - {series: 'kafka_consumergroup_max_checkpoint_overdue_seconds{consumergroup="console-consumer-1",topic="orders"}', values: 9000x20}
      - {series: 'kafka_consumergroup_max_alert_level{consumergroup="console-consumer-1",topic="orders"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: KafkaConsumerOffsetsExpiring, exp_alerts: []}
      - eval_time: 15m
        alertname: KafkaConsumerOffsetsExpiring
        exp_alerts:
          - exp_labels: {severity: warning, kafka_cluster: prod, consumergroup: billing}
            exp_annotations:
              summary: Group "billing" has stopped with a backlog, and Kafka may drop its commits in 23h 55m 0s; warn at 24h.
              runbook_url: https://github.com/lagwatch/lagwatch/blob/main/docs/runbook.md#kafkaconsumeroffsetsexpiring
              status_url: *status

  - name: an expected group pages when no replica finds it
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_present{kafka_cluster="prod",consumergroup="billing",instance="a:9308"}', values: 0x20}
      - {series: 'kafka_consumergroup_present{kafka_cluster="prod",consumergroup="billing",instance="b:9308"}', values: 1x9 0x10}
      - {series: 'lagwatch_up{kafka_cluster="prod",instance="a:9308"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: KafkaConsumerGroupMissing, exp_alerts: []}
      - eval_time: 15m
        alertname: KafkaConsumerGroupMissing
        exp_alerts:
          - exp_labels: {severity: critical, kafka_cluster: prod, consumergroup: billing}
            exp_annotations:
              summary: Group "billing" is expected on prod but does not exist.
              runbook_url: https://github.com/lagwatch/lagwatch/blob/main/docs/runbook.md#kafkaconsumergroupmissing
              status_url: http://a:9308/

  - name: a transaction warns after twenty minutes
    interval: 1m
    input_series:
      - {series: 'kafka_topic_open_transaction_seconds{kafka_cluster="prod",topic="orders",instance="a:9308"}', values: 1199x4 1200x4}
      - {series: 'lagwatch_up{kafka_cluster="prod",instance="a:9308"}', values: 1x9}
    alert_rule_test:
      - {eval_time: 4m, alertname: KafkaTopicTransactionOpen, exp_alerts: []}
      - eval_time: 9m
        alertname: KafkaTopicTransactionOpen
        exp_alerts:
          - exp_labels: {severity: warning, kafka_cluster: prod, topic: orders}
            exp_annotations:
              summary: An open transaction has held back read_committed consumers of orders for 20m 0s; warn at 20m.
              runbook_url: https://github.com/lagwatch/lagwatch/blob/main/docs/runbook.md#kafkatopictransactionopen
              status_url: http://a:9308/
