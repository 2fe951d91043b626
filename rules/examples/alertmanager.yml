# A whole Alertmanager config. Replace the two webhooks with your pager and your chat,
# or copy the route and the inhibit rule into the config that you have.
route:
  receiver: warning
  # A group's own alerts have consumergroup. The alert of a cause that several share has incident.
  group_by: [kafka_cluster, consumergroup, incident]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 12h
  routes:
    - receiver: page
      matchers: [severity="critical"]
      repeat_interval: 1h

inhibit_rules:
  # A group that stands still soon falls behind too. That is no second page.
  - source_matchers: [severity="critical", alertname="KafkaConsumerCheckpointOverdue"]
    target_matchers: [severity="critical", alertname=~"KafkaConsumer(Lag|LagSeconds|FallingBehind)"]
    equal: [job, namespace, kafka_cluster, consumergroup, topic]

receivers:
  - name: page
    webhook_configs:
      - url: http://127.0.0.1:5001/page
  - name: warning
    webhook_configs:
      - url: http://127.0.0.1:5001/warning
        send_resolved: false # a warning also ends when it becomes a page
