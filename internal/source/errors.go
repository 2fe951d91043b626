package source

import (
	"cmp"
	"log/slog"
	"runtime/debug"

	"github.com/prometheus/client_golang/prometheus"
)

// StagePanic is the stage under which recovered panics are counted.
const StagePanic = "panic"

// Errors is lagwatch_errors_total for one source, and a prometheus.Collector.
// It is safe for concurrent use.
type Errors struct {
	*prometheus.CounterVec
	log *slog.Logger
}

// NewErrors returns a counter with the given stages at 0. log may be nil.
func NewErrors(log *slog.Logger, stages ...string) *Errors {
	e := &Errors{log: cmp.Or(log, slog.New(slog.DiscardHandler)), CounterVec: prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "lagwatch_errors_total",
		Help: "Failures, by the stage of collection that they hit.",
	}, []string{"stage"})}
	e.Declare(stages...)
	return e
}

// Declare exports the stages at 0, so that a first failure shows as an increase.
func (e *Errors) Declare(stages ...string) {
	for _, stage := range stages {
		e.WithLabelValues(stage)
	}
}

// Count counts a failure, and logs it at debug level.
func (e *Errors) Count(stage string, err error) {
	e.WithLabelValues(stage).Inc()
	e.log.Debug("A step of the cycle failed", "stage", stage, "err", err)
}

// CountPanic counts a panic and logs its stack. Call it from the deferred
// function that recovered, while that stack still exists.
func (e *Errors) CountPanic(cause any) {
	e.WithLabelValues(StagePanic).Inc()
	e.log.Error("Recovered from a panic; please report it", "panic", cause, "stack", string(debug.Stack()))
}
