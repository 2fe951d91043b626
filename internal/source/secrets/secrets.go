// Package secrets keeps passwords out of what lagwatch prints.
//
// One slip, such as a lost line break, moves a password into another setting. So
// an error about a setting names its place and never its value. Values that are printed
// later, such as paths and names, must first pass CheckPlain.
package secrets

import (
	"errors"
	"io/fs"
	"os"
	"regexp"
	"strings"
)

var secretSetting = regexp.MustCompile(`(?i)(password|secret|jaas\.config|keystore\.key)["']?\s*[=:]|\.(password|secret)[^\w./-]|ssl\.\w+\.password[^.]|PRIVATE KEY`)

// CheckPlain refuses a value that has run into a setting with a secret. A URL's query may hold one.
func CheckPlain(value string) error {
	if beforeQuery, _, _ := strings.Cut(value, "?"); secretSetting.MatchString(beforeQuery) {
		return errors.New("runs into a setting with a secret: look for a lost line break or quote, or a stray backslash")
	}
	return nil
}

// ReadFile reads a file that holds a secret. Its error leaves out the path, since people put the secret itself there.
func ReadFile(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	return content, WithoutPath(err)
}

// WithoutPath returns the cause of a file's error.
func WithoutPath(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}

var (
	lineNumber = regexp.MustCompile(`line \d+`)
	quotedText = regexp.MustCompile("(?s)[`'\"].*[`'\"]")
)

// WithoutValues rewrites the error of a library that has read a file with secrets, and may quote it.
func WithoutValues(err error) error {
	if err == nil {
		return nil
	}
	if line := lineNumber.FindString(err.Error()); line != "" {
		return errors.New(line + " has bad YAML, an unknown key or a value of the wrong kind")
	}
	return errors.New(quotedText.ReplaceAllString(err.Error(), "…"))
}
