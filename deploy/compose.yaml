# A demonstration: Kafka, scripted consumers, lagwatch, Prometheus, Alertmanager and Grafana.
#   docker compose -f deploy/compose.yaml up --build
# Nothing here has a password, so every port is published on loopback only.
name: lagwatch

services:
  kafka:
    image: apache/kafka:4.4.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_LOG_DIRS: /data/kafka
    tmpfs: ["/data:mode=1777"] # the consumers expect an empty cluster at each start
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 15s
      timeout: 15s
      start_period: 1m

  consumers:
    image: golang:1.26
    working_dir: /src
    command: [go, run, ./internal/dev/cmd/stack, "-consumers-on=kafka:9092"]
    volumes: ["..:/src:ro"]
    depends_on:
      kafka: {condition: service_healthy}

  lagwatch:
    build: ..
    command:
      - --kafka.server=kafka:9092
      - --kafka.cluster-name=demo
      - --state.file=off # Kafka starts empty each time
      - --collect.interval=5s
      - --collect.granularity=auto
      - --alert.for=30s
      - --alert.lag.warn=400
      - --alert.lag.page=10000
      - --alert.checkpoint.warn=1m
      - --alert.checkpoint.page=3m
    ports: ["127.0.0.1:9308:9308"]
    depends_on:
      kafka: {condition: service_healthy}

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./compose/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../rules:/etc/prometheus/rules:ro
    ports: ["127.0.0.1:9090:9090"]

  alertmanager:
    image: prom/alertmanager:v0.28.1
    volumes: ["../rules/examples/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro"]
    ports: ["127.0.0.1:9093:9093"]

  grafana:
    image: grafana/grafana:12.2.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/overview.json
    volumes:
      - ./compose/grafana-datasource.yml:/etc/grafana/provisioning/datasources/lagwatch.yml:ro
      - ./compose/grafana-dashboards.yml:/etc/grafana/provisioning/dashboards/lagwatch.yml:ro
      - ../dashboards:/etc/grafana/dashboards:ro
    ports: ["127.0.0.1:3000:3000"]
