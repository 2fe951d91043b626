package main

import (
	"fmt"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// The overview reads only series that every granularity has, and hides a value that auto would leave out.
const row = "kafka_cluster, consumergroup, topic"

func overview() *classic {
	groupLevel := "max by (kafka_cluster, consumergroup) (" + verdict() + ")"
	b := board("lagwatch-overview", "Kafka consumers", "Every consumer group, the worst first.", true).
		WithPanel(alarm("Groups that page", "Groups whose verdict is page now, without the alerts' waiting time.", "red", "sum("+groupLevel+" == bool 2)").Span(6)).
		WithPanel(alarm("Groups that warn", "Groups whose verdict is warn now, without the alerts' waiting time.", "orange", "sum("+groupLevel+" == bool 1)").Span(6)).
		WithPanel(figure("Groups", "Groups that lagwatch measures.", count, "count(group by (kafka_cluster, consumergroup) ("+rows("max_alert_level")+"))").Span(6)).
		WithPanel(figure("Longest overdue checkpoint", "The longest that records have waited without their checkpoint moving.", seconds,
			"max("+rows("max_checkpoint_overdue_seconds")+")").Span(6)).
		WithPanel(incidents()).
		WithPanel(worstFirst()).
		WithPanel(topTen("Lag", "Records between the commit and the end, on the worst partition.", count, rows("max_lag"))).
		WithPanel(topTen("Lag in seconds", "The age of the first waiting record.", seconds, rows("max_lag_seconds"))).
		WithPanel(topTen("Checkpoint overdue", "How long records have waited without the checkpoint moving.", seconds, rows("max_checkpoint_overdue_seconds"))).
		WithPanel(topTen("Waiting records", "What a restart would be handed now, over all partitions.", count, rows("waiting_records"))).
		WithPanel(graph("Freshness", freshness+" The ten worst groups and topics.", share,
			line{rowLegend, "bottomk(10, " + labelled("min by ("+row+") ("+freshInTheHour+")") + ")"}).Span(24).Max(1))
	return withHealth(b)
}

const rowLegend = "{{consumergroup}} on {{topic}} ({{kafka_cluster}})"

func topTen(title, description, unit, expr string) *timeseries.PanelBuilder {
	return graph(title, description+" The ten worst groups and topics.", unit, line{rowLegend, "topk(10, " + expr + ")"})
}

// labelled keeps the groups and topics that have the chosen label.
func labelled(expr string) string {
	return fmt.Sprintf("(%s and on (%s) (%s))", expr, row, strings.Join(withChosenLabel(selected), " or "))
}

func rows(gauge string) string { return labelled(worst(row, gauge)) }

// findings selects by the chosen label directly, since a finding has the override's labels.
func findings(matchers string) string {
	return "kafka_consumergroup_finding{" + selected + ", " + withLabel + matchers + "}"
}

// verdict is 2 for page, 1 for warn and 0 for ok. With no finding and a partition unmeasured, it is absent.
func verdict() string {
	return fmt.Sprintf("2 * group by (%[1]s) (%[2]s)\nor group by (%[1]s) (%[3]s)\nor (0 * %[4]s unless %[5]s > 0)",
		row, findings(`, level="page"`), findings(`, level="warn"`), rows("max_lag"), worst(row, "unmeasured_partitions"))
}

// oneLabel gives each row one value of a label, even while replicas disagree.
func oneLabel(label, selector string) string {
	return fmt.Sprintf("topk by (%[1]s) (1, count by (%[1]s, %[2]s) (%[3]s))", row, label, selector)
}

// incidents has a row for each open incident and level. Of a shared one's series, the one with the most groups speaks.
func incidents() *table.PanelBuilder {
	const incident = "kafka_cluster, incident, level"
	expr := fmt.Sprintf("topk by (%[1]s) (1, max by (%[1]s, cause, summary) (kafka_incident_alert{%[2]s, %[4]s}))\n"+
		"or topk by (%[1]s) (1, group by (%[1]s, cause, summary) (kafka_consumergroup_alert{%[3]s, %[4]s, shared=\"\"}))",
		incident, inCluster, selected, withLabel)
	return grid("Open incidents", "Each cause once, however many groups it hits. Shared causes are shown whatever group is chosen. "+
		"lagwatch's status page has the history.",
		map[string]string{"kafka_cluster": "Cluster", "incident": "Incident", "level": "Level", "cause": "Cause", "summary": "Summary", "Value": "Groups"}, expr).
		Unit("string").Height(6).SortBy(sortBy{ascending("Level")})
}

func worstFirst() *table.PanelBuilder {
	trend := func(matcher string) string { return "kafka_consumergroup_trend{" + selected + ", " + matcher + "}" }
	columns := []struct{ name, unit, expr string }{
		{"Verdict", "none", verdict()},
		{"Checkpoint overdue", seconds, rows("max_checkpoint_overdue_seconds")},
		{"Lag", count, rows("max_lag")},
		{"Lag in seconds", seconds, rows("max_lag_seconds")},
		{"Waiting records", count, rows("waiting_records")},
		{"Total lag", count, rows("lag_sum")},
		{"Lost", count, rows("confirmed_lost_records") + " or 0 * " + rows("lag_sum")},
		{"Drain time", seconds, rows("drain_seconds") + " and on (" + row + ") " + trend(`trend="catching_up"`)},
		{expr: oneLabel("cause", findings(`, cause!=""`))},
		{expr: labelled(oneLabel("trend", trend(`trend!="steady"`)))},
	}
	names := map[string]string{"kafka_cluster": "Cluster", "consumergroup": "Group", "topic": "Topic", "cause": "Cause", "trend": "Trend"}
	var exprs []string
	for i, column := range columns {
		names["Value #"+refID(i)] = column.name
		// An empty answer has no label to merge on, and Grafana then compares every row with every other.
		exprs = append(exprs, "("+column.expr+")\nor on () "+blank("topk(1, "+rows("max_alert_level")+")"))
	}
	panel := grid("Worst groups first", "Each group and topic by its worst partition; Waiting records, Total lag and Lost are sums. "+
		"The verdict is lagwatch's now, without the alerts' waiting time. A steady trend is not shown. Click a group for its details.",
		names, exprs...).NoValue("unknown").Mappings(blankAs("unknown")).Height(12)
	for _, column := range columns {
		if column.name != "" {
			panel.OverrideByName(column.name, properties{{Id: "unit", Value: column.unit}})
		}
	}
	return panel.
		OverrideByRegexp("^(Cause|Trend|Drain time)$", properties{{Id: "noValue", Value: "-"}, {Id: "mappings", Value: blankAs("-")}}).
		SortBy(sortBy{ascending("Verdict").Desc(true), ascending("Lag").Desc(true)}).
		OverrideByName("Verdict", properties{
			{Id: "custom.cellOptions", Value: map[string]string{"type": "color-text"}},
			{Id: "mappings", Value: []dashboard.ValueMap{{Type: dashboard.MappingTypeValueToText, Options: map[string]dashboard.ValueMappingResult{
				"-1": {Text: new("unknown"), Color: new("text")},
				"0":  {Text: new("ok"), Color: new("green")},
				"1":  {Text: new("warn"), Color: new("orange")},
				"2":  {Text: new("page"), Color: new("red")},
			}}}},
		}).
		OverrideByName("Group", groupLink("${__data.fields.Cluster:percentencode}")).
		// Without this, a name that looks like a number would be shown as one, in the panel's unit.
		OverrideByRegexp("^(Cluster|Group|Topic)$", properties{{Id: "unit", Value: "string"}})
}
