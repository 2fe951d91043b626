# A whole Alertmanager config that routes by team. The label comes from an override in lagwatch's config:
#
#   overrides:
#     - match: {group: '(payments|search|shipping)-.*'}
#       labels: {team: $1}
#
# Replace the teams, and the webhooks with your pagers and chats.
route:
  receiver: warning
  # A group's own alerts have consumergroup. The alert of a cause that several share has incident.
  group_by: [kafka_cluster, consumergroup, incident]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 12h
  routes:
    - matchers: [severity="critical"]
      # Whoever runs Kafka gets a broker's fault, the pages that say lagwatch is blind, and those of no listed team.
      receiver: page
      repeat_interval: 1h
      routes:
        - {receiver: payments-page, matchers: [team="payments"]}
        - {receiver: search-page, matchers: [team="search"]}
        - {receiver: shipping-page, matchers: [team="shipping"]}
    - {receiver: payments-warning, matchers: [team="payments"]}
    - {receiver: search-warning, matchers: [team="search"]}
    - {receiver: shipping-warning, matchers: [team="shipping"]}

inhibit_rules:
  # A group that stands still soon falls behind too. That is no second page.
  - source_matchers: [severity="critical", alertname="KafkaConsumerCheckpointOverdue"]
    target_matchers: [severity="critical", alertname=~"KafkaConsumer(Lag|LagSeconds|FallingBehind)"]
    equal: [job, namespace, kafka_cluster, consumergroup, topic]

# A warning also ends when it becomes a page, so the chats are not told that it has.
receivers:
  - name: page
    webhook_configs:
      - url: http://127.0.0.1:5001/page
  - name: warning
    webhook_configs:
      - url: http://127.0.0.1:5001/warning
        send_resolved: false
  - name: payments-page
    webhook_configs:
      - url: http://127.0.0.1:5001/payments-page
  - name: payments-warning
    webhook_configs:
      - url: http://127.0.0.1:5001/payments-warning
        send_resolved: false
  - name: search-page
    webhook_configs:
      - url: http://127.0.0.1:5001/search-page
  - name: search-warning
    webhook_configs:
      - url: http://127.0.0.1:5001/search-warning
        send_resolved: false
  - name: shipping-page
    webhook_configs:
      - url: http://127.0.0.1:5001/shipping-page
  - name: shipping-warning
    webhook_configs:
      - url: http://127.0.0.1:5001/shipping-warning
        send_resolved: false
