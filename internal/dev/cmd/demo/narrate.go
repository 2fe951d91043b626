package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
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

// narrate prints each change of verdict, and the first sight of each trend, until ctx ends or lagwatch does.
func narrate(ctx context.Context, lagwatch *testbed.Process, url string) error {
	start, verdicts, trends := time.Now(), map[string]string{}, map[[2]string]bool{}
	ticks := time.Tick(500 * time.Millisecond)
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-lagwatch.Exited():
			return fmt.Errorf("lagwatch exited:\n%s", lagwatch.Tail())
		case <-ticks:
		}
		groups, err := fetchGroups(ctx, url)
		if err != nil {
			continue // it is still starting
		}
		for _, g := range groups {
			tell := func(news string) { fmt.Printf("%4.0fs  %-17s %s\n", time.Since(start).Seconds(), g.Name, news) }
			if verdicts[g.Name] != g.Verdict {
				verdicts[g.Name] = g.Verdict
				tell(g.verdict())
			}
			if trend := [2]string{g.Name, string(g.Trend)}; !trends[trend] && g.trend() != "" {
				trends[trend] = true
				tell(g.trend())
			}
		}
	}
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

func fetchGroups(ctx context.Context, url string) ([]group, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/api/v1/groups", nil)
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	var answer struct{ Groups []group }
	err = json.NewDecoder(resp.Body).Decode(&answer)
	return answer.Groups, err
}
