package report

import "github.com/lagwatch/lagwatch/collector"

// Hop is one stage of the chain that a group is in: a group on a topic that it reads.
type Hop struct {
	Step     int      `json:"step"` // how many stages it lies after the group; negative before it
	Cluster  string   `json:"cluster"`
	Group    string   `json:"group"`
	Topic    string   `json:"topic"`
	WritesTo []Output `json:"writes_to"`
	Delay    *Seconds `json:"delay_seconds"`
	EndToEnd *Seconds `json:"end_to_end_delay_seconds"`
	AtFault  bool     `json:"at_fault"`
	Starved  bool     `json:"starved"` // by an earlier stage that is at fault
}

// Output is a topic that a stage writes.
type Output struct {
	Cluster string `json:"cluster"`
	Topic   string `json:"topic"`
}

func describeChain(s *collector.Snapshot, group string) (chain []Hop) {
	for _, h := range s.Pipelines.Chain(s.Cluster, group) {
		hop := Hop{
			Step: h.Step, Cluster: h.Cluster, Group: h.Group, Topic: h.Topic, WritesTo: []Output{},
			Delay: seconds(h.Delay), EndToEnd: seconds(h.EndToEnd), AtFault: h.AtFault, Starved: h.StarvedBy != nil,
		}
		for _, to := range h.WritesTo {
			hop.WritesTo = append(hop.WritesTo, Output(to))
		}
		chain = append(chain, hop)
	}
	return chain
}
