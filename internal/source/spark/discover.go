package spark

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

const (
	maxDepth   = 8      // levels of folders below a root
	maxFolders = 10_000 // listed in one search of a root

	// parallelReads is how many requests one search or one poll has open.
	parallelReads = 16
)

// ownFolders are those that Spark makes in a checkpoint directory.
var ownFolders = []string{"offsets", "commits", "sources", "state"}

// discover returns the checkpoint directories in a store. With an error, there may be more.
func discover(ctx context.Context, s store) (checkpoints []string, firstErr error) {
	level, listed := []string{"."}, 0
	for depth := 0; depth <= maxDepth && len(level) > 0; depth++ {
		if listed += len(level); listed > maxFolders {
			return checkpoints, fmt.Errorf("it has more than %d folders; give a root closer to the checkpoints", maxFolders)
		}
		var next []string
		var mu sync.Mutex
		var lists errgroup.Group
		lists.SetLimit(parallelReads)
		for _, dir := range level {
			lists.Go(func() error {
				found, err := s.list(ctx, dir)
				if err != nil {
					return err
				}
				mu.Lock()
				defer mu.Unlock()
				checkpoint := isCheckpoint(found)
				if checkpoint {
					checkpoints = append(checkpoints, dir)
				}
				for _, name := range found.dirs {
					// lost+found is at the top of a mounted volume, and only root may read it.
					if name != "lost+found" && (!checkpoint || !slices.Contains(ownFolders, name)) && len(next) <= maxFolders {
						next = append(next, path.Join(dir, name))
					}
				}
				return nil
			})
		}
		firstErr = cmp.Or(firstErr, lists.Wait())
		level = next
	}
	return checkpoints, firstErr
}

// isCheckpoint wants two of Spark's own names, since one alone is a likely name for any folder.
func isCheckpoint(found listing) bool {
	signs := 0
	if slices.ContainsFunc(found.files, func(f file) bool { return f.name == "metadata" }) {
		signs++
	}
	for _, name := range ownFolders {
		if slices.Contains(found.dirs, name) {
			signs++
		}
	}
	return signs >= 2
}
