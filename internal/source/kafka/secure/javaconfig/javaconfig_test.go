package javaconfig

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const sample = `# a comment
security.protocol = SASL_SSL
sasl.jaas.config: a.B required \
    password="p\u00aa${x}";
empty=
path=C:\\stores`

func TestPropertiesAsPeopleSaveThem(t *testing.T) {
	want := map[string]string{"security.protocol": "SASL_SSL", "sasl.jaas.config": `a.B required password="pª${x}";`, "empty": "", "path": `C:\stores`}
	typed := strings.Replace(sample, `\u00aa`, "ª", 1)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(typed)
	for name, content := range map[string]string{
		"clean":              sample,
		"CRLF":               strings.ReplaceAll(sample, "\n", "\r\n"),
		"trailing spaces":    strings.ReplaceAll(sample, "\n", " \t\n"),
		"indented":           strings.ReplaceAll(sample, "\n", "\n\t"),
		"Latin-1":            strings.Replace(sample, `\u00aa`, "\xaa", 1),
		"UTF-8 with a BOM":   "\uFEFF" + typed,
		"UTF-16":             utf16,
		"the last one wins":  "empty=x\n" + sample,
		"a stray continuing": sample + `\`,
	} {
		if got, err := parseProperties([]byte(content)); err != nil || !maps.Equal(got.Values, want) || got.Lines["path"] < 6 {
			t.Errorf("%s: got %q and %v", name, got.Values, err)
		}
	}
}

func TestBadPropertiesNameTheLineAndNoValue(t *testing.T) {
	for _, content := range []string{"a=b\npassword=hunter2\\user", "a=b\n=hunter2"} {
		if _, err := parseProperties([]byte(content)); err == nil || !strings.HasPrefix(err.Error(), "line 2 ") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", content, err)
		}
	}
	if _, err := ReadProperties(write(t, strings.Repeat("#", maxFileBytes+1))); err == nil || !strings.Contains(err.Error(), "limit of 1 MiB") {
		t.Errorf("a huge file: %v", err)
	}
}

func TestJAAS(t *testing.T) {
	for options, want := range map[string]string{
		`password="a;b 'c' // d";`:          `a;b 'c' // d`,
		`password='$ConnectionString';`:     `$ConnectionString`,
		`password="a\"b\\c\td\101";`:        "a\"b\\c\tdA",
		`/* old */ password = plain-1 ; `:   `plain-1`,
		`x="1"password="b"; // a comment`:   `b`,
		"x=1\n  password=\"no semicolon\"":  `no semicolon`,
		`password="Endpoint=sb://a/;Key=="`: `Endpoint=sb://a/;Key==`,
	} {
		got, err := ParseJAAS("a.B$C REQUIRED " + options)
		if err != nil || got.Class != "a.B$C" || got.Options["password"] != want {
			t.Errorf("%s: got %q and %v", options, got, err)
		}
	}
	for _, line := range []string{`"a.B required password=hunter2;"`, `a.B password="hunter2";`, `a.B required password="hunter2;`,
		`a.B required password=“hunter2”;`, `a.B required password=a hunter2;`, `a.B required; a.C required password=hunter2;`} {
		if _, err := ParseJAAS(line); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: want an error with no secret, got %v", line, err)
		}
	}
}

func write(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestConfigProviders(t *testing.T) {
	const kafka = "org.apache.kafka.common.config.provider."
	file := map[string]string{
		"config.providers.f.class": kafka + "FileConfigProvider", "config.providers.d.class": kafka + "DirectoryConfigProvider",
		"config.providers.e.class": kafka + "EnvVarConfigProvider", "config.providers.vault.class": "com.example.Vault",
	}
	t.Setenv("PROVIDED", "c")
	path := write(t, "key=ª")
	got, err := Expand("${f:"+path+":key} ${d:"+filepath.Dir(path)+":secret} ${e:PROVIDED} ${other:x}", file)
	if want := "ª key=ª c ${other:x}"; got != want || err != nil {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
	for value, want := range map[string]string{"${vault:a:b}": "cannot run the config provider", "${e:NOT_PROVIDED}": "is not set", "${f:" + path + ":x}": "has no such key"} {
		if _, err := Expand(value, file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want an error with %q, got %v", value, want, err)
		}
	}
}

func FuzzProperties(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, content []byte) {
		file, _ := parseProperties(content)
		for _, value := range file.Values {
			if module, err := ParseJAAS(value); err == nil && !strings.Contains(value, module.Class) {
				t.Errorf("%q has no class %q", value, module.Class)
			}
		}
	})
}
