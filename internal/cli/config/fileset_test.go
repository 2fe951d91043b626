package config

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// writeFiles removes a file whose content is empty.
func writeFiles(t *testing.T, files map[string]string) {
	t.Helper()
	for path, content := range files {
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if content == "" {
			err = os.Remove(path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(content), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func team(name string) string { return "overrides: [{labels: {team: " + name + "}}]" }

func teamsOf(clusters []Cluster) string {
	var teams []string
	for _, o := range clusters[0].Settings.Policy.Overrides {
		teams = append(teams, o.Routing.Labels["team"])
	}
	return strings.Join(teams, " ")
}

func TestFilesFoldersAndGlobsAreReadInOrderOfName(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFiles(t, map[string]string{
		"main.yml": "clusters: [{servers: k}]\n" + team("main"), "teams/b.YAML": team("b"), "teams/a.yml": team("a"),
		"teams/README.md": "[", "teams/.#a.yml": "[", "teams/..data/a.yml": team("copy"), "x[1]/c.conf": team("c"),
	})
	for line, want := range map[string]string{
		"teams/ main.yml":                  "main a b",
		"main.yml teams/*.yml none/*.yml":  "main a",
		"./main.yml *.yml teams/a.yml te*": "main a b",
		"main.yml x[1]/c.conf":             "main c",
	} {
		args := strings.Fields("--config.file=" + strings.ReplaceAll(line, " ", " --config.file="))
		wantEqual(t, teamsOf(mustLoad(t, "", args...)), want)
	}
	for content, want := range map[string]string{
		"\noverides: []":            `teams/z.yml: line 2: unknown key "overides"`,
		"clusters: [{servers: k}]":  "teams/z.yml: main.yml has a cluster with the name",
		"expected_groups: [hidden]": "teams/z.yml: expected_groups: ",
	} {
		writeFiles(t, map[string]string{"teams/z.yml": content})
		_, err := load(t, "", "--config.file=main.yml", "--config.file=teams", "--group.exclude=hidden")
		wantError(t, err, want)
	}
}

func TestABadFileKeepsItsLastGoodSettingsAndBlocksNobody(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFiles(t, map[string]string{"a.yml": team("a1"), "b.yml": team("b1"), "main.yml": "clusters: [{servers: k}]"})
	flags, err := Parse([]string{"--config.file=.", "--group.exclude=hidden"}, io.Discard)
	if err == nil {
		_, err = flags.Clusters()
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		files       map[string]string
		teams, fail string
	}{
		{map[string]string{"a.yml": "[", "b.yml": team("b2")}, "a1 b2", "a.yml: "},
		{map[string]string{"b.yml": team("b3")}, "a1 b3", "a.yml: "},
		{map[string]string{"a.yml": team("a2"), "new.yml": "["}, "a2 b3", "new.yml: "},
		{map[string]string{"a.yml": "clusters: [{servers: k}]", "b.yml": team("b4"), "new.yml": ""}, "a2 b4", "the change to a.yml"},
		{map[string]string{"a.yml": "expected_groups: [hidden]", "b.yml": ""}, "a2", "the change to a.yml"},
		{map[string]string{"a.yml": team("a3"), "main.yml": ""}, "a3", "the change to main.yml"},
		{map[string]string{"c.yml": "clusters: [{servers: k}]\n" + team("c")}, "a3 c", ""},
	} {
		writeFiles(t, step.files)
		clusters, err := flags.Reload()
		if step.fail != "" {
			wantError(t, err, step.fail)
		} else if err != nil {
			t.Error(err)
		}
		wantEqual(t, teamsOf(clusters), step.teams)
	}
}

func TestAFolderThatHasGoneKeepsItsSettings(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFiles(t, map[string]string{"teams/a.yml": team("a")})
	flags, err := Parse([]string{"--config.file=teams/", "--kafka.server=k"}, io.Discard)
	if err == nil {
		_, err = flags.Clusters()
	}
	if err = errors.Join(err, os.RemoveAll("teams")); err != nil {
		t.Fatal(err)
	}
	clusters, err := flags.Reload()
	wantError(t, err, "teams: no such file")
	wantEqual(t, teamsOf(clusters), "a")
}
