# One cause that several groups share.
rule_files: [../alerts.yml]
group_eval_order: [lagwatch-consumers, lagwatch-warnings]
tests:
  - name: each team and the cluster's owner have one alert, through a late joiner, a new cause and a second shard
    interval: 1m
    input_series:
      - series: kafka_incident_alert{kafka_cluster="k",instance="a",shard="0",incident="broker 3",level="page",cause="under_min_isr",subject="broker 3",summary="All are hit."}
        values: 2 3 stale
      - series: kafka_incident_alert{kafka_cluster="k",instance="a",shard="0",incident="broker 3",level="page",cause="under_min_isr",subject="broker 3",team="pay",summary="g is hit."}
        values: 1 stale
      - series: kafka_incident_alert{kafka_cluster="k",instance="a",shard="0",incident="broker 3",level="page",cause="partition_offline",subject="brokers 2 and 3",team="pay",summary="g and h are hit.",advice="Start it."}
        values: _ 2 stale
      - series: kafka_incident_alert{kafka_cluster="k",instance="b",shard="1",incident="broker 3",level="page",cause="under_min_isr",subject="broker 3",team="pay",summary="i is hit."}
        values: _ 1 stale
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",team="pay",signal="lag",level="page",shared="true"}', values: 7 7 stale}
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="h",topic="t",team="pay",signal="lag",level="warn",shared="true"}', values: _ 7 stale}
      - {series: 'kafka_consumergroup_alert{kafka_cluster="k",consumergroup="crashed",topic="t",team="pay",signal="lag",level="page"}', values: _ 7 stale}
    promql_expr_test:
      - eval_time: 2m
        expr: sum by (alertname, consumergroup, team) (count_over_time(ALERTS{alertname=~"Kafka.+"}[1h]))
        exp_samples:
          - {labels: '{alertname="KafkaIncident"}', value: 2}
          - {labels: '{alertname="KafkaIncident",team="pay"}', value: 2}
          - {labels: '{alertname="KafkaConsumerLag",consumergroup="crashed",team="pay"}', value: 1}
    alert_rule_test:
      - eval_time: 1m
        alertname: KafkaIncident
        exp_alerts:
          - exp_labels: {severity: critical, kafka_cluster: k, incident: broker 3}
            exp_annotations: {summary: All are hit., description: See the runbook., runbook_url: &runbook "http://a/runbook#kafkaincident", status_url: "http://a/"}
          - exp_labels: {severity: critical, kafka_cluster: k, incident: broker 3, team: pay}
            exp_annotations: {summary: g and h are hit., description: Start it., runbook_url: *runbook, status_url: "http://a/"}
      - {eval_time: 2m, alertname: KafkaIncident, exp_alerts: []}

  - name: an incident may only warn
    interval: 1m
    input_series:
      - {series: 'kafka_incident_alert{kafka_cluster="k",instance="a",incident="topic t",level="warn",summary="A flood."}', values: "2"}
    alert_rule_test:
      - eval_time: 0m
        alertname: KafkaIncident
        exp_alerts:
          - exp_labels: {severity: warning, kafka_cluster: k, incident: topic t}
            exp_annotations: {summary: A flood., description: See the runbook., runbook_url: *runbook, status_url: "http://a/"}

  - name: what a broker's fault hides adds no page, from the moment that it is pending; other causes excuse nothing
    interval: 1m
    input_series:
      - {series: 'lagwatch_up{kafka_cluster="k",instance="a"}', values: 1x20}
      - {series: 'lagwatch_group_listing_complete{kafka_cluster="k",instance="a"}', values: 0x20}
      - {series: 'lagwatch_unmeasured_groups{kafka_cluster="k",instance="a",reason="error"}', values: 2x20}
      - {series: 'lagwatch_unmeasured_groups{kafka_cluster="k",instance="a",reason="series_cap"}', values: 2x20}
      - {series: 'kafka_consumergroup_unmeasured_partitions{kafka_cluster="k",instance="a",consumergroup="g",topic="t"}', values: 1x20}
      - {series: 'kafka_consumergroup_max_alert_level{kafka_cluster="k",instance="a",consumergroup="g",topic="t"}', values: 2x20}
      - {series: 'kafka_incident_groups{kafka_cluster="k",instance="a",cause="partition_offline",level="page",state="pending"}', values: 1x4 stale}
      - {series: 'kafka_incident_groups{kafka_cluster="k",instance="a",cause="partition_offline",level="page",state="open"}', values: _x5 1x4 stale}
      - {series: 'kafka_incident_groups{kafka_cluster="k",instance="a",cause="traffic_surge",level="page",state="open"}', values: 1x20}
      - {series: 'kafka_incident_groups{kafka_cluster="other",instance="a",cause="partition_offline",level="page",state="open"}', values: 1x20}
    promql_expr_test:
      - eval_time: 9m
        expr: count by (alertname, reason) (count_over_time(ALERTS[1h]))
        exp_samples: [{labels: '{alertname="LagwatchGroupsUnmeasured",reason="series_cap"}', value: 2}]
      - eval_time: 13m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="LagwatchGroupsUnmeasured"}', value: 2}
          - {labels: '{alertname="LagwatchGroupListIncomplete"}', value: 1}
          - {labels: '{alertname="LagwatchPartitionsUnmeasured"}', value: 1}
