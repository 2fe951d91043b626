package main

import (
	"fmt"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// The overview uses no series with a partition label, so it works at topic granularity.
const row = "kafka_cluster, consumergroup, topic"

func overview() *classic {
	groupLevel := "max by (kafka_cluster, consumergroup) (" + level() + ")"
	b := board("lagwatch-overview", "Kafka consumers", "Every consumer group, the worst first.", true).
		WithPanel(alarm("Groups at a page threshold", "Groups that have reached a page threshold or lost records.", "red", "sum("+groupLevel+" == bool 2)").Span(6)).
		WithPanel(alarm("Groups at a warn threshold", "Groups that have reached a warn threshold and no page threshold.", "orange", "sum("+groupLevel+" == bool 1)").Span(6)).
		WithPanel(figure("Groups", "Groups that lagwatch measures.", count, "count("+worst("kafka_cluster, consumergroup", "max_alert_level")+")").Span(6)).
		WithPanel(figure("Longest overdue checkpoint", "The longest that records have waited without their checkpoint moving.", seconds,
			"max("+worst(row, "max_checkpoint_overdue_seconds")+")").Span(6)).
		WithPanel(worstFirst()).
		WithPanel(topTen("Lag", "Records between the commit and the end.", count, "max_lag")).
		WithPanel(topTen("Lag in seconds", "The age of the first waiting record.", seconds, "max_lag_seconds")).
		WithPanel(topTen("Checkpoint overdue", "How long records have waited without the checkpoint moving.", seconds, "max_checkpoint_overdue_seconds")).
		WithPanel(topTen("Replay window", "What a restart would be handed now.", count, "max_replay_window_records"))
	return withHealth(b)
}

func topTen(title, description, unit, gauge string) *timeseries.PanelBuilder {
	return graph(title, description+" The worst partition of the ten worst groups and topics.", unit,
		line{"{{consumergroup}} on {{topic}} ({{kafka_cluster}})", "topk(10, " + worst(row, gauge) + ")"})
}

// level is 2 where a page threshold is reached, 1 where a warn threshold is, else 0. Of several
// "or" operands the first wins, so they run from the highest level down.
func level() string {
	var operands []string
	for _, l := range []struct {
		name  string
		value int
	}{{"page", 2}, {"warn", 1}} {
		reached := []string{fmt.Sprintf("kafka_consumergroup_confirmed_lost_records{%s} > 0 and kafka_consumergroup_max_alert_level == %d", selected, l.value)}
		for _, pair := range [][2]string{
			{"max_lag", "lag_threshold"},
			{"max_lag_seconds", "lag_threshold_seconds"},
			{"max_checkpoint_overdue_seconds", "checkpoint_overdue_threshold_seconds"},
		} {
			reached = append(reached, fmt.Sprintf("kafka_consumergroup_%s{%s} >= ignoring (level) kafka_consumergroup_%s{level=%q}", pair[0], selected, pair[1], l.name))
		}
		operands = append(operands, fmt.Sprintf("%d * group by (%s) (\n  %s\n)", l.value, row, strings.Join(reached, "\n  or ")))
	}
	return strings.Join(append(operands, "0 * "+worst(row, "max_lag")), "\nor ")
}

func worstFirst() *table.PanelBuilder {
	columns := []struct{ name, unit, expr string }{
		{"Threshold reached", "none", level()},
		{"Checkpoint overdue", seconds, worst(row, "max_checkpoint_overdue_seconds")},
		{"Lag", count, worst(row, "max_lag")},
		{"Lag in seconds", seconds, worst(row, "max_lag_seconds")},
		{"Replay window", count, worst(row, "max_replay_window_records")},
		{"Total lag", count, worst(row, "lag_sum")},
		{"Lost", count, worst(row, "confirmed_lost_records")},
	}
	panel := table.NewPanelBuilder().Title("Worst groups first").Datasource(datasource).Unit(count).NoValue("unknown").Span(24).Height(12).
		Description("Each group and topic by its worst partition; Total lag and Lost are sums. Threshold reached compares lag, seconds, the checkpoint and loss " +
			"with their thresholds now, without the alerts' waiting time; the other alerts are not in it. Click a group for its details.")
	names := map[string]string{"kafka_cluster": "Cluster", "consumergroup": "Group", "topic": "Topic"}
	for i, column := range columns {
		names["Value #"+refID(i)] = column.name
		panel.WithTarget(target(i, column.expr).Instant().Format(prometheus.PromQueryFormatTable)).
			OverrideByName(column.name, properties{{Id: "unit", Value: column.unit}})
	}
	descending := func(name string) *common.TableSortByFieldStateBuilder {
		return common.NewTableSortByFieldStateBuilder().DisplayName(name).Desc(true)
	}
	return panel.
		WithTransformation(dashboard.DataTransformerConfig{Id: "merge", Options: map[string]any{}}).
		WithTransformation(dashboard.DataTransformerConfig{Id: "organize", Options: map[string]any{
			"excludeByName": map[string]bool{"Time": true},
			"renameByName":  names,
		}}).
		SortBy([]cog.Builder[common.TableSortByFieldState]{descending("Threshold reached"), descending("Lag")}).
		OverrideByName("Threshold reached", properties{
			{Id: "custom.cellOptions", Value: map[string]string{"type": "color-text"}},
			{Id: "mappings", Value: []dashboard.ValueMap{{Type: dashboard.MappingTypeValueToText, Options: map[string]dashboard.ValueMappingResult{
				"0": {Text: new("none"), Color: new("green")},
				"1": {Text: new("warn"), Color: new("orange")},
				"2": {Text: new("page"), Color: new("red")},
			}}}},
		}).
		OverrideByName("Group", properties{{Id: "links", Value: []map[string]string{{
			"title": "Show this group",
			"url": "/d/" + groupUID + "?${datasource:queryparam}&${__url_time_range}" +
				"&var-cluster=${__data.fields.Cluster:percentencode}&var-group=${__data.fields.Group:percentencode}",
		}}}}).
		// Without this, a name that looks like a number would be shown as one, in the panel's unit.
		OverrideByRegexp("^(Cluster|Group|Topic)$", properties{{Id: "unit", Value: "string"}})
}
