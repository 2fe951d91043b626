// Package javaconfig reads the two formats that configure Kafka's Java clients:
// properties files and JAAS lines. Its errors never quote a value, which may be a secret.
package javaconfig

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = 1 << 20

// Properties is a properties file.
type Properties struct {
	Values map[string]string // with no space round them, as Kafka trims them too
	Lines  map[string]int    // where each key is last set, by the key in lower case
}

// ReadProperties reads a properties file.
func ReadProperties(path string) (Properties, error) {
	content, err := readFile(path)
	if err != nil {
		return Properties{}, err
	}
	file, err := parseProperties(content)
	if err != nil {
		return file, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(content) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than the limit of 1 MiB", path)
	}
	return content, err
}

var (
	// lineEnd takes in trailing spaces, which would keep a backslash from continuing its line.
	lineEnd    = regexp.MustCompile(`[ \t]*(\r\n?|\n)`)
	leadingKey = regexp.MustCompile(`^[^\s=:]*`)
	lineNumber = regexp.MustCompile(`Line (\d+)`)
)

func parseProperties(content []byte) (Properties, error) {
	// Java reads Latin-1, so only that sends the broker the same password. A byte order mark says otherwise.
	text, _, err := transform.Bytes(unicode.BOMOverride(charmap.ISO8859_1.NewDecoder()), content)
	if err != nil {
		return Properties{}, err
	}
	text = lineEnd.ReplaceAll(append(text, '\n'), []byte("\n"))
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	parsed, err := loader.LoadBytes(text)
	if err != nil {
		return Properties{}, fmt.Errorf(`%s has no key, or has \u without four hex digits; write a backslash as \\`, strings.ToLower(lineNumber.FindString(err.Error())))
	}
	file := Properties{Values: parsed.Map(), Lines: map[string]int{}}
	for key, value := range file.Values {
		file.Values[key] = strings.TrimSpace(value)
	}
	for i, line := range strings.Split(string(text), "\n") {
		file.Lines[strings.ToLower(leadingKey.FindString(strings.TrimSpace(line)))] = i + 1
	}
	return file, nil
}
