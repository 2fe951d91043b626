package spark

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lagwatch/lagwatch/internal/source/background"
)

// searchPause times the length of a search is the least pause before the next,
// so that a large root is not listed all the time.
const searchPause = 10

var (
	errNotListed = errors.New("the first listing has not finished")
	errNotRead   = errors.New("the store has not answered in time")

	// A mount that is lost leaves an empty folder, so emptiness is no evidence of a deletion.
	errNoCheckpoints = errors.New("it holds no checkpoint directory; check the path and its mount")
	errEmptied       = errors.New("its files have gone")
)

// root finds and polls the queries in one store. Both happen in the background.
type root struct {
	location     string
	store        store
	failed       func(error)
	search, poll *background.Task

	mu        sync.Mutex
	queries   map[string]*query // by directory
	searchErr error             // why there may be more
	searchDue time.Time
}

// query is one checkpoint directory. The root's mutex guards all but files, which only its poll uses.
type query struct {
	root   *root
	files  checkpoint
	wanted bool // it passes the filter and belongs to the shard

	progress progress
	err      error
	readAt   time.Time
	started  bool // it has had offsets, now or earlier
}

func newRoot(location string, s store, failed func(error)) *root {
	r := &root{location: location, store: s, failed: failed, queries: map[string]*query{}, searchErr: errNotListed}
	r.search, r.poll = background.NewTask(r.findQueries), background.NewTask(r.readQueries)
	return r
}

func (r *root) close() {
	r.search.Close()
	r.poll.Close()
}

// searchIfDue looks for new and deleted queries about once a minute.
func (r *root) searchIfDue(ctx context.Context, exhaustive bool) {
	r.mu.Lock()
	due := !time.Now().Before(r.searchDue)
	r.mu.Unlock()
	if due {
		r.search.Refresh(ctx, exhaustive)
	}
}

func (r *root) findQueries(ctx context.Context) {
	began := time.Now()
	dirs, err := discover(ctx, r.store)
	if err == nil && len(dirs) == 0 {
		err = errNoCheckpoints
	}
	if err != nil {
		r.failed(fmt.Errorf("%s: %w", r.location, err))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	found := map[string]*query{}
	if err != nil {
		found = r.queries // a query that was not seen may still be there
	}
	for _, dir := range dirs {
		if found[dir] = r.queries[dir]; found[dir] == nil {
			found[dir] = &query{root: r, files: checkpoint{store: r.store, dir: dir}}
		}
	}
	r.queries, r.searchErr = found, err
	pause := searchPause * time.Since(began)
	if err == nil {
		pause = max(pause, r.poll.MaxAge())
	}
	r.searchDue = time.Now().Add(min(pause, searchPause*time.Minute))
}

func (r *root) readQueries(ctx context.Context) {
	r.mu.Lock()
	wanted := slices.DeleteFunc(slices.Collect(maps.Values(r.queries)), func(q *query) bool { return !q.wanted })
	r.mu.Unlock()

	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	for _, q := range wanted {
		reads.Go(func() error {
			began := time.Now()
			p, err := q.files.read(ctx)
			if err != nil && !errors.Is(err, errNoCommitLog) {
				r.failed(fmt.Errorf("%s: %w", r.locate(q.files.dir), err))
			}
			r.mu.Lock()
			defer r.mu.Unlock()
			if err == nil && !p.started && q.started {
				if err = errEmptied; !errors.Is(q.err, errEmptied) {
					r.searchDue = time.Time{} // the search tells a deleted query from a lost root
				}
			}
			q.progress, q.err, q.readAt, q.started = p, err, began, q.started || p.started
			return nil
		})
	}
	_ = reads.Wait() // each query keeps its own error
}

// searchError is why the root may hold queries that are not known.
func (r *root) searchError() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.searchErr != nil {
		return fmt.Errorf("searching %s: %w", r.location, r.searchErr)
	}
	return nil
}

// latest returns the last look at the query, unless that is too old to show.
func (q *query) latest() (progress, error) {
	r := q.root
	r.mu.Lock()
	defer r.mu.Unlock()
	err := q.err
	if err == nil && time.Since(q.readAt) > r.poll.MaxAge() {
		err = errNotRead
	}
	if err != nil {
		return progress{}, fmt.Errorf("%s: %w", r.locate(q.files.dir), err)
	}
	return q.progress, nil
}

// locate returns a directory's full path or URL.
func (r *root) locate(dir string) string {
	if dir == "." {
		return r.location
	}
	return r.location + "/" + dir
}

// shortName is a directory's path below the root, or the root's last part if the root is the directory.
func (r *root) shortName(dir string) string {
	if dir == "." {
		return path.Base(filepath.ToSlash(r.location))
	}
	return dir
}
