package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/lagwatch/lagwatch/collector"
	"github.com/lagwatch/lagwatch/lag"
)

const (
	// groupsPerRequest keeps a reply far below sarama's limit of 100 MiB.
	groupsPerRequest = 2500

	// singleFetchLanes is how many connections share the work on brokers
	// before 3.0, which take one group for each request.
	singleFetchLanes = 8

	batchedOffsetFetch = 8 // the version that takes many groups
)

type commitBlocks = map[string]map[int32]*sarama.OffsetFetchResponseBlock

// readCommits sets Commits or Err on each group that it gets an answer about.
func (s *Source) readCommits(ctx context.Context, c *cluster, b *broker, all []*inquiry) error {
	groups := slices.DeleteFunc(slices.Clone(all), func(q *inquiry) bool { return q.Err != nil })
	err := s.fetchCommits(ctx, c, b, groups)
	for _, q := range groups {
		if q.Err == nil && q.Commits == nil {
			if q.Err = err; err == nil {
				q.Err = errors.New("the broker left it out of its answer")
			}
		}
	}
	if i := slices.IndexFunc(groups, func(q *inquiry) bool { return q.Err != nil && q.listed }); err == nil && i >= 0 {
		s.failed(stageOffsetFetch, fmt.Errorf("group %q: %w", groups[i].Name, groups[i].Err))
	}
	return err
}

func (s *Source) fetchCommits(ctx context.Context, c *cluster, b *broker, groups []*inquiry) error {
	version, err := s.pool.version(ctx, b.route(), kmsg.OffsetFetch, batchedOffsetFetch)
	if err != nil {
		return err
	}
	if version == batchedOffsetFetch {
		for batch := range slices.Chunk(groups, groupsPerRequest) {
			if err := s.offsetFetch(ctx, c, b.route(), batch); err != nil {
				return err
			}
		}
		return nil
	}

	var lanes errgroup.Group
	for lane := range min(singleFetchLanes, len(groups)) {
		lanes.Go(func() error {
			for i := lane; i < len(groups); i += singleFetchLanes {
				if err := s.offsetFetch(ctx, c, route{b.address, lane}, groups[i:i+1]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return lanes.Wait()
}

// offsetFetch leaves RequireStable off, so a pending transactional commit
// gives the last decided offset and no error.
func (s *Source) offsetFetch(ctx context.Context, c *cluster, to route, groups []*inquiry) error {
	byName := make(map[string]*inquiry, len(groups))
	asked := make([]sarama.OffsetFetchRequestGroup, len(groups))
	for i, q := range groups {
		byName[q.Name], asked[i].GroupId = q, q.Name
	}
	reply, err := call(ctx, s.pool, to, kmsg.OffsetFetch, func(open *session) (*sarama.OffsetFetchResponse, error) {
		return open.broker.FetchOffset(&sarama.OffsetFetchRequest{Version: batchedOffsetFetch, Groups: asked})
	})
	if err != nil {
		return err
	}
	if reply.Version < batchedOffsetFetch {
		groups[0].takeCommits(reply.Blocks, reply.Err, c, s.options.Topics)
	}
	for _, g := range reply.Groups {
		if q := byName[g.GroupId]; q != nil {
			q.takeCommits(g.Blocks, g.Err, c, s.options.Topics)
		}
	}
	return nil
}

func (q *inquiry) takeCommits(blocks commitBlocks, code sarama.KError, c *cluster, filter Filter) {
	if q.Err = asError(code); q.Err != nil {
		return
	}
	q.Commits = make(map[string][]collector.Commit, len(blocks))
	for topic, partitions := range blocks {
		var commits []collector.Commit
		for id, block := range partitions {
			if block.Err == sarama.ErrNoError && block.Offset < 0 {
				continue
			}
			q.hasCommits = true
			if commits == nil {
				commits = q.commitsOn(topic, c, filter)
			}
			if id < 0 || int(id) >= len(commits) {
				continue
			}
			if commits[id].Offset = block.Offset; block.Err != sarama.ErrNoError {
				commits[id].Offset = collector.Unknown
			}
		}
	}
}

// commitsOn starts reporting the group on a topic, unless that is deleted,
// hidden or filtered out.
func (q *inquiry) commitsOn(name string, c *cluster, filter Filter) []collector.Commit {
	t := c.topics[name]
	if t == nil || q.Commits[name] != nil || (name == offsetsTopic && !filter.Allows(name)) {
		return q.Commits[name]
	}
	q.Commits[name] = slices.Repeat([]collector.Commit{{Offset: lag.NoCommit}}, len(t.Partitions))
	return q.Commits[name]
}
