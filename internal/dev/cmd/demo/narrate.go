package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

// group is the part of the status API's answer that the demo tells.
type group struct {
	Name    string `json:"group"`
	Verdict string
	Trend   alerts.Trend
	Drain   *float64 `json:"drain_seconds"`
	Reasons []struct{ Text string }
}

// incident is the same for an incident.
type incident struct {
	ID, Cause, Level, State, Evidence string
	Shared                            bool
	Groups                            []struct{ Group string }
}

// narrate prints each change of a verdict or a shared incident, and the first sight of each trend, until ctx ends or lagwatch does.
func narrate(ctx context.Context, lagwatch *testbed.Process, url string) error {
	start, verdicts, told := time.Now(), map[string]string{}, map[[2]string]bool{}
	tell := func(who, news string) { fmt.Printf("%4.0fs  %-17s %s\n", time.Since(start).Seconds(), who, news) }
	firstTime := func(who, what string) bool {
		first := !told[[2]string{who, what}]
		told[[2]string{who, what}] = true
		return first
	}
	ticks := time.Tick(500 * time.Millisecond)
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-lagwatch.Exited():
			return fmt.Errorf("lagwatch exited:\n%s", lagwatch.Tail())
		case <-ticks:
		}
		var now struct {
			Groups    []group
			Incidents []incident
		}
		if fetch(ctx, url+"/api/v1/groups", &now) != nil || fetch(ctx, url+"/api/v1/incidents", &now) != nil {
			continue // it is still starting
		}
		for _, g := range now.Groups {
			if verdicts[g.Name] != g.Verdict {
				verdicts[g.Name] = g.Verdict
				tell(g.Name, g.verdict())
			}
			if g.trend() != "" && firstTime(g.Name, string(g.Trend)) {
				tell(g.Name, g.trend())
			}
		}
		for _, in := range now.Incidents {
			if in.Shared && in.State == "open" && firstTime(in.ID, in.headline()) {
				tell("INCIDENT", in.headline()+" "+in.Evidence)
			}
		}
	}
}

func (in *incident) headline() string {
	var names []string
	for _, g := range in.Groups {
		names = append(names, g.Group)
	}
	slices.Sort(names)
	return fmt.Sprintf("%s  %s hits %s.", in.Level, in.Cause, strings.Join(names, ", "))
}

func (g *group) verdict() string {
	if len(g.Reasons) == 0 {
		return g.Verdict
	}
	return g.Verdict + "  " + g.Reasons[0].Text
}

// trend is empty unless the backlog is on the move.
func (g *group) trend() string {
	switch {
	case g.Trend == alerts.FallingBehind:
		return "is falling behind"
	case g.Trend == alerts.CatchingUp && g.Drain != nil:
		return "is catching up, and drains in about " + words.Duration(time.Duration(*g.Drain)*time.Second)
	default:
		return ""
	}
}

func fetch(ctx context.Context, url string, into any) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return json.NewDecoder(resp.Body).Decode(into)
}
