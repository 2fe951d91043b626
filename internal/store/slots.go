package store

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/lagwatch/lagwatch/lag"
)

// Exporters that are given the same path share a family of files: PATH, PATH.2, PATH.3 and so on.
// Beside each is a hidden file, which the running exporter locks, and which says whose the state is.

const (
	maxSlots = 256

	abandonedAfter = 30 * 24 * time.Hour // then any exporter may take the file over
	ownFileLead    = 5 * time.Minute     // a sibling's file is preferred only if it is this much newer
)

// Owner says what an exporter watches. Replicas have equal owners.
type Owner struct {
	Clusters []string  `json:"clusters"`
	Shard    lag.Shard `json:"shard"`
	Filters  string    `json:"filters"`
}

func (o Owner) sameGroups(other Owner) bool {
	return o.Shard == other.Shard && o.Filters == other.Filters
}

// sharedClusters is 0 for another shard of the same count, which has none of the same groups.
func (o Owner) sharedClusters(other Owner) (n int) {
	if o.Shard.Count == other.Shard.Count && o.Shard != other.Shard {
		return 0
	}
	for _, name := range o.Clusters {
		if slices.Contains(other.Clusters, name) {
			n++
		}
	}
	return n
}

// slot is one file of a family.
type slot struct {
	path    string
	owner   *Owner    // nil if none is recorded
	written time.Time // zero if there is no such file
}

func lockPath(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".lock")
}

// family returns every slot, used or not. A first file with no recorded owner, such as a restored backup, is ours.
func family(first string, us Owner) []slot {
	slots := make([]slot, maxSlots)
	for i := range slots {
		s := &slots[i]
		if s.path = fmt.Sprintf("%s.%d", first, i+1); i == 0 {
			s.path, s.owner = first, &us
		}
		if info, err := os.Stat(s.path); err == nil {
			s.written = info.ModTime()
		}
		var recorded Owner
		if content, err := os.ReadFile(lockPath(s.path)); err == nil && json.Unmarshal(content, &recorded) == nil {
			s.owner = &recorded
		}
	}
	return slots
}

// How well a slot suits an exporter, from best to worst.
const (
	ours     = iota
	onceOurs // its list of clusters has changed since
	vacant
	othersOwn
)

func (s slot) fit(us Owner) int {
	switch {
	case s.written.IsZero():
		return vacant
	case s.owner == nil:
		return othersOwn
	case s.owner.sameGroups(us) && slices.Equal(s.owner.Clusters, us.Clusters):
		return ours
	case s.owner.sameGroups(us) && s.owner.sharedClusters(us) > 0:
		return onceOurs
	case time.Since(s.written) > abandonedAfter:
		return vacant
	default:
		return othersOwn
	}
}

// claim is the right to write one file. The kernel ends it with the process.
type claim struct {
	path string
	lock *os.File
}

// claimSlot locks the best slot that no running exporter holds.
func claimSlot(first string, us Owner) (*claim, error) {
	slots := slices.DeleteFunc(family(first, us), func(s slot) bool { return s.fit(us) == othersOwn })
	slices.SortStableFunc(slots, func(a, b slot) int { return a.fit(us) - b.fit(us) })
	for _, s := range slots {
		lock, err := os.OpenFile(lockPath(s.path), os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return nil, err
		}
		if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil { //nolint:gosec // a descriptor is an int
			return &claim{s.path, lock}, nil
		}
		if _ = lock.Close(); !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, fmt.Errorf("locking %s: %w", lock.Name(), err)
		}
	}
	return nil, fmt.Errorf("the limit of %d state files at one path is reached", maxSlots)
}

// record says whose state the file holds. It writes in place, since a rename would drop the lock.
func (c *claim) record(us Owner) error {
	content, err := json.Marshal(us)
	if err == nil {
		_, err = c.lock.WriteAt(content, 0)
	}
	return cmp.Or(err, c.lock.Truncate(int64(len(content))))
}

// sourcesOfState returns the files that may hold state for us, the best first: those
// of exporters that watch the same groups, and among them the newest.
func sourcesOfState(first, own string, us Owner) []slot {
	slots := slices.DeleteFunc(family(first, us), func(s slot) bool {
		return s.written.IsZero() || s.fit(us) != ours && (s.owner == nil || s.owner.sharedClusters(us) == 0)
	})
	rank := func(s slot) (otherGroups int, written time.Time) {
		if !s.owner.sameGroups(us) {
			otherGroups = 1
		}
		if s.path == own {
			return otherGroups, s.written.Add(ownFileLead)
		}
		return otherGroups, s.written
	}
	slices.SortStableFunc(slots, func(a, b slot) int {
		aOther, aWritten := rank(a)
		bOther, bWritten := rank(b)
		return cmp.Or(aOther-bOther, bWritten.Compare(aWritten))
	})
	return slots
}
