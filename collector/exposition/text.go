package exposition

import (
	"bufio"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Labels is a label set as the text format has it between the braces. So a name
// is escaped once, and not for each of its series as with expfmt.
type Labels string

var (
	escapeHelp  = strings.NewReplacer(`\`, `\\`, "\n", `\n`)
	escapeValue = strings.NewReplacer(`\`, `\\`, "\n", `\n`, `"`, `\"`)
)

// With returns the labels and the given names and values.
func (l Labels) With(namesAndValues ...string) Labels {
	text := append(make([]byte, 0, 256), l...)
	for i := 0; i < len(namesAndValues); i += 2 {
		if len(text) > 0 {
			text = append(text, ',')
		}
		text = append(append(text, namesAndValues[i]...), `="`...)
		text = append(append(text, escapeValue.Replace(strings.ToValidUTF8(namesAndValues[i+1], "\uFFFD"))...), '"')
	}
	return Labels(text)
}

// WithUnlessEmpty is like With, but leaves out the labels that have no value.
func (l Labels) WithUnlessEmpty(namesAndValues ...string) Labels {
	kept := namesAndValues[:0]
	for i := 0; i < len(namesAndValues); i += 2 {
		if namesAndValues[i+1] != "" {
			kept = append(kept, namesAndValues[i:i+2]...)
		}
	}
	return l.With(kept...)
}

// WithAll returns the labels and all that the map has, by name.
func (l Labels) WithAll(more map[string]string) Labels {
	if len(more) == 0 {
		return l
	}
	for _, name := range slices.Sorted(maps.Keys(more)) {
		l = l.With(name, more[name])
	}
	return l
}

// write gives the same text as expfmt, with the constant labels after each series' own. w keeps any error.
func (f Family) write(w *bufio.Writer, constant Labels) {
	kind := "gauge"
	if strings.HasSuffix(f.Name, "_total") {
		kind = "counter"
	}
	_, _ = fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", f.Name, escapeHelp.Replace(f.Help), kind)

	line := []byte(f.Name)
	for _, s := range f.Series {
		if line = line[:len(f.Name)]; s.Labels != "" || constant != "" {
			line = append(append(line, '{'), s.Labels...)
			if s.Labels != "" && constant != "" {
				line = append(line, ',')
			}
			line = append(append(line, constant...), '}')
		}
		line = append(appendValue(append(line, ' '), s.Value), '\n')
		_, _ = w.Write(line)
	}
}

// appendValue takes a short cut for small whole numbers, which most values are.
func appendValue(to []byte, value float64) []byte {
	const exponentFrom = 1e6
	if value >= 0 && value < exponentFrom && value == float64(int64(value)) {
		return strconv.AppendInt(to, int64(value), 10)
	}
	return strconv.AppendFloat(to, value, 'g', -1, 64)
}
