package groups

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/lag"
)

// Three members with one client id share two partitions, so one holds nothing.
func TestMembersAndGeneration(t *testing.T) {
	for name, newProtocol := range map[string]bool{"classic": false, "kip848": true} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, "members-"+name, 2)
			var joined []*testbed.Member
			for range 3 {
				joined = append(joined, s.Join(testbed.MemberOptions{Group: s.name, Topics: []string{s.name}, NewProtocol: newProtocol, Idle: true}))
			}
			asMembersSeeIt := func(g *lag.GroupReading) error {
				var want, got []string
				for _, m := range joined {
					id, generation := m.Kgo.GroupMetadata()
					want = append(want, fmt.Sprint(id, " testbed 127.0.0.1 ", generation))
				}
				for _, m := range g.MemberList {
					got = append(got, fmt.Sprint(m.MemberID, " ", m.ClientID, " ", m.Host, " ", g.Generation))
				}
				if slices.Sort(want); !slices.Equal(got, want) {
					return fmt.Errorf("got %q, want %q", got, want)
				}
				c := g.Commits[s.name]
				if len(c) != 2 || c[0].Owner == nil || c[1].Owner == nil || *c[0].Owner == *c[1].Owner || !slices.Contains(g.MemberList, *c[0].Owner) {
					return fmt.Errorf("the commits are %+v", c)
				}
				return nil
			}
			s.awaitReading(asMembersSeeIt)
			joined[0].Close()
			joined = joined[1:]
			s.awaitReading(asMembersSeeIt)
		})
	}
}

func TestCommitPeriod(t *testing.T) {
	const period = time.Second
	s := newScene(t, "period", 1)
	s.Write(s.name, 0, 100)
	beat := time.NewTicker(period)
	defer beat.Stop()
	began, offset := time.Now(), int64(0)
	// A loaded machine may miss beats, so the commits go on until three gaps are alike.
	s.Commit(s.name, s.name, 0, offset)
	s.awaitReading(func(g *lag.GroupReading) error {
		if got := g.CommitPeriods.Get(s.name); got != nil {
			if offset < 3 || *got < period/2 || *got > time.Since(began)/2 {
				t.Errorf("a period of %s after %d commits", got, offset)
			}
			return nil
		}
		<-beat.C
		offset++
		s.Commit(s.name, s.name, 0, offset)
		return fmt.Errorf("no period after %d commits", offset)
	})
}

// A stall that only commit times can show must not pass for ok while they load.
func TestCheckCutShortWhileCommitTimesLoad(t *testing.T) {
	s := newScene(t, "loading", 1)
	s.Write(s.name, 0, 10)
	s.Commit(s.name, s.name, 0, 4)
	flags := append([]string{"--kafka.server=" + s.kafka.ProxyAddr()}, impatient...)
	testbed.Eventually(t, func() error { return s.check(2, "", flags...) })

	fetches := make(chan struct{}, 100)
	s.kafka.Nodes[0].Proxy.SetFault(func(api kmsg.Key) testbed.Fault {
		if api != kmsg.Fetch {
			return testbed.Pass
		}
		select {
		case fetches <- struct{}{}:
		default:
		}
		return testbed.Stall
	})
	interrupted, err := testbed.Launch(exec.Command(testbed.Binary(t), append([]string{"check", "--timeout=10m"}, s.flags(flags...)...)...))
	s.must(err)
	defer interrupted.Kill()
	<-fetches
	interrupted.Signal(os.Interrupt)
	if code := interrupted.Wait(); code != 3 || strings.Contains(interrupted.Log(), " ok ") {
		t.Errorf("interrupted, check exited %d:\n%s", code, interrupted.Log())
	}

	// On a loaded machine the time may run out at an earlier step, and then the words differ.
	testbed.Eventually(t, func() error {
		s.must(s.check(3, "", append(flags, "--timeout=3s")...))
		return s.check(3, "a longer --timeout to read __consumer_offsets", append(flags, "--timeout=3s")...)
	})
}
