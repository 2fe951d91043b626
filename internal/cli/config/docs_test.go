package config

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func manual(t *testing.T, page string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("..", "..", "..", "docs", page))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestManualHasTheFlagsOfHelp(t *testing.T) {
	documented := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| (`--[^|]*)\\|([^|]*)\\|").FindAllStringSubmatch(manual(t, "configuration.md"), -1) {
		for _, name := range regexp.MustCompile("`--(no-)?([\\w.-]+)`").FindAllStringSubmatch(row[1], -1) {
			if documented[name[2]] = strings.TrimSpace(row[2]); name[1] != "" {
				documented[name[2]] = "`true`"
			}
		}
	}
	app, _, _ := new(Flags).commandLine(io.Discard)
	for _, flag := range slices.Concat(app.Model().Flags, app.GetCommand("check").Model().Flags) {
		if flag.Hidden {
			continue
		}
		if shown, ok := documented[flag.Name]; !ok {
			t.Errorf("the manual lacks --%s", flag.Name)
		} else if len(flag.Default) > 0 && shown != "`"+flag.Default[0]+"`" {
			t.Errorf("the manual gives --%s the default %s, want %s", flag.Name, shown, flag.Default[0])
		}
		delete(documented, flag.Name)
	}
	wantEqual(t, documented, map[string]string{})
}

func TestManualHasTheKeysOfTheFile(t *testing.T) {
	page := manual(t, "configuration.md")
	for _, place := range []string{
		"{x: 1}", "clusters: {x: 1}", "clusters: {tls: {x: 1}}", "clusters: {sasl: {x: 1}}",
		"overrides: {x: 1}", "overrides: {match: {x: 1}}", "overrides: {event_time: {x: 1}}",
	} {
		_, err := load(t, place)
		wantError(t, err, "the keys here are ")
		_, keys, _ := strings.Cut(err.Error(), "the keys here are ")
		for key := range strings.SplitSeq(keys, ", ") {
			if !strings.Contains(page, "`"+key+"`") && !strings.Contains(page, key+":") {
				t.Errorf("the manual lacks the key %s", key)
			}
		}
	}
}

func TestManualsExamplesLoad(t *testing.T) {
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(manual(t, "configuration.md"), -1)
	t.Chdir(t.TempDir())
	files := map[string]string{"password": "secret"}
	for i, example := range examples {
		files[fmt.Sprint(i, ".yml")] = example[1]
	}
	writeFiles(t, files)
	wantEqual(t, len(mustLoad(t, "", "--config.file=.")), 2)
}

func TestManualsCommandLinesParse(t *testing.T) {
	lines := regexp.MustCompile("(?m)^lagwatch ((?:check )?--.*)|\\| `(--\\S+ --[^`]*)`").FindAllStringSubmatch(manual(t, "configuration.md")+manual(t, "security.md"), -1)
	if len(lines) == 0 {
		t.Fatal("the manual has no command lines")
	}
	for _, line := range lines {
		if _, err := Parse(strings.Fields(line[1]+line[2]), io.Discard); err != nil {
			t.Errorf("%s: %v", line[0], err)
		}
	}
}
