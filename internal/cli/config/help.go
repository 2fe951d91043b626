package config

import (
	"slices"
	"text/template"

	"github.com/alecthomas/kingpin/v2"
)

// commonFlags are those that most people need, which --help shows first.
var commonFlags = []string{"kafka.server", "command-config", "config.file", "collect.granularity", "state.file", "web.listen-address"}

const helpTemplate = `{{define "flags"}}{{FlagsToTwoColumns . | FormatTwoColumns}}{{end -}}
{{define "synopsis"}}{{.FullCommand}} [<flags>]{{end -}}

{{with .Context.SelectedCommand -}}
usage: lagwatch {{template "synopsis" .}}

{{.Help | Wrap 0}}
{{with .Flags}}Its own flags:
{{template "flags" .}}
{{end}}{{else -}}
usage: lagwatch [<command>] [<flags>]

{{.App.Help | Wrap 0}}
{{end -}}

The flags that most people need:
{{template "flags" Common}}
{{if not .Context.SelectedCommand}}Commands:
{{range .App.FlattenedCommands}}{{if ne .Name "help"}}  {{template "synopsis" .}}{{if .Default}} (the default){{end}}
{{.Help | Wrap 4}}{{end}}{{end}}
{{end -}}
Other flags:
{{template "flags" (Others .App.Flags)}}`

func setHelp(app *kingpin.Application) {
	app.UsageTemplate(helpTemplate).UsageFuncs(template.FuncMap{
		"Common": func() (common []*kingpin.FlagModel) {
			for _, name := range commonFlags {
				common = append(common, app.GetFlag(name).Model())
			}
			return common
		},
		"Others": func(all []*kingpin.FlagModel) []*kingpin.FlagModel {
			return slices.DeleteFunc(slices.Clone(all), func(flag *kingpin.FlagModel) bool { return slices.Contains(commonFlags, flag.Name) })
		},
	})
}
