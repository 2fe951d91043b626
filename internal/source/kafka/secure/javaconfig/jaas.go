package javaconfig

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// LoginModule is the one entry of sasl.jaas.config.
type LoginModule struct {
	Class   string
	Options map[string]string
}

const jaasSpace = `(?:\s|/\*(?s:.*?)\*/)*`

var (
	jaasHead   = regexp.MustCompile(`^` + jaasSpace + `([\w.$]+)\s+(?i:required|requisite|sufficient|optional)\b`)
	jaasOption = regexp.MustCompile(`^` + jaasSpace + `([\w.$-]+)\s*=\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s"'“”‘’;]+)`)
	jaasEnd    = regexp.MustCompile(`^` + jaasSpace + `;?` + jaasSpace + `(//.*)?$`)
	jaasEscape = regexp.MustCompile(`\\([0-3][0-7]{2}|[0-7]{1,2}|.)`)
)

// ParseJAAS reads a line such as: org.example.Module required user="a" debug=true;
func ParseJAAS(text string) (LoginModule, error) {
	head := jaasHead.FindStringSubmatch(text)
	if head == nil {
		return LoginModule{}, errors.New("must start with a login module's class and the word required")
	}
	module := LoginModule{Class: head[1], Options: map[string]string{}}
	for rest := text[len(head[0]):]; !jaasEnd.MatchString(rest); {
		option := jaasOption.FindStringSubmatch(rest)
		if option == nil {
			return module, errors.New(`must have one login module, with each option as name="value" in straight quotes, and then a semicolon`)
		}
		module.Options[option[1]], rest = unquote(option[2]), rest[len(option[0]):]
	}
	return module, nil
}

// unquote follows Java's StreamTokenizer, which Kafka reads the line with.
func unquote(value string) string {
	if value[0] != '"' && value[0] != '\'' {
		return value
	}
	return jaasEscape.ReplaceAllStringFunc(value[1:len(value)-1], func(escape string) string {
		if code, err := strconv.ParseUint(escape[1:], 8, 8); err == nil {
			return string(rune(code))
		}
		if i := strings.Index("abfnrtv", escape[1:]); i >= 0 {
			return "\a\b\f\n\r\t\v"[i : i+1]
		}
		return escape[1:]
	})
}
