package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/internal/source/kafka/secure"
)

const (
	offsetsTopic = "__consumer_offsets"

	// maxNames is the most names in a command. Past it, the command is for all names.
	maxNames = 10
)

type probe func(ctx context.Context, names []string) (denied []string, err error)

// permission is one kind of ACL that lagwatch uses.
type permission struct {
	title     string
	operation string
	resource  string // as kafka-acls calls it
	iamAction string // on MSK, which has policies in place of ACLs
	without   string
	names     []string
	probe     probe
}

func permissions(b broker, t Target) []permission {
	toRead := t.Topics
	if !t.ReadsRecords {
		toRead = nil
	}
	return []permission{
		{"groups", "Describe", "group", "DescribeGroup", "Kafka hides such groups", t.Groups, b.describeGroups},
		{"topics", "Describe", "topic", "DescribeTopic", "Kafka hides such topics", t.Topics, b.describeTopics},
		{offsetsTopic, "Read", "topic", "ReadData", "optional: gives the times of earlier commits", []string{offsetsTopic}, b.readTopics},
		{"topics", "Read", "topic", "ReadData", "optional: makes seconds exact, and lets this user read payloads", toRead, b.readTopics},
		{"topics", "DescribeConfigs", "topic", "DescribeTopicDynamicConfiguration", "optional: gives retention headroom", t.Topics, b.describeConfigs(kmsg.ConfigResourceTypeTopic)},
		{"the cluster", "DescribeConfigs", "cluster", "DescribeClusterDynamicConfiguration", "optional: gives the expiry of offsets", []string{""}, b.describeConfigs(kmsg.ConfigResourceTypeBroker)},
	}
}

// checkACLs returns a step for each permission, and a fix for each that is missing.
func checkACLs(ctx context.Context, b broker, t Target, security secure.Settings) (steps []Step, fixes Fixes) {
	fixes.IAM = security.SASL != nil && security.SASL.Mechanism == secure.AWSIAM
	var principal string
	for _, p := range permissions(b, t) {
		if len(p.names) == 0 {
			continue
		}
		name := p.operation + " on " + p.title
		denied, err := p.probe(ctx, slices.Compact(slices.Sorted(slices.Values(p.names))))
		switch {
		case err != nil:
			steps = append(steps, Step{name, Unknown, err.Error()})
			continue
		case len(denied) == 0:
			steps = append(steps, Step{name, Passed, ""})
			continue
		}
		if slices.Sort(denied); len(denied) > maxNames || slices.Contains(denied, Any) {
			denied = []string{Any}
		}
		steps = append(steps, Step{name, Missing, p.describe(denied)})
		if fixes.IAM {
			fixes.Lines = append(fixes.Lines, "kafka-cluster:"+p.iamAction)
			continue
		}
		if principal == "" {
			principal = cmp.Or(security.Principal(ctx), "User:NAME")
		}
		fixes.Lines = append(fixes.Lines, p.command(b.address, principal, denied))
	}
	fixes.Lines = slices.Compact(fixes.Lines)
	return steps, fixes
}

func (p permission) describe(denied []string) string {
	switch {
	case p.title != p.resource+"s":
		return p.without
	case denied[0] == Any:
		return fmt.Sprintf("not for every %s (%s)", p.resource, p.without)
	default:
		return fmt.Sprintf("not for %s (%s)", strings.Trim(fmt.Sprintf("%q", denied), "[]"), p.without)
	}
}

func (p permission) command(server, principal string, denied []string) string {
	arguments := []string{"kafka-acls.sh --bootstrap-server", words.ShellQuote(server), "--add --allow-principal", words.ShellQuote(principal), "--operation", p.operation}
	for _, name := range denied {
		switch {
		case p.resource == "cluster":
			arguments = append(arguments, "--cluster")
		case strings.HasPrefix(name, "-"): // or it would pass for a flag
			arguments = append(arguments, "--"+p.resource+"="+words.ShellQuote(name))
		default:
			arguments = append(arguments, "--"+p.resource, words.ShellQuote(name))
		}
	}
	return strings.Join(arguments, " ")
}
