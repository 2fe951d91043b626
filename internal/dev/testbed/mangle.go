package testbed

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

var wordOrSign = regexp.MustCompile(`[\w.]+|(?s:.)`)

// Mangle makes a few of the slips that people and templates make, some of them right before the word aim.
func Mangle(random *rand.Rand, text, aim string) string {
	slips := []string{"", " ", "\n", "\\\n", " \\\n", "\n  ", "\t", `"`, "'", ",", ":", ": ", "=", "= ", ";", "-", "*", "&", "!", "!!int ", "@", "|", ">\n      ", "{", "[", "#", "\u00a0"}
	for range 1 + random.IntN(2) {
		slip := slips[random.IntN(len(slips))]
		tokens, lines := wordOrSign.FindAllString(text, -1), strings.SplitAfter(text, "\n")
		i, a, b := random.IntN(len(tokens)), random.IntN(len(lines)), random.IntN(len(lines))
		switch random.IntN(6) {
		case 0:
			text = strings.ReplaceAll(text, "\n", slip)
		case 1:
			lines[a] = strings.TrimSuffix(lines[a], "\n") + slip
			text = strings.Join(lines, "")
		case 2:
			lines[a], lines[b] = lines[b], lines[a]
			text = strings.Join(lines, "")
		case 3:
			text = strings.Replace(text, aim, slip+aim, 1)
		case 4:
			tokens[i] = slip
			text = strings.Join(tokens, "")
		default:
			text = strings.Join(slices.Insert(tokens, i, slip), "")
		}
	}
	return text
}
