# How many alerts there are, and what they are called.
rule_files: [../alerts.yml]
group_eval_order: [lagwatch-consumers, lagwatch-warnings]
tests:
  - name: the alert says what is known, and stays the same alert as that changes
    interval: 1m
    input_series:
      - series: kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",instance="a",team="pay",signal="lag",level="page",incident="x",cause="stuck_partition",partition="7",summary="Stuck.",advice="Skip it."}
        values: 500 500 stale
      - series: kafka_consumergroup_alert{kafka_cluster="k",consumergroup="g",topic="t",instance="a",team="pay",signal="lag",level="page",incident="y",cause="stopped",summary="Stopped.",advice="Start it.",runbook_url="https://wiki.example.com/pay"}
        values: _ _ 600 600
    alert_rule_test:
      - eval_time: 1m
        alertname: KafkaConsumerLag
        exp_alerts:
          - exp_labels: &labels {severity: critical, kafka_cluster: k, consumergroup: g, topic: t, team: pay}
            exp_annotations: {summary: Stuck., description: Skip it., runbook_url: "http://a/runbook#kafkaconsumerlag", status_url: &status "http://a/group?cluster=k&group=g"}
      - eval_time: 2m
        alertname: KafkaConsumerLag
        exp_alerts:
          - exp_labels: *labels
            exp_annotations: {summary: Stopped., description: Start it., runbook_url: "https://wiki.example.com/pay", status_url: *status}

  - name: replicas that disagree, and old words that linger after a restart of Prometheus, are one alert with the user's target labels
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_alert{job="kafka",namespace="shop",instance="a",pod="a",consumergroup="g",topic="t",signal="lag",level="page",cause="stopped",summary="Old."}', values: "500"}
      - {series: 'kafka_consumergroup_alert{job="kafka",namespace="shop",instance="a",pod="a",consumergroup="g",topic="t",signal="lag",level="page",cause="stopped",summary="New."}', values: _ 500x3}
      - {series: 'kafka_consumergroup_alert{job="kafka",namespace="shop",instance="b",pod="b",consumergroup="g",topic="t",signal="lag",level="page",cause="too_slow",summary="Slow."}', values: _ _ 510x2}
    promql_expr_test:
      - eval_time: 4m
        expr: &minutes sum without (alertname, alertstate, severity) (count_over_time(ALERTS{alertname="KafkaConsumerLag", alertstate="firing"}[1h]))
        exp_samples: [{labels: '{job="kafka",namespace="shop",consumergroup="g",topic="t"}', value: 5}]

  - name: two clusters with the same group name are two alerts
    interval: 1m
    input_series:
      - {series: 'kafka_consumergroup_alert{kafka_cluster="eu",consumergroup="g",topic="t",signal="lag",level="page"}', values: "500"}
      - {series: 'kafka_consumergroup_alert{kafka_cluster="us",consumergroup="g",topic="t",signal="lag",level="page"}', values: "500"}
    promql_expr_test:
      - eval_time: 0m
        expr: *minutes
        exp_samples:
          - {labels: '{kafka_cluster="eu",consumergroup="g",topic="t"}', value: 1}
          - {labels: '{kafka_cluster="us",consumergroup="g",topic="t"}', value: 1}

  - name: a group name stays text
    interval: 1m
    input_series:
      - series: 'kafka_consumergroup_alert{namespace="shop",kafka_cluster="k:9092",consumergroup="a.b+\"c\"\\ <i>&{{.}}%s\né",topic="orders",lagwatch_url="https://lag.example.com",instance="a:9308",signal="lag",level="page",summary="{{.}} is late."}'
        values: "500"
    alert_rule_test:
      - eval_time: 0m
        alertname: KafkaConsumerLag
        exp_alerts:
          - exp_labels:
              severity: critical
              namespace: shop
              kafka_cluster: k:9092
              consumergroup: "a.b+\"c\"\\ <i>&{{.}}%s\né"
              topic: orders
              lagwatch_url: https://lag.example.com
            exp_annotations:
              summary: "{{.}} is late."
              description: See the runbook.
              runbook_url: https://lag.example.com/runbook#kafkaconsumerlag
              status_url: https://lag.example.com/group?cluster=k%3A9092&group=a.b%2B%22c%22%5C+%3Ci%3E%26%7B%7B.%7D%7D%25s%0A%C3%A9
