// Package secrets keeps passwords out of what lagwatch prints.
//
// One slip, such as a lost line break, moves a password into another setting. So
// an error about a setting names its place and never its value. Values that are printed
// later, such as paths and names, must first pass CheckPlain.
package secrets

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var secretSetting = regexp.MustCompile(`(?i)(password|secret|jaas\.config|keystore\.key)["']?\s*[=:]|\.(password|secret)[^\w./-]|ssl\.\w+\.password[^.]|PRIVATE KEY`)

// CheckPlain refuses a value that has run into a setting with a secret. A URL's query may hold one.
func CheckPlain(value string) error {
	if beforeQuery, _, _ := strings.Cut(value, "?"); secretSetting.MatchString(beforeQuery) {
		return errors.New("runs into a setting with a secret: look for a lost line break or quote, or a stray backslash")
	}
	return nil
}

// ReadText reads a password or a token, however an editor has saved it. Its error leaves
// out the path, since people put the secret itself there.
func ReadText(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err == nil {
		content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	}
	return strings.TrimSpace(string(content)), WithoutPath(err)
}

// WithoutPath returns the cause of a file's error.
func WithoutPath(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}

// ParseURL reads a web address that may hold a login. A password with a bare /, ? or # would pass for the port
// and the path, which are printed, so that is refused.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("is not a URL that starts with https:// or http://")
	}
	if (u.User != nil || strings.Contains(u.Host, ":")) && strings.Contains(u.EscapedPath()+u.RawQuery+u.Fragment, "@") {
		return nil, errors.New("has an @ after its host: write that as %40, and percent-encode a password")
	}
	return u, nil
}

// OfRequest returns why an HTTP request failed, without its URL or the path of a password file.
func OfRequest(err error) error {
	if unread, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot read a file that the login or TLS needs: %w", unread.Err)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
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
