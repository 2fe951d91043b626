package datahub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const (
	readPrivilege = "permission to view platformResource entities"
	pageSize      = "100"
	maxPages      = 1000
	scrollBody    = `{"entities":["platformResource"],"aspects":["platformResourceInfo"],` +
		`"filter":{"and":[{"criteria":[{"field":"resourceType","values":["` + resourceType + `"]}]}]}}`
)

// discover returns the checkpoints by consumer id, and why some may be missing.
func (s *Source) discover(ctx context.Context) ([]checkpoint, error) {
	found := map[string]checkpoint{}
	err := s.list(ctx, found)
	if err != nil {
		s.failures.Count(stageList, err)
		err = fmt.Errorf("list DataHub's checkpoints: %w", err)
	}
	for _, pipeline := range s.options.Pipelines {
		s.lookUp(ctx, GroupName(pipeline), found)
	}
	for _, c := range found {
		if c.err != nil {
			s.failures.Count(stageCheckpoint, c.err)
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b checkpoint) int { return strings.Compare(a.consumer, b.consumer) }), err
}

func (s *Source) list(ctx context.Context, found map[string]checkpoint) error {
	query := url.Values{"count": {pageSize}}
	for range maxPages {
		var page struct {
			ScrollID   string            `json:"scrollId"`
			TotalCount *int              `json:"totalCount"`
			Entities   []json.RawMessage `json:"entities"`
		}
		if err := s.client.do(ctx, call{"openapi/v3/entity/scroll", query, scrollBody, readPrivilege}, &page); err != nil {
			return err
		}
		if page.Entities == nil && page.TotalCount == nil {
			return errors.New("the reply is not a list of entities")
		}
		for _, entity := range page.Entities {
			if c, ok := parseEntity(entity); ok {
				found[c.consumer] = c
			}
		}
		switch page.ScrollID {
		case "":
			return nil
		case query.Get("scrollId"):
			return errors.New("the server repeats one page")
		}
		query.Set("scrollId", page.ScrollID)
	}
	return fmt.Errorf("there are more than %d pages", maxPages)
}

// parseEntity checks the type itself, because older servers ignore the filter.
func parseEntity(raw json.RawMessage) (checkpoint, bool) {
	var entity struct {
		URN  string `json:"urn"`
		Info struct {
			Value resourceInfo `json:"value"`
		} `json:"platformResourceInfo"`
	}
	// A field of the wrong type stays empty, and the others are still decoded.
	_ = json.Unmarshal(raw, &entity)
	info := entity.Info.Value
	consumer := cmp.Or(info.PrimaryKey, entity.URN)
	if info.ResourceType != resourceType || consumer == "" {
		return checkpoint{}, false
	}
	if info.PrimaryKey == "" {
		return checkpoint{consumer: consumer, err: errors.New("its checkpoint names no consumer")}, true
	}
	return parseCheckpoint(consumer, info.Value), true
}

// lookUp asks by key for an expected pipeline that the listing lacks. The listing
// comes from a search index, which may not have a recent write yet.
func (s *Source) lookUp(ctx context.Context, pipeline string, found map[string]checkpoint) {
	consumers := []string{pipeline}
	for _, topic := range logicalTopics {
		consumers = append(consumers, pipeline+"-"+topic)
	}
	listed := func(consumer string) bool { return found[consumer].consumer != "" }
	if !slices.ContainsFunc(consumers, listed) {
		for _, consumer := range consumers {
			c, err := s.readOne(ctx, consumer)
			if hasStatus(err, http.StatusNotFound) {
				continue
			}
			if err != nil {
				found[pipeline] = checkpoint{consumer: pipeline, err: fmt.Errorf("look up its checkpoint: %w", err)}
				break
			}
			found[consumer] = c
		}
	}
	// DataHub's client treats a checkpoint with no offset as no checkpoint.
	for _, consumer := range consumers {
		if errors.Is(found[consumer].err, errNoOffset) {
			delete(found, consumer)
		}
	}
}

func (s *Source) readOne(ctx context.Context, consumer string) (checkpoint, error) {
	var reply struct {
		Aspect struct {
			Info *resourceInfo `json:"com.linkedin.platformresource.PlatformResourceInfo"`
		} `json:"aspect"`
	}
	query := url.Values{"aspect": {"platformResourceInfo"}, "version": {"0"}}
	if err := s.client.do(ctx, call{"aspects/" + url.QueryEscape(resourceURN(consumer)), query, "", readPrivilege}, &reply); err != nil {
		return checkpoint{}, err
	}
	if reply.Aspect.Info == nil {
		return checkpoint{}, errors.New("the reply holds no resource")
	}
	return parseCheckpoint(consumer, reply.Aspect.Info.Value), nil
}
