package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// Grafana's names for units.
const (
	count     = "short"
	seconds   = "s"
	perSecond = "cps"
	share     = "percentunit"
)

type line struct{ legend, expr string }

type properties = []dashboard.DynamicConfigValue

func refID(i int) string { return string(rune('A' + i)) }

func target(i int, expr string) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().Datasource(datasource).RefId(refID(i)).Expr(expr).EditorMode(prometheus.QueryEditorModeCode)
}

func graph(title, description, unit string, lines ...line) *timeseries.PanelBuilder {
	panel := timeseries.NewPanelBuilder().Title(title).Description(description).Unit(unit).Datasource(datasource).
		Span(12).Height(8).AxisSoftMin(0).ShowPoints(common.VisibilityModeNever).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
	for i, l := range lines {
		panel.WithTarget(target(i, l.expr).Range().LegendFormat(l.legend))
	}
	return panel
}

// againstThresholds is a graph of one line with the warn and page thresholds dashed behind it.
func againstThresholds(title, description, unit string, value line, thresholdGauge string) *timeseries.PanelBuilder {
	threshold := func(level string) line {
		return line{level + " {{topic}}", "max by (topic) (kafka_consumergroup_" + thresholdGauge + "{" + selected + `, level="` + level + `"})`}
	}
	dashed := func(color string) properties {
		return properties{
			{Id: "color", Value: dashboard.FieldColor{Mode: dashboard.FieldColorModeIdFixed, FixedColor: &color}},
			{Id: "custom.lineStyle", Value: common.LineStyle{Fill: new(common.LineStyleFillDash), Dash: []float64{10, 10}}},
		}
	}
	return graph(title, description+" Dashed lines are the thresholds in force.", unit, value, threshold("warn"), threshold("page")).
		OverrideByQuery(refID(1), dashed("orange")).OverrideByQuery(refID(2), dashed("red"))
}

// figure shows one current value. It has no colour of its own, and reads "unknown" without data.
func figure(title, description, unit, expr string) *stat.PanelBuilder {
	return stat.NewPanelBuilder().Title(title).Description(description).Unit(unit).Datasource(datasource).
		Span(4).Height(4).NoValue("unknown").GraphMode(common.BigValueGraphModeNone).ColorMode(common.BigValueColorModeNone).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})).
		WithTarget(target(0, expr).Instant())
}

// alarm is a figure that takes a colour unless it is 0.
func alarm(title, description, color, expr string) *stat.PanelBuilder {
	return figure(title, description, count, expr).ColorMode(common.BigValueColorModeValue).
		Thresholds(dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).
			Steps([]dashboard.Threshold{{Color: "text"}, {Value: new(1.0), Color: color}}))
}

// labelFigure shows a label of the expression's series in place of their values.
func labelFigure(title, description, label, expr string) *stat.PanelBuilder {
	return figure(title, description, "none", expr).DisplayName("${__field.labels." + label + "}").TextMode(common.BigValueTextModeName)
}

// grid is a table of the expressions' current values, with a row for each set of labels. names renames
// the fields, and those that it maps to "" are hidden.
func grid(title, description string, names map[string]string, exprs ...string) *table.PanelBuilder {
	panel := table.NewPanelBuilder().Title(title).Description(description).Datasource(datasource).Unit(count).Span(24)
	for i, expr := range exprs {
		panel.WithTarget(target(i, expr).Instant().Format(prometheus.PromQueryFormatTable))
	}
	hidden := map[string]bool{"Time": true}
	for field, name := range names {
		if name == "" {
			hidden[field] = true
		}
	}
	return panel.
		WithTransformation(dashboard.DataTransformerConfig{Id: "merge", Options: map[string]any{}}).
		WithTransformation(dashboard.DataTransformerConfig{Id: "organize", Options: map[string]any{"excludeByName": hidden, "renameByName": names}})
}

type sortBy = []cog.Builder[common.TableSortByFieldState]

func ascending(column string) *common.TableSortByFieldStateBuilder {
	return common.NewTableSortByFieldStateBuilder().DisplayName(column)
}

// blank keeps an expression's rows, with a value that no gauge has. NaN will not do: VictoriaMetrics drops it.
func blank(expr string) string { return "0 * " + expr + " - 1" }

// blankAs shows a blank value as this text.
func blankAs(text string) []dashboard.ValueMapping {
	return []dashboard.ValueMapping{{ValueMap: &dashboard.ValueMap{
		Type: dashboard.MappingTypeValueToText, Options: map[string]dashboard.ValueMappingResult{"-1": {Text: &text}},
	}}}
}

// groupLink leads from a table's column Group to that group's dashboard.
func groupLink(cluster string) properties {
	return properties{{Id: "links", Value: []map[string]string{{
		"title": "Show this group",
		"url": "/d/" + groupUID + "?${datasource:queryparam}&${__url_time_range}" +
			"&var-cluster=" + cluster + "&var-group=${__data.fields.Group:percentencode}",
	}}}}
}
