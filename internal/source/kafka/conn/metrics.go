package conn

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Metrics counts requests and throttling for any number of pools. It is a
// prometheus.Collector.
type Metrics struct {
	requests, throttled *prometheus.CounterVec
}

// NewMetrics returns counters at 0.
func NewMetrics() *Metrics {
	m := &Metrics{
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "lagwatch_kafka_requests_total",
			Help: "Requests sent to brokers, apart from those that open a connection.",
		}, []string{"api"}),
		throttled: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "lagwatch_kafka_throttled_seconds_total",
			Help: "Time that brokers told lagwatch to wait because of a quota.",
		}, []string{"api"}),
	}
	m.throttled.WithLabelValues(kmsg.Fetch.Name())
	return m
}

// Describe implements prometheus.Collector.
func (m *Metrics) Describe(to chan<- *prometheus.Desc) {
	m.requests.Describe(to)
	m.throttled.Describe(to)
}

// Collect implements prometheus.Collector.
func (m *Metrics) Collect(to chan<- prometheus.Metric) {
	m.requests.Collect(to)
	m.throttled.Collect(to)
}
