package spark

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// maxFileBytes is enough for the offsets of about 200,000 partitions.
const maxFileBytes = 4 << 20

var (
	errIncomplete  = errors.New("the file is incomplete")
	errNoCommitLog = errors.New("a Spark older than 2.2 wrote it, which does not record when a batch is done")
)

type topicPartition struct {
	topic     string
	partition int32
}

// offsets has the next offset to read in each partition of one Kafka source.
type offsets map[topicPartition]int64

// batchMetadata is the second line of a file in offsets/.
type batchMetadata struct {
	absent    bool      // as in continuous processing
	began     time.Time // by the driver's clock; zero when unknown
	lacksConf bool      // Spark has written its settings here since 2.2, which also added commits/
}

func parseBatchMetadata(content []byte) batchMetadata {
	_, rest, _ := bytes.Cut(content, []byte("\n"))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	var fields struct {
		BatchTimestampMs int64
		Conf             json.RawMessage
	}
	if err := json.Unmarshal(line, &fields); err != nil || fields.BatchTimestampMs == 0 {
		return batchMetadata{absent: err != nil}
	}
	return batchMetadata{began: time.UnixMilli(fields.BatchTimestampMs), lacksConf: fields.Conf == nil}
}

// parseOffsetLog reads a file in offsets/: a version, a line of metadata, and a
// line for each source. The result is nil for a source that is not Kafka or has no offset yet.
func parseOffsetLog(content []byte) ([]offsets, error) {
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	version := strings.TrimSpace(lines[0])
	if len(lines) < 3 {
		return nil, errIncomplete
	}
	if version != "v1" && version != "v2" {
		return nil, fmt.Errorf("the file has the format %.10q, and lagwatch knows v1 and v2", version)
	}
	var sources []offsets
	for _, line := range lines[2:] {
		if version == "v2" {
			var named bool
			if _, line, named = strings.Cut(line, ":"); !named {
				return nil, errIncomplete
			}
		}
		// Other sources may write anything, but a line that opens a JSON object must close it.
		if line = strings.TrimSpace(line); line == "" || (line[0] == '{' && !json.Valid([]byte(line))) {
			return nil, errIncomplete
		}
		sources = append(sources, parseKafkaOffsets([]byte(line)))
	}
	return sources, nil
}

// parseInitialOffsets reads sources/N/0, where a Kafka source notes where it
// starts. It returns nil for the files of other sources.
func parseInitialOffsets(content []byte) (offsets, error) {
	if len(content) > 0 && parseKafkaOffsets(content[1:]) != nil {
		return nil, errNoCommitLog // Spark 2.1.0 writes a length byte, and no version
	}
	content = bytes.TrimPrefix(content, []byte{0})
	return parseKafkaOffsets(bytes.TrimPrefix(content, []byte("v1"))), nil
}

// parseKafkaOffsets goes by shape, {"topic":{"0":23}}, since the file does not
// name the kind of source. It returns nil for any other shape.
func parseKafkaOffsets(line []byte) offsets {
	var topics map[string]map[string]*int64
	if json.Unmarshal(line, &topics) != nil || topics == nil {
		return nil
	}
	found := offsets{}
	for topic, partitions := range topics {
		for key, offset := range partitions {
			partition, err := strconv.ParseUint(key, 10, 31)
			if err != nil || offset == nil || *offset < 0 {
				return nil
			}
			found[topicPartition{topic, int32(partition)}] = *offset
		}
	}
	return found
}

// merge joins a query's sources. Where two read the same partition, pick chooses.
// It returns nil if none of them is Kafka.
func merge(sources []offsets, pick func(a, b int64) int64) offsets {
	var all offsets
	for _, source := range sources {
		if source != nil && all == nil {
			all = offsets{}
		}
		for at, offset := range source {
			if other, both := all[at]; both {
				offset = pick(offset, other)
			}
			all[at] = offset
		}
	}
	return all
}

func lower(a, b int64) int64  { return min(a, b) }
func higher(a, b int64) int64 { return max(a, b) }
