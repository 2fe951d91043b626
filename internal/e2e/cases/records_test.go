package cases

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/internal/source"
	"github.com/lagwatch/lagwatch/lag"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/procfs"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
	"github.com/lagwatch/lagwatch/internal/source/kafka"
)

var codecs = map[string]kgo.CompressionCodec{
	"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(), "lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
}

func keyed(key string) testbed.RecordOption { return func(r *kgo.Record) { r.Key = []byte(key) } }

func valued(value []byte) testbed.RecordOption { return func(r *kgo.Record) { r.Value = value } }

// writeBatch writes ten records as one batch, each a minute newer than the last.
func (s *scene) writeBatch(topic string, codec kgo.CompressionCodec, first time.Time) {
	client := s.producer(kgo.ProducerBatchCompression(codec), kgo.ManualFlushing(), kgo.DisableIdempotentWrite()).Kgo
	written := kgo.AbortingFirstErrPromise(client)
	for i := range 10 {
		client.Produce(s.t.Context(), &kgo.Record{Topic: topic, Value: make([]byte, 500), Timestamp: first.Add(time.Duration(i) * time.Minute)}, written.Promise())
	}
	s.must(client.Flush(s.t.Context()))
	s.must(written.Err())
}

func TestEveryCodecAndTimestampType(t *testing.T) {
	on(t, testbed.Versions, func(s *scene) {
		formats := []string{""}
		if s.kafka.Version == testbed.Kafka2 {
			formats = append(formats, "0.10.0", "0.9.0")
		}
		began, first := time.Now(), ago(time.Hour)
		var wants []testbed.Want
		for _, format := range formats {
			for name, codec := range codecs {
				for _, stamping := range []string{"CreateTime", "LogAppendTime"} {
					topic, configs := s.name+format+name+stamping, []string{"message.timestamp.type=" + stamping}
					if format != "" && name == "zstd" {
						continue
					} else if format != "" {
						configs = append(configs, "message.format.version="+format)
					}
					s.CreateTopic(topic, 1, configs...)
					s.writeBatch(topic, codec, first)
					s.Commit(s.name, topic, 0, 4)

					wants = append(wants, is(6, "replay_window_records", "topic", topic))
					switch {
					case format == "0.9.0": // it has no timestamps
						wants = append(wants, absent("lag_seconds", "topic", topic), is(1, "estimated_partitions", "topic", topic))
					case stamping == "LogAppendTime":
						wants = append(wants, func(m testbed.Metrics) error {
							return m.Check(testbed.Between(0.001, time.Since(began).Seconds(), prefix+"lag_seconds", "topic", topic))
						})
					default:
						wants = append(wants, ageOf(first.Add(4*time.Minute), "lag_seconds", "topic", topic))
					}
				}
			}
		}
		// No record has the header, and those of the old formats cannot.
		s.serve(s.override("event_time: {header: ce_time}")).Await(wants...)
	})
}

func TestBatchesOfEverySize(t *testing.T) {
	on(t, newest, func(s *scene) {
		sizes := []int{1, 9 << 10, 100 << 10, 100 << 10, 1 << 20, 3 << 20, 20 << 20}
		s.CreateTopic(s.name, int32(len(sizes)), "max.message.bytes=30000000")
		large := s.producer(kgo.ProducerBatchMaxBytes(30_000_000), kgo.ProducerBatchCompression(kgo.NoCompression()))
		stamp := ago(time.Hour)
		var wants []testbed.Want
		for p, size := range sizes {
			large.Write(s.name, int32(p), 1, testbed.At(stamp), valued(make([]byte, size)))
			s.Commit(s.name, s.name, int32(p), 0)
			wants = append(wants, ageOf(stamp, "lag_seconds", "partition", strconv.Itoa(p)))
		}
		s.serve("--collect.fetch-budget=1MiB").Await(wants...)
	})
}

func TestBatchPastTheLimitSpoilsOnlyItsPartition(t *testing.T) {
	on(t, newest, func(s *scene) {
		s.CreateTopic(s.name, 4)
		bomber := s.producer(kgo.ProducerBatchMaxBytes(80<<20), kgo.ProducerBatchCompression(kgo.ZstdCompression()))
		stamp, bomb := ago(time.Hour), valued(make([]byte, 65<<20))
		bomber.Write(s.name, 0, 1, bomb)
		for p := range int32(4) {
			s.Write(s.name, p, 20, testbed.At(stamp))
			s.Commit(s.name, s.name, p, 0)
		}
		// Only the record's headers, which follow its value, need it decompressed.
		s.serve().Await(is(0, "estimated_partitions"), testbed.Is(0, "lagwatch_errors_total", "stage", "fetch_records"))
		s.serve(s.override("show_headers: [traceparent]")).Await(is(1, "estimated_partitions"), is(81, "lag_sum"), absent("lag_seconds", "partition", "0"),
			ageOf(stamp, "lag_seconds", "partition", "1"), ageOf(stamp, "lag_seconds", "partition", "3"),
			testbed.Is(1, "lagwatch_errors_total", "stage", "fetch_records"))
	})
}

// A few hundred kilobytes on disk decompress to 3.6 GB.
func TestRecordsThatCompressWellCostLittleMemory(t *testing.T) {
	on(t, newest, func(s *scene) {
		const partitions, batches = 50, 80
		s.CreateTopic(s.name, partitions)
		stamp := ago(time.Hour)
		s.producer(kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.DisableIdempotentWrite()).Write(s.name, 0, 1, testbed.At(stamp), valued(make([]byte, 900_000)))
		s.copyFirstBatch(partitions, batches)
		s.commit(0)

		for _, flags := range [][]string{nil, {s.override("show_headers: [traceparent]")}} {
			l := s.serve(flags...)
			l.Await(is(0, "estimated_partitions"), is(partitions*batches, "lag_sum"), ageOf(stamp, "lag_seconds", "partition", "49"))
			process, err := procfs.NewProc(l.Pid())
			s.must(err)
			status, err := process.NewStatus()
			s.must(err)
			if s.t.Logf("peak RSS with %d flags: %d MiB", len(flags), status.VmHWM>>20); status.VmHWM > 256<<20 {
				s.t.Error("that is over 256 MiB")
			}
		}
	})
}

// copyFirstBatch fills each partition with copies of the topic's only batch, which spares compressing each.
func (s *scene) copyFirstBatch(partitions int32, copies int) {
	fetch := kmsg.NewPtrFetchRequest()
	fetch.Topics = []kmsg.FetchRequestTopic{{Topic: s.name, Partitions: []kmsg.FetchRequestTopicPartition{kmsg.NewFetchRequestTopicPartition()}}}
	fetch.Topics[0].Partitions[0].PartitionMaxBytes = 1 << 20
	broker := s.producer(kgo.MaxVersions(kversion.V3_0_0())).Kgo.SeedBrokers()[0] // a release that names topics
	fetched, err := fetch.RequestWith(s.t.Context(), broker)
	s.must(err)
	for i := range copies {
		topic := kmsg.ProduceRequestTopic{Topic: s.name}
		for p := range partitions {
			if i > 0 || p > 0 {
				topic.Partitions = append(topic.Partitions, kmsg.ProduceRequestTopicPartition{Partition: p, Records: fetched.Topics[0].Partitions[0].RecordBatches})
			}
		}
		_, err := (&kmsg.ProduceRequest{Acks: -1, TimeoutMillis: 60_000, Topics: []kmsg.ProduceRequestTopic{topic}}).RequestWith(s.t.Context(), broker)
		s.must(err)
	}
}

func TestRecordBeforeAndTransactionMarker(t *testing.T) {
	on(t, testbed.Versions, func(s *scene) {
		s.CreateTopic(s.name, 1)
		first, late := ago(time.Hour), ago(2*time.Hour)
		s.writeBatch(s.name, kgo.GzipCompression(), first) // offsets 0 to 9
		txn, noise := s.Begin().Write(s.name, 0, 1, testbed.At(late)), rand.NewChaCha8([32]byte{})
		for range 3 { // so that the marker is some fetches away
			value := make([]byte, 20_000)
			_, _ = noise.Read(value)
			s.Write(s.name, 0, 1, valued(value))
		}
		began := ago(0)
		txn.Commit()
		ended := time.Now()

		source := kafka.New(kafka.Options{Servers: []string{s.kafka.Addr()}, FetchBudget: 1 << 20}, kafka.Scope{Topics: source.Exactly(s.name)}, nil)
		defer source.Close()
		for _, want := range []lag.Record{
			{Offset: 10, Time: late, Previous: first.Add(9 * time.Minute), Transactional: true},
			{Offset: 4, Time: first.Add(4 * time.Minute), Previous: first.Add(3 * time.Minute)},
			{Offset: 0, Time: first},
		} {
			_, err := source.Read(s.t.Context())
			s.must(err)
			probes := []lag.Probe{{Topic: s.name, From: want.Offset, Until: 15, Arrival: true}}
			source.Peek(s.t.Context(), probes)
			got := probes[0].First
			if got != nil && want.Transactional && !got.Decided.Before(began) && !got.Decided.After(ended) {
				want.Decided = got.Decided
			}
			if diff := cmp.Diff(&want, got); diff != "" || want.Transactional == want.Decided.IsZero() {
				s.t.Errorf("got %+v\n%s", got, diff)
			}
		}
	})
}

func TestLongAbortedRun(t *testing.T) {
	on(t, newest, func(s *scene) {
		s.CreateTopic(s.name, 1)
		s.commit(0)
		noise, aborted := rand.NewChaCha8([32]byte{}), s.Begin()
		for range 30 {
			aborted.Write(s.name, 0, 10, func(r *kgo.Record) {
				r.Value = make([]byte, 2000)
				_, _ = noise.Read(r.Value)
			})
		}
		aborted.Abort()
		l := s.serve("--collect.fetch-budget=100KiB")
		l.Await(is(301, "lag"), is(0, "replay_window_records"), is(0, overdue))
		stamp := ago(time.Minute)
		s.Write(s.name, 0, 2, testbed.At(stamp))
		l.Await(is(2, "replay_window_records"), ageOf(stamp, "lag_seconds"))
	})
}

// Compaction leaves an idempotent producer's last batch behind, empty.
func TestCompactedAway(t *testing.T) {
	on(t, testbed.Versions, func(s *scene) {
		s.CreateTopic(s.name, 1, "cleanup.policy=compact", "segment.ms=100", "min.cleanable.dirty.ratio=0")
		s.producer().Write(s.name, 0, 50, keyed("k"), testbed.At(ago(3*time.Hour)))
		survivor := ago(2 * time.Hour)
		s.Write(s.name, 0, 1, keyed("k"), testbed.At(survivor))
		s.Write(s.name, 0, 1, keyed("rolls the segment"))
		s.commit(0)
		testbed.Eventually(s.t, func() error {
			p := s.inProcess().Collect(s.t.Context()).Groups[0].Topics[0].Partitions[0]
			if p.First == nil || p.First.Offset != 50 || !p.First.Time.Equal(survivor) || p.Window != 2 || p.Lag != 52 {
				return fmt.Errorf("got %+v, first %+v", p, p.First)
			}
			return nil
		})
	})
}

func TestEventTimeFromAHeader(t *testing.T) {
	on(t, newest, func(s *scene) {
		s.CreateTopic(s.name, 3)
		event, stamp := ago(5*time.Hour), ago(time.Minute)
		trace := testbed.Header("traceparent", "00-poison"+strings.Repeat("x", 500))
		s.Write(s.name, 0, 1, testbed.At(stamp), testbed.Header("ce_time", event.Format(time.RFC3339Nano)), trace, testbed.Header("token", "hush"))
		s.Write(s.name, 1, 1, testbed.At(stamp), testbed.Header("ce_time", "rubbish"))
		s.Write(s.name, 2, 1, testbed.At(stamp))
		s.commit(0)
		config := s.override("event_time: {header: ce_time, format: rfc3339}, show_headers: [traceparent]")
		m := s.serve(config).Await(ageOf(event, "lag_seconds", "partition", "0"), ageOf(stamp, "lag_seconds", "partition", "1"),
			ageOf(stamp, "lag_seconds", "partition", "2"), is(2, "event_time_fallback_partitions"))
		if strings.Contains(fmt.Sprint(m), "poison") {
			s.t.Error("a header became a label")
		}

		s.check(1, "00-poison", config)
		shown := testbed.Run(s.t, append([]string{"check", "--output=json"}, s.flags(config)...)...).Stdout
		if !strings.Contains(shown, `"00-poison`+strings.Repeat("x", 119)+`"`) || strings.Contains(shown, "hush") || strings.Contains(shown, "ce_time") {
			s.t.Errorf("want only the allow-listed header, cut to 128 bytes:\n%s", shown)
		}
	})
}
