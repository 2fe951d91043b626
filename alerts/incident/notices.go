package incident

import (
	"fmt"
	"hash/maphash"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/alerts/words"
)

// Notice is a shared incident's one alert for a team: for the groups that have the same labels.
type Notice struct {
	Routing alerts.Routing
	Level   alerts.Level
	Groups  int
	Summary string
	Advice  string

	team     uint64
	cause    alerts.Cause
	wordedAt time.Duration // as Memory.Watched has it
}

// These keep a notification short, and each label within what hosted Prometheus services take.
const (
	mostListed   = 10
	longestList  = 400
	longestLabel = 1000
)

// audience gathers one notice.
type audience struct {
	Notice
	names  []string
	firing alerts.Level // the highest of its folded alerts
	paged  bool         // some group has paged, and still may
}

func (a *audience) add(h *Hit) {
	if n := len(a.names); n == 0 || a.names[n-1] != h.Group {
		a.names = append(a.names, h.Group)
	}
	if a.Routing.RunbookURL != h.Routing.RunbookURL {
		a.Routing.RunbookURL = ""
	}
	a.paged = a.paged || h.Level == alerts.Page && !h.Muted
	for i := range h.Alerts {
		if h.Alerts[i].Folded {
			a.firing = max(a.firing, h.Alerts[i].Firing)
		}
	}
}

// notices returns one for each team with an alert that fires. The one without labels covers every group if a broker is at fault.
func (t *Tracker) notices(in *Incident, brokerSide bool, before *Incident) (notices []Notice) {
	var audiences []*audience
	byTeam := map[uint64]*audience{}
	tell := func(team uint64, routing alerts.Routing, h *Hit) {
		if byTeam[team] == nil {
			byTeam[team] = &audience{Notice: Notice{Routing: routing, team: team, cause: in.Cause}}
			audiences = append(audiences, byTeam[team])
		}
		byTeam[team].add(h)
	}
	for i := range in.Groups {
		h := &in.Groups[i]
		if tell(teamOf(h.Routing.Labels), h.Routing, h); brokerSide && len(h.Routing.Labels) > 0 {
			tell(0, alerts.Routing{}, h)
		}
	}

	said := map[uint64]*Notice{}
	for i := 0; before != nil && i < len(before.Notices); i++ {
		said[before.Notices[i].team] = &before.Notices[i]
	}
	restored := before != nil && before.State == Open && len(said) == 0 // the state file has no notices
	for _, a := range audiences {
		if a.firing == alerts.OK {
			continue
		}
		n := said[a.team]
		if a.Groups, a.Level = len(a.names), a.firing; a.paged && (restored || n != nil && n.Level == alerts.Page) {
			a.Level = alerts.Page // no warning follows a page
		}
		if n != nil && n.cause == a.cause && n.Groups == a.Groups && n.Level == a.Level && t.Watched-n.wordedAt < alerts.WordsKept {
			a.Summary, a.Advice, a.wordedAt = n.Summary, n.Advice, n.wordedAt
		} else {
			a.word(in)
			a.wordedAt = t.Watched
		}
		notices = append(notices, a.Notice)
	}
	return notices
}

var teamSeed = maphash.MakeSeed()

// teamOf is the same for equal labels, and 0 for none.
func teamOf(labels map[string]string) (team uint64) {
	for name, value := range maps.All(labels) {
		team += maphash.Comparable(teamSeed, [2]string{name, value})
	}
	return team
}

func (a *audience) word(in *Incident) {
	for i := range a.names[:min(len(a.names), mostListed)] {
		a.names[i] = strconv.Quote(a.names[i])
	}
	a.Summary = clip(fmt.Sprintf("Cause: %s (%s). It hits %s: %s.", in.Cause, in.Subject, words.Counted(a.Groups, "group"), list(a.names)))
	a.Advice = advice(&in.Diagnosis)
}

// list is such as "a, b and c", or "a, b and 7 more".
func list(names []string) string {
	shown, length := 0, 0
	for shown < min(len(names), mostListed) && (shown == 0 || length+len(names[shown]) <= longestList) {
		shown, length = shown+1, length+len(names[shown])
	}
	switch {
	case shown < len(names):
		return strings.Join(names[:shown], ", ") + " and " + words.Count(int64(len(names)-shown)) + " more"
	case shown > 1:
		return strings.Join(names[:shown-1], ", ") + " and " + names[shown-1]
	}
	return strings.Join(names, "")
}

// advice never cuts a command short, since what is left of it could do something else.
func advice(d *alerts.Diagnosis) string {
	text := strings.TrimSpace(d.Evidence + " " + d.NextStep + " " + d.Command)
	if len(text) > longestLabel && d.Command != "" {
		text = d.Evidence + " " + d.NextStep + " (the command is on the status page)"
	}
	return clip(text)
}

func clip(text string) string {
	if len(text) <= longestLabel {
		return text
	}
	return strings.ToValidUTF8(text[:longestLabel-len("…")], "") + "…"
}
