package spark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/lagwatch/lagwatch/lag"
)

// maxSources is how many sources of a query with no commit are looked at.
const maxSources = 100

// checkpoint reads one query's directory. Spark writes offsets/N, with the end
// offsets of batch N, then runs the batch, then writes commits/N.
type checkpoint struct {
	store store
	dir   string

	// Files never change once they are whole, so each is read once.
	parsed, parsedBefore map[file][]offsets
}

// batch is a file that is named by its batch's number.
type batch struct {
	id int64
	file
}

func (c *checkpoint) read(ctx context.Context) (progress, error) {
	c.parsed, c.parsedBefore = map[file][]offsets{}, c.parsed
	p, err := c.readOnce(ctx)
	if errors.Is(err, fs.ErrNotExist) { // Spark purged a file after it was listed
		return c.readOnce(ctx)
	}
	return p, err
}

func (c *checkpoint) readOnce(ctx context.Context) (p progress, err error) {
	// Commits are listed first, so that the offsets of each are in the second listing.
	commits, err := c.batches(ctx, "commits")
	if err != nil {
		return p, err
	}
	commits = slices.DeleteFunc(commits, func(b batch) bool { return b.size == 0 }) // still being written
	planned, err := c.batches(ctx, "offsets")
	if err != nil {
		return p, err
	}

	done := len(planned) - 2 // with no commit, Spark repeats the last batch from the end of the one before
	if p.committed = len(commits) > 0; p.committed {
		last := commits[len(commits)-1]
		if done = slices.IndexFunc(planned, func(b batch) bool { return b.id == last.id }); done < 0 {
			return p, fmt.Errorf("offsets/%d, which commits/%[1]d refers to: %w", last.id, fs.ErrNotExist)
		}
		p.since, p.period = last.modified, commitPeriod(commits)
	} else if len(planned) > 0 && planned[0].id == 0 {
		done = -1 // asynchronous progress tracking may plan several batches before its first commit
	}

	var sources []offsets
	if done >= 0 {
		sources, err = c.offsetsOf(ctx, planned[done])
		p.since = cmp.Or(p.since, planned[done].modified)
	} else {
		sources, p.since, err = c.initialOffsets(ctx)
	}
	if err != nil {
		return p, err
	}
	p.resume, p.started = merge(sources, lower), len(sources) > 0

	if done < len(planned)-1 && len(planned) > 0 {
		ends, err := c.offsetsOf(ctx, planned[len(planned)-1])
		p.inFlightUnknown = err != nil || len(ends) < len(sources)
		if !p.inFlightUnknown {
			p.inFlight, p.started = merge(ends, higher), true
		}
	}
	return p, nil
}

func commitPeriod(commits []batch) time.Duration {
	var gaps lag.Gaps
	for i := 1; i < len(commits); i++ {
		gaps.Add(commits[i-1].modified.UnixMilli(), commits[i].modified.UnixMilli())
	}
	return gaps.Period()
}

// batches lists the numbered files in one of the directory's folders, in order.
func (c *checkpoint) batches(ctx context.Context, folder string) ([]batch, error) {
	found, err := c.store.list(ctx, path.Join(c.dir, folder))
	var batches []batch
	for _, f := range found.files {
		if id, err := strconv.ParseUint(f.name, 10, 63); err == nil {
			batches = append(batches, batch{int64(id), f})
		}
	}
	slices.SortFunc(batches, func(a, b batch) int { return cmp.Compare(a.id, b.id) })
	return batches, err
}

func (c *checkpoint) offsetsOf(ctx context.Context, b batch) ([]offsets, error) {
	sources, known := c.parsedBefore[b.file]
	if !known {
		content, err := c.store.read(ctx, path.Join(c.dir, "offsets", b.name))
		if err == nil {
			sources, err = parseOffsetLog(content)
		}
		if err != nil {
			return nil, fmt.Errorf("offsets/%s: %w", b.name, err)
		}
	}
	c.parsed[b.file] = sources
	return sources, nil
}

// initialOffsets returns where each Kafka source starts, and when that was decided.
func (c *checkpoint) initialOffsets(ctx context.Context) (sources []offsets, decided time.Time, err error) {
	found, err := c.store.list(ctx, path.Join(c.dir, "sources"))
	if err != nil {
		return nil, decided, err
	}
	if len(found.dirs) > maxSources {
		return nil, decided, fmt.Errorf("the query has more than %d sources", maxSources)
	}
	for _, source := range found.dirs {
		files, err := c.batches(ctx, path.Join("sources", source))
		if err != nil {
			return nil, decided, err
		}
		if len(files) == 0 || files[0].id != 0 || files[0].size > maxFileBytes {
			continue
		}
		content, err := c.store.read(ctx, path.Join(c.dir, "sources", source, files[0].name))
		if err != nil {
			return nil, decided, fmt.Errorf("sources/%s/0: %w", source, err)
		}
		if start := parseInitialOffsets(content); start != nil {
			if sources = append(sources, start); files[0].modified.After(decided) {
				decided = files[0].modified
			}
		}
	}
	return sources, decided, nil
}
