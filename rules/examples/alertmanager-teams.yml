# A whole Alertmanager config that routes by team. The label comes from an override in lagwatch's config:
#
#   overrides:
#     - match: {group: '(payments|search)-.*'}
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
    - {receiver: payments-warning, matchers: [team="payments"]}
    - {receiver: search-warning, matchers: [team="search"]}

inhibit_rules:
  # A page silences its own warning, which another replica may still raise, and no other.
  - source_matchers: [severity="critical"]
    target_matchers: [severity="warning", alertname=~"Kafka(Consumer.+|TopicSilent|Incident)"]
    equal: [alertname, job, namespace, kafka_cluster, consumergroup, topic, incident]

receivers:
  - name: page
    webhook_configs:
      - url: http://127.0.0.1:5001/page
  - name: warning
    webhook_configs:
      - url: http://127.0.0.1:5001/warning
  - name: payments-page
    webhook_configs:
      - url: http://127.0.0.1:5001/payments-page
  - name: payments-warning
    webhook_configs:
      - url: http://127.0.0.1:5001/payments-warning
  - name: search-page
    webhook_configs:
      - url: http://127.0.0.1:5001/search-page
  - name: search-warning
    webhook_configs:
      - url: http://127.0.0.1:5001/search-warning
