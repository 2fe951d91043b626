package incident

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/lag"
)

// stagesOf reads "GROUP TOPIC SECONDS OUTPUT...", separated by commas. ? is unmeasured, and ! marks a stage at fault.
// A group named old is a leftover.
func stagesOf(text string) (stages []Stage) {
	for line := range strings.SplitSeq(text, ",") {
		f := strings.Fields(line)
		s := Stage{Group: f[0], Place: Place{Topic: f[1]}, Delay: lag.Unknown, AtFault: strings.HasSuffix(f[2], "!"), Leftover: f[0] == "old"}
		if n, err := strconv.Atoi(strings.TrimSuffix(f[2], "!")); err == nil {
			s.Delay = time.Duration(n) * time.Second
		}
		for _, to := range f[3:] {
			s.WritesTo = append(s.WritesTo, Place{Topic: to})
		}
		stages = append(stages, s)
	}
	return stages
}

func TestDelaysAddUpAlongAChain(t *testing.T) {
	for name, c := range map[string]struct{ stages, want string }{
		"a chain of three":    {"c t3 1, a t1 600! t2, b t2 2 t3", "603<a - 602<a"},
		"fan-in":              {"a t1 5! in, b t2 70 in, c in 1", "- - 71<a"},
		"fan-out and back":    {"a t1 1 x y, b x 10 z, c y 20 z, d z 100", "- 11 21 121"},
		"two faults":          {"a t1 50! t2, b t2 90! t3, c t3 0", "- 140<a 140<b"},
		"an unmeasured stage": {"a t1 ? t2, b t0 9! t2, c t2 1 t3, d t3 1", "- - ?<b ?<b"},
		"a ring":              {"a t1 1 t2, b t2 10! t3, c t3 100 t1, d t1 1000", "111<b 111 111<b 1111<b"},
		"its own topic":       {"a t 30! t, b t 1", "- 31<a"},
		"a replaced writer":   {"old t1 9000! t2, a t1 1 t2, b t2 2", "- - 3"},
		"a dead writer":       {"old t1 9000! t2, b t2 2", "- 9002<old"},
		"Streams":             {"app in 1 r1 r2 out, app r1 10 r1 r2 out, app r2 20 r1 r2 out, b out 100", "- 11 21 121"},
	} {
		var got []string
		for _, s := range Follow(stagesOf(c.stages)).Stages {
			text := fmt.Sprint(s.EndToEnd.Seconds())
			if !s.Fed {
				text = "-"
			} else if s.EndToEnd == lag.Unknown {
				text = "?"
			}
			if s.StarvedBy != nil {
				text += "<" + s.StarvedBy.Group
			}
			got = append(got, text)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// The oracle tries every path that has no stage twice. Without loops the two agree. With
// them, the figure is at most that of the longest such path, and no earlier stage is missed.
func TestEndToEndAgainstEveryPath(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 2000 {
		const topics = 6
		loops, stages := round%2 == 1, make([]Stage, 7)
		for i := range stages {
			from := random.IntN(topics)
			stages[i] = Stage{Group: fmt.Sprint(i), Place: Place{Topic: fmt.Sprint(from)}, Delay: time.Duration(random.IntN(1000))}
			for to := range topics {
				if (loops || to > from) && random.IntN(4) == 0 {
					stages[i].WritesTo = append(stages[i].WritesTo, Place{Topic: fmt.Sprint(to)})
				}
			}
		}
		onPath := map[*Stage]bool{}
		var paths func(*Stage) (longest, worstStage time.Duration)
		paths = func(s *Stage) (longest, worstStage time.Duration) {
			onPath[s] = true
			defer delete(onPath, s)
			for i := range stages {
				for _, to := range stages[i].WritesTo {
					if before := &stages[i]; to == s.Place && !onPath[before] {
						path, stage := paths(before)
						longest, worstStage = max(longest, path), max(worstStage, stage, before.Delay)
					}
				}
			}
			return longest + s.Delay, worstStage
		}
		for i, s := range Follow(stages).Stages {
			if longest, worstStage := paths(&stages[i]); s.EndToEnd > longest || s.EndToEnd < s.Delay+worstStage || (!loops && s.EndToEnd != longest) {
				t.Fatalf("stage %d: got %d, and the longest path is %d, in %+v", i, s.EndToEnd, longest, stages)
			}
		}
	}
}

func TestChainOfOneGroup(t *testing.T) {
	var got []string
	for _, hop := range Follow(stagesOf("d t4 0, c t3 0 t4, b t2 0 t3, a t1 0 t2, sibling t2 0, other x 0 t3")).Chain("", "b") {
		got = append(got, fmt.Sprint(hop.Group, hop.Step))
	}
	if want := "a-1 b0 c1 d2"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
