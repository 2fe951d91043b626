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
  # A page silences its own warning, which another replica may still raise, and no other.
  - source_matchers: [severity="critical"]
    target_matchers: [severity="warning", alertname=~"Kafka(Consumer.+|TopicSilent|Incident)"]
    equal: [alertname, job, namespace, kafka_cluster, consumergroup, topic, incident]

receivers:
  - name: page
    webhook_configs:
      - url: http://127.0.0.1:5001/page
        send_resolved: true
  - name: warning
    webhook_configs:
      - url: http://127.0.0.1:5001/warning
        send_resolved: true
