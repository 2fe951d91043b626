package doctor

import (
	"context"
	"math"
	"slices"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lagwatch/lagwatch/internal/source/kafka/conn"
)

// broker answers the probes. Each sends the request that needs an ACL, and returns the
// names that were denied. Kafka checks ACLs before it looks for the resource or its leader,
// so any broker will do, and the name Any is allowed only by an ACL for all names.
type broker struct {
	pool    *conn.Pool
	address string
}

func ask[R kmsg.Response](ctx context.Context, b broker, request kmsg.Request, maxVersion int16) (R, error) {
	return conn.Request[R](ctx, b.pool, conn.Route{Address: b.address}, request, maxVersion)
}

func isDenial(code int16) bool {
	return slices.Contains([]sarama.KError{sarama.ErrGroupAuthorizationFailed, sarama.ErrTopicAuthorizationFailed, sarama.ErrClusterAuthorizationFailed}, sarama.KError(code))
}

// describeGroups avoids FindCoordinator, which makes a new cluster create its offsets topic.
func (b broker) describeGroups(ctx context.Context, groups []string) (denied []string, err error) {
	reply, err := ask[*kmsg.DescribeGroupsResponse](ctx, b, &kmsg.DescribeGroupsRequest{Groups: groups}, 5)
	if err != nil {
		return nil, err
	}
	for _, g := range reply.Groups {
		if isDenial(g.ErrorCode) {
			denied = append(denied, g.Group)
		}
	}
	return denied, nil
}

func (b broker) describeTopics(ctx context.Context, topics []string) (denied []string, err error) {
	request := &kmsg.MetadataRequest{AllowAutoTopicCreation: false}
	for _, topic := range topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	reply, err := ask[*kmsg.MetadataResponse](ctx, b, request, 9)
	if err != nil {
		return nil, err
	}
	for _, t := range reply.Topics {
		if isDenial(t.ErrorCode) && t.Topic != nil {
			denied = append(denied, *t.Topic)
		}
	}
	return denied, nil
}

// readTopics asks for an offset that no log has.
func (b broker) readTopics(ctx context.Context, topics []string) (denied []string, err error) {
	request, partition := kmsg.NewPtrFetchRequest(), kmsg.NewFetchRequestTopicPartition()
	partition.FetchOffset = math.MaxInt64
	for _, topic := range topics {
		request.Topics = append(request.Topics, kmsg.FetchRequestTopic{Topic: topic, Partitions: []kmsg.FetchRequestTopicPartition{partition}})
	}
	reply, err := ask[*kmsg.FetchResponse](ctx, b, request, 11)
	if err != nil {
		return nil, err
	}
	if len(reply.Topics) == 0 { // how a broker answers under a quota
		return nil, conn.ErrThrottled
	}
	for _, t := range reply.Topics {
		if len(t.Partitions) > 0 && isDenial(t.Partitions[0].ErrorCode) {
			denied = append(denied, t.Topic)
		}
	}
	return denied, nil
}

func (b broker) describeConfigs(kind kmsg.ConfigResourceType) probe {
	return func(ctx context.Context, names []string) (denied []string, err error) {
		request := &kmsg.DescribeConfigsRequest{}
		for _, name := range names {
			request.Resources = append(request.Resources, kmsg.DescribeConfigsRequestResource{ResourceType: kind, ResourceName: name, ConfigNames: []string{"retention.ms"}})
		}
		reply, err := ask[*kmsg.DescribeConfigsResponse](ctx, b, request, 4)
		if err != nil {
			return nil, err
		}
		for _, r := range reply.Resources {
			if isDenial(r.ErrorCode) {
				denied = append(denied, r.ResourceName)
			}
		}
		return denied, nil
	}
}
