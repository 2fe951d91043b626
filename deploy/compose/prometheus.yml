global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [rules/alerts.yml, rules/recording.yml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: [alertmanager:9093]

scrape_configs:
  - job_name: lagwatch
    static_configs:
      - targets: [lagwatch:9308]
        labels:
          lagwatch_url: http://localhost:9308 # where a browser finds the status page
