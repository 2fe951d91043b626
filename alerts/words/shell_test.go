package words

import (
	"os/exec"
	"strings"
	"testing"
	"unicode"
)

func TestBashReadsBackWhatWasQuoted(t *testing.T) {
	for _, text := range []string{"billing", "", "*", "a b", "it's", `$HOME "x" \ !`, "~", "é", "a\nb", "\x1b[31m'\\", "\xff", "a\u202eb"} {
		quoted := ShellQuote(text)
		got, err := exec.Command("bash", "-c", "printf '<%s>' "+quoted).Output()
		if err != nil || string(got) != "<"+text+">" || strings.ContainsFunc(quoted, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Errorf("%q is quoted as %q and read as %q: %v", text, quoted, got, err)
		}
	}
}
