package doctor

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/lagwatch/lagwatch/internal/report"
)

// Outcome is how a step went.
type Outcome string

// The outcomes.
const (
	Passed  Outcome = "ok"
	Off     Outcome = "off" // the settings do not ask for the step
	Failed  Outcome = "failed"
	Missing Outcome = "missing" // an ACL
	Unknown Outcome = "unknown"
)

// Step is one thing that was tried. Its detail may hold a server's words.
type Step struct {
	Name    string
	Outcome Outcome
	Detail  string
}

// Server has the steps that were tried through one address. They end where a connection failed.
type Server struct {
	Address string
	Steps   []Step
}

// Fixes grant the missing permissions.
type Fixes struct {
	Lines []string // shell commands
	IAM   bool     // the lines are actions for an IAM policy instead
}

// Report has the first server that works, or else all of them.
type Report struct {
	Servers []Server
	Fixes   Fixes
}

// FoundFault reports whether a step failed or a permission is missing.
func (r Report) FoundFault() bool {
	return len(r.Fixes.Lines) > 0 || slices.ContainsFunc(r.Servers, func(s Server) bool {
		return slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Outcome == Failed })
	})
}

// Summary gives the outcomes in one line, up to the first failure.
func (r Report) Summary() string {
	var servers []string
	for _, s := range r.Servers {
		var steps []string
		for _, step := range s.Steps {
			if steps = append(steps, step.Name+" "+string(step.Outcome)); step.Outcome == Failed {
				break
			}
		}
		summary := strings.Join(steps, ", ")
		if len(r.Servers) > 1 {
			summary = s.Address + ": " + summary
		}
		servers = append(servers, summary)
	}
	return strings.Join(servers, "; ")
}

// String gives a line for each step, and then the fixes.
func (r Report) String() string {
	var text strings.Builder
	for _, s := range r.Servers {
		fmt.Fprintf(&text, "\nConnecting to %s, step by step:\n", s.Address)
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		for _, step := range s.Steps {
			row := fmt.Sprintf("  %s\t%s", step.Outcome, step.Name)
			if step.Detail != "" {
				row += ": " + report.Text(step.Detail)
			}
			_, _ = fmt.Fprintln(table, row)
		}
		_ = table.Flush()
	}
	switch {
	case len(r.Fixes.Lines) == 0:
	case r.Fixes.IAM:
		text.WriteString("\nTo grant what is missing, allow these actions in the IAM policy:\n")
	default:
		text.WriteString("\nTo grant what is missing, run these as an administrator, with --command-config for that login:\n")
	}
	for _, line := range r.Fixes.Lines {
		text.WriteString(line + "\n")
	}
	return text.String()
}
