package kafka

import (
	"reflect"
	"testing"
	"time"

	"github.com/IBM/sarama"
)

func TestSaramaStillKeepsTheEndOfEmptyBatches(t *testing.T) {
	field, ok := reflect.TypeFor[sarama.FetchResponseBlock]().FieldByName("recordsNextOffset")
	if !ok || field.Type != reflect.TypeFor[*int64]() {
		t.Fatal("pastEmptyBatches needs another way")
	}
}

func TestDeleteHorizonIsNotTheRecordsTime(t *testing.T) {
	written := time.UnixMilli(1700000000000)
	block := &sarama.FetchResponseBlock{RecordsSet: []*sarama.Records{{RecordBatch: &sarama.RecordBatch{
		LastOffsetDelta: 999, FirstTimestamp: written.Add(24 * time.Hour),
		Records: []*sarama.Record{{OffsetDelta: 990, TimestampDelta: -24 * time.Hour}},
	}}}}
	var got []record
	for r := range deliverable(block) {
		got = append(got, *r)
	}
	if len(got) != 1 || got[0].offset != 990 || !got[0].time.Equal(written) || nextOffset(block) != 1000 {
		t.Errorf("got %+v, and next offset %d", got, nextOffset(block))
	}
}
