package config

import (
	"time"

	"github.com/alecthomas/kingpin/v2"
)

// Wait holds the flags of the wait command.
type Wait struct {
	Groups, Topics []string // exact names; no topics means all that each group reads
	Cluster        string   // picks one where several are configured
	Timeout        time.Duration
}

// addWaitCommand sets *chosen if that command is the one given.
func addWaitCommand(app *kingpin.Application, chosen **Wait) {
	w := &Wait{}
	command := app.Command("wait", "Wait until a group has checkpointed all that is in the log now. Exit with 0 (done), 1 (timeout) or 3 (could not measure).")
	command.Action(func(*kingpin.ParseContext) error {
		*chosen = w
		return nil
	})
	bindRepeated(command.Flag("group", "The group, by its exact name. Repeatable.").Required().PlaceHolder("NAME"), &w.Groups, parseOneName)
	bindRepeated(command.Flag("topic", "Only this topic, by its exact name. Repeatable.").PlaceHolder("NAME"), &w.Topics, parseOneName)
	bind(command.Flag("cluster", "The cluster's name, where several are configured.").PlaceHolder("NAME"), &w.Cluster, parseText)
	bind(command.Flag("timeout", "How long to wait at most.").Default("10m"), &w.Timeout, parsePeriod)
}
