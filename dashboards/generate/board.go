package main

import (
	"fmt"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// Grafana's default escaping leaves a double quote as it is, which would end a PromQL string.
// Its regex format inside a raw string needs no escaping of quotes.
const (
	inCluster = "kafka_cluster=~`${cluster:regex}`"
	inGroup   = inCluster + ", consumergroup=~`${group:regex}`"
	onTopic   = "topic=~`${topic:regex}`"
	selected  = inGroup + ", " + onTopic

	// withLabel filters by one of the labels that overrides give. With the value All it matches any series.
	withLabel = "${label}=~`${value:regex}`"
)

// The SDK deprecates the classic model for a new one, which older Grafanas cannot import.
type classic = dashboard.DashboardBuilder //nolint:staticcheck // see above

var newClassic = dashboard.NewDashboardBuilder //nolint:staticcheck // see above

var datasource = common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}

// worst selects a kafka_consumergroup_ gauge. Taking the max also merges lagwatch replicas.
func worst(by, gauge string) string {
	return fmt.Sprintf("max by (%s) (kafka_consumergroup_%s{%s})", by, gauge, selected)
}

// board starts a dashboard. With many, it shows several clusters and groups at once, and filters them by a label.
func board(uid, title, description string, many bool) *classic {
	b := newClassic(title).
		Uid(uid).Description(description).Tags([]string{"kafka", "lagwatch"}).
		Time("now-3h", "now").Refresh("1m").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Link(dashboard.NewDashboardLinkBuilder("lagwatch").Type(dashboard.DashboardLinkTypeDashboards).Tags([]string{"lagwatch"}).KeepTime(true)).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus")).
		WithVariable(variable("cluster", "Cluster", "label_values(lagwatch_up, kafka_cluster)", many))
	groups := []string{"kafka_consumergroup_max_alert_level{" + inCluster + "}"}
	if many {
		groups = withChosenLabel(inCluster)
		team := new("team")
		b.WithVariable(dashboard.NewTextBoxVariableBuilder("label").Label("Label").
			Description("The name of a label that lagwatch's overrides give.").DefaultValue(dashboard.StringOrMap{String: team}).
			Current(dashboard.VariableOption{Text: dashboard.StringOrArrayOfString{String: team}, Value: dashboard.StringOrArrayOfString{String: team}})).
			WithVariable(valuesOf("value", "Label value", "${label}", true, everyGroup(inCluster)...))
	}
	return b.WithVariable(valuesOf("group", "Group", "consumergroup", many, groups...)).
		WithVariable(valuesOf("topic", "Topic", "topic", true, "kafka_consumergroup_max_alert_level{"+inGroup+"}"))
}

// everyGroup selects a series for each group and topic, and one with its labels where it has some.
// They are two selectors because Google's managed Prometheus refuses a regex on a metric's name.
func everyGroup(matchers string) []string {
	return []string{"kafka_consumergroup_max_alert_level{" + matchers + "}", "kafka_consumergroup_labels_info{" + matchers + "}"}
}

func withChosenLabel(matchers string) []string { return everyGroup(matchers + ", " + withLabel) }

// valuesOf offers the values that a label has in the time range. label_values would do, but with
// "Use series endpoint" Grafana rewrites its raw strings as quoted ones, and an escaped dot then fails.
func valuesOf(name, title, label string, many bool, selectors ...string) *dashboard.QueryVariableBuilder {
	series := "last_over_time(" + strings.Join(selectors, "[$__range]) or last_over_time(") + "[$__range])"
	return variable(name, title, "query_result(group by ("+label+") ("+series+"))", many).Regex(`/="(.*)"\}/`)
}

func variable(name, label, query string, many bool) *dashboard.QueryVariableBuilder {
	v := dashboard.NewQueryVariableBuilder(name).Label(label).Datasource(datasource).
		Query(dashboard.StringOrMap{String: &query}).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortAlphabeticalAsc)
	if !many {
		return v
	}
	return v.Multi(true).IncludeAll(true).AllValue(".*").Current(dashboard.VariableOption{
		Text:  dashboard.StringOrArrayOfString{String: new("All")},
		Value: dashboard.StringOrArrayOfString{String: new("$__all")},
	})
}

// withHealth adds a row on lagwatch itself. Each panel takes the best replica of each shard.
func withHealth(b *classic) *classic {
	const cluster, shard = "{" + inCluster + "}", "kafka_cluster, shard"
	return b.WithRow(dashboard.NewRowBuilder("lagwatch")).
		WithPanel(graph("Reaches Kafka", "1 when the last cycle reached the cluster. A gap means that Prometheus did not reach lagwatch.", "bool_yes_no",
			line{"{{kafka_cluster}} {{shard}}", "max by (" + shard + ") (lagwatch_up" + cluster + ")"}).Span(6).Max(1)).
		WithPanel(graph("Age of the data", "Time since the last cycle that succeeded, and how long a cycle takes.", seconds,
			line{"age {{kafka_cluster}} {{shard}}", "time() - max by (" + shard + ") (lagwatch_last_success_timestamp_seconds" + cluster + ")"},
			line{"cycle {{kafka_cluster}} {{shard}}", "min by (" + shard + ") (lagwatch_collect_duration_seconds" + cluster + ")"}).Span(6)).
		WithPanel(graph("Groups left out", "Groups that have no gauges, so that no alert can fire for them.", count,
			line{"{{reason}}", "sum by (reason) (min by (" + shard + ", reason) (lagwatch_unmeasured_groups" + cluster + " and ignoring (reason) lagwatch_up == 1))"}).Span(6)).
		WithPanel(graph("Features", "0 where lagwatch lacks a permission or an API. Its log names which.", "bool_yes_no",
			line{"{{feature}}", "min by (feature) (max by (" + shard + ", feature) (lagwatch_feature_available" + cluster + "))"}).Span(6).Max(1))
}
