apiVersion: v2
name: lagwatch
description: Prometheus exporter for Kafka consumer lag and checkpoint age
type: application
version: 0.2.0
