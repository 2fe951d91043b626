package mirrormaker

import (
	"bytes"
	"encoding/json"
	"math"
)

// maxEntryBytes is far above a key or value of MirrorMaker's. Other connectors may write larger ones.
const maxEntryBytes = 4 << 10

// offsetKey says whose position a record in Connect's offsets topic holds.
type offsetKey struct {
	connector string
	alias     string // MirrorMaker's name for the source cluster
	topic     string
	partition int32
}

// parseKey reads ["MirrorSourceConnector",{"cluster":"A","partition":0,"topic":"t"}].
// It reports false for the keys of every other kind of connector.
func parseKey(raw []byte) (key offsetKey, ok bool) {
	var parts []json.RawMessage
	if !decode(raw, &parts) || len(parts) != 2 || json.Unmarshal(parts[0], &key.connector) != nil {
		return key, false
	}
	var source struct {
		Cluster, Topic *string
		Partition      *int32
	}
	fields := json.NewDecoder(bytes.NewReader(parts[1]))
	fields.DisallowUnknownFields()
	if fields.Decode(&source) != nil || source.Cluster == nil || source.Topic == nil || source.Partition == nil || *source.Partition < 0 {
		return key, false
	}
	key.alias, key.topic, key.partition = *source.Cluster, *source.Topic, *source.Partition
	return key, true
}

// parseValue reads {"offset":41}, the last record that was copied, and returns the next one to copy.
func parseValue(raw []byte) (next int64, ok bool) {
	var value struct{ Offset *int64 }
	if !decode(raw, &value) || value.Offset == nil || *value.Offset < -1 || *value.Offset == math.MaxInt64 {
		return 0, false
	}
	return *value.Offset + 1, true
}

// decode also takes the envelope that workers before Kafka 3.0 could be set to add.
func decode(raw []byte, into any) bool {
	if len(raw) > maxEntryBytes {
		return false
	}
	var envelope struct{ Payload json.RawMessage }
	if json.Unmarshal(raw, &envelope) == nil && envelope.Payload != nil {
		raw = envelope.Payload
	}
	return json.Unmarshal(raw, into) == nil
}
