package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"
)

// logProgressEvery keeps the log of a script short.
const logProgressEvery = 10 * time.Second

// progress keeps one line up to date on a terminal. Elsewhere it adds a line now and then.
type progress struct {
	out      io.Writer
	terminal bool
	last     time.Time // when a line was added
	showing  string    // on the terminal
}

func newProgress(out io.Writer) *progress {
	return &progress{out: out, terminal: isTerminal(out), last: time.Now()}
}

func isTerminal(out io.Writer) bool {
	file, isFile := out.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd())) //nolint:gosec // a descriptor is small
}

func (p *progress) show(line string) {
	switch {
	case p.terminal && line == p.showing:
	case p.terminal:
		p.showing = line
		// Wrapping is off meanwhile, since only the last row of a wrapped line could be erased.
		_, _ = fmt.Fprintf(p.out, "\r\x1b[K\x1b[?7l%s\x1b[?7h", line)
	case time.Since(p.last) >= logProgressEvery:
		p.last = time.Now()
		_, _ = fmt.Fprintln(p.out, line)
	}
}

func (p *progress) clear() {
	if p.terminal {
		_, _ = fmt.Fprint(p.out, "\r\x1b[K")
	}
}
