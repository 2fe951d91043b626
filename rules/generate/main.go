// Command generate writes rules/alerts.yml to standard output. PromQL has no functions of
// one's own, so what every alert needs is written once here, in templates.
package main

import (
	"embed"
	"log"
	"os"
	"strings"
	"text/template"
)

//go:embed *.tmpl
var templates embed.FS

// alert names one of lagwatch's signals. lagwatch decides when it fires, and gives its words.
type alert struct {
	Name, Signal   string
	WarnsOnly      bool
	HasNoGroupPage bool
	// Merged lists the labels to drop, beside those that no alert keeps. The default is incident.
	Merged string
}

var alerts = []alert{
	// A shared incident has no signal. Its id names it, whatever the shard.
	{Name: "KafkaIncident", HasNoGroupPage: true, Merged: "subject, shard"},
	{Name: "KafkaConsumerLag", Signal: "lag"},
	{Name: "KafkaConsumerLagSeconds", Signal: "lag_seconds"},
	{Name: "KafkaConsumerCheckpointOverdue", Signal: "checkpoint_overdue"},
	{Name: "KafkaConsumerFallingBehind", Signal: "falling_behind"},
	{Name: "KafkaConsumerRecordsLost", Signal: "records_lost"},
	{Name: "KafkaConsumerNearRetention", Signal: "retention_near"},
	{Name: "KafkaConsumerGroupMissing", Signal: "group_missing", HasNoGroupPage: true},
	{Name: "KafkaTopicSilent", Signal: "topic_silent"},
	{Name: "KafkaConsumerOffsetsReset", Signal: "offsets_reset"},
	{Name: "KafkaPipelineLate", Signal: "end_to_end"},
	{Name: "KafkaConsumerCommitPastEnd", Signal: "commit_ahead", WarnsOnly: true},
	{Name: "KafkaConsumerOffsetsExpiring", Signal: "offsets_expiring", WarnsOnly: true, Merged: "incident, topic"},
	{Name: "KafkaConsumerRebalanceStorm", Signal: "rebalance_storm", WarnsOnly: true},
}

// rule is an alert at one level.
type rule struct {
	alert
	Level, Severity string
}

func main() {
	var rules struct{ Pages, Warnings []rule }
	for _, a := range alerts {
		if !a.WarnsOnly {
			rules.Pages = append(rules.Pages, rule{a, "page", "critical"})
		}
		rules.Warnings = append(rules.Warnings, rule{a, "warn", "warning"})
	}
	file := template.Must(template.New("alerts.yml.tmpl").Delims("[[", "]]").
		Funcs(template.FuncMap{"lower": strings.ToLower}).ParseFS(templates, "*.tmpl"))
	if err := file.Execute(os.Stdout, rules); err != nil {
		log.Fatal(err)
	}
}
