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

// In real-time mode Spark writes a batch's offsets when it ends, and nothing but their time
// shows that. Its batches last 5 s or more, and S3 rounds times down to the second. A file that
// is later than longestRealTimeBatch was copied.
const (
	shortestRealTimeBatch = 3 * time.Second
	longestRealTimeBatch  = 24 * time.Hour
)

// checkpoint reads one query's directory. Spark writes offsets/N, with the end
// offsets of batch N, then runs the batch, then writes commits/N.
type checkpoint struct {
	store store
	dir   string

	// Files never change once they are whole, so each is read once.
	parsed, parsedBefore map[file]offsetLog
}

// offsetLog is a file in offsets/.
type offsetLog struct {
	batchMetadata
	sources []offsets
	written time.Time
}

// writtenAhead reports whether the file was written before its batch ran. Only then does
// the lack of a newer file mean that nothing is in flight.
func (l offsetLog) writtenAhead() bool {
	late := l.written.Sub(l.began)
	return !l.absent && (late < shortestRealTimeBatch || late > longestRealTimeBatch)
}

// batch is a file that is named by its batch's number.
type batch struct {
	id int64
	file
}

func (c *checkpoint) read(ctx context.Context) (progress, error) {
	c.parsed, c.parsedBefore = map[file]offsetLog{}, c.parsed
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

	var resume offsetLog
	if done >= 0 {
		resume, err = c.offsetsOf(ctx, planned[done])
		p.since = cmp.Or(p.since, planned[done].modified)
	} else {
		resume.sources, p.since, err = c.initialOffsets(ctx)
	}
	if err != nil {
		return p, err
	}
	p.resume, p.started = merge(resume.sources, lower), len(resume.sources) > 0

	if len(planned) == 0 || done == len(planned)-1 {
		p.inFlightUnknown = len(planned) == 0 || !resume.writtenAhead()
		return p, nil
	}
	newest, err := c.offsetsOf(ctx, planned[len(planned)-1])
	if !p.committed && len(planned) > 1 && newest.lacksConf {
		return p, errNoCommitLog
	}
	if p.inFlightUnknown = err != nil || len(newest.sources) < len(resume.sources); !p.inFlightUnknown {
		p.inFlight, p.started = merge(newest.sources, higher), true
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

func (c *checkpoint) offsetsOf(ctx context.Context, b batch) (offsetLog, error) {
	log, known := c.parsedBefore[b.file]
	if !known {
		content, err := c.store.read(ctx, path.Join(c.dir, "offsets", b.name))
		if err == nil {
			log.sources, err = parseOffsetLog(content)
		}
		if err != nil {
			return offsetLog{}, fmt.Errorf("offsets/%s: %w", b.name, err)
		}
		log.batchMetadata, log.written = parseBatchMetadata(content), b.modified
	}
	c.parsed[b.file] = log
	return log, nil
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
		start, err := parseInitialOffsets(content)
		if err != nil {
			return nil, decided, err
		}
		if start != nil {
			if sources = append(sources, start); files[0].modified.After(decided) {
				decided = files[0].modified
			}
		}
	}
	return sources, decided, nil
}
