package checkpoint_test

import (
	"context"
	"fmt"
	"log"

	"github.com/IBM/sarama"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/lagwatch/lagwatch/checkpoint"
)

func ExampleConsumer() {
	client, closeBroker := brokerWithOrders("apples", "pears", "plums")
	defer closeBroker()
	ctx, stop := context.WithCancel(context.Background()) // in a service: signal.NotifyContext
	defer stop()

	position := checkpoint.NewGauge()
	prometheus.NewRegistry().MustRegister(position)

	err := checkpoint.Consumer{
		Client: client,
		Group:  "billing",
		Topics: []string{"orders"},
		Config: checkpoint.Config{MaxUncommitted: 200, Gauge: position},
		Handle: func(_ context.Context, record *sarama.ConsumerMessage) (metadata string, err error) {
			fmt.Printf("%d %s\n", record.Offset, record.Value)
			if record.Offset == 2 {
				stop()
			}
			return "", nil
		},
	}.Run(ctx)
	fmt.Println("saved:", err == nil)
	// Output:
	// 0 apples
	// 1 pears
	// 2 plums
	// saved: true
}

type printingStore struct{}

func (printingStore) Commit(_ context.Context, p checkpoint.Partition, c checkpoint.Checkpoint) error {
	fmt.Printf("%s resumes at %d, after %s\n", p.Group, c.Offset, c.Metadata)
	return nil
}

func ExampleTracker() {
	tracker, err := checkpoint.Open(printingStore{}, checkpoint.Partition{Group: "billing", Topic: "orders"}, 10, checkpoint.Config{})
	check(err)
	for _, offset := range []int64{10, 12, 13, 14} { // compaction took 11
		check(tracker.Begin(context.Background(), offset))
	}
	tracker.Finish(14, "figs")
	tracker.Finish(12, "pears")
	tracker.Finish(10, "apples")
	check(tracker.Close()) // 13 is unfinished
	// Output: billing resumes at 13, after pears
}

// brokerWithOrders stands in for a Kafka cluster.
func brokerWithOrders(values ...string) (client sarama.Client, closeBoth func()) {
	broker := kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "orders"))
	config := sarama.NewConfig()
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.Producer.Return.Successes = true
	client, err := sarama.NewClient(broker.ListenAddrs(), config)
	check(err)
	producer, err := sarama.NewSyncProducerFromClient(client)
	check(err)
	for _, value := range values {
		_, _, err := producer.SendMessage(&sarama.ProducerMessage{Topic: "orders", Value: sarama.StringEncoder(value)})
		check(err)
	}
	check(producer.Close())
	return client, func() {
		check(client.Close())
		broker.Close()
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
