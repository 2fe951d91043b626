package datahub

import (
	"crypto/md5"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/lagwatch/lagwatch/lag"
)

// GroupPrefix starts the name of every pipeline's group.
const GroupPrefix = "urn:li:dataHubAction:"

const (
	resourceType   = "eventConsumerState"
	platformEvents = "PlatformEvent_v1"
)

// logicalTopics are the names by which the client asks for events.
var logicalTopics = []string{platformEvents, "MetadataChangeLog_Versioned_v1", "MetadataChangeLog_Timeseries_v1"}

// errNoOffset wraps ErrUnsupported so that the group is skipped. It is the state of one
// pipeline, and must not raise the alert for groups that lagwatch fails to read.
var errNoOffset = lag.Unsupported(errors.New("its checkpoint holds no offset, so a restart would skip to the end"))

// GroupName is the group of the named pipeline. One that reads other topics
// than platform events has a group for each, named with "-TOPIC" after this.
func GroupName(pipeline string) string {
	return GroupPrefix + strings.TrimPrefix(strings.TrimSpace(pipeline), GroupPrefix)
}

// checkpoint is the place that one consumer has saved.
type checkpoint struct {
	consumer string
	token    token
	savedAt  time.Time // zero when unknown
	err      error     // why the token is not known
}

// resourceInfo is the platformResourceInfo aspect.
type resourceInfo struct {
	ResourceType string          `json:"resourceType"`
	PrimaryKey   string          `json:"primaryKey"`
	Value        json.RawMessage `json:"value"`
}

func parseCheckpoint(consumer string, value json.RawMessage) checkpoint {
	c := checkpoint{consumer: consumer}
	var serialized struct {
		Blob string `json:"blob"`
	}
	var state struct {
		OffsetID  string  `json:"offset_id"`
		Timestamp float64 `json:"timestamp"`
	}
	if len(value) > 0 {
		c.err = json.Unmarshal(value, &serialized)
	}
	if c.err == nil && serialized.Blob != "" {
		c.err = json.Unmarshal([]byte(serialized.Blob), &state)
	}
	switch {
	case c.err != nil:
		c.err = fmt.Errorf("its checkpoint cannot be decoded: %w", c.err)
	case state.OffsetID == "":
		c.err = errNoOffset
	default:
		if c.token, c.err = parseToken(state.OffsetID); c.err != nil {
			c.err = fmt.Errorf("its offset id is broken: %w", c.err)
		}
	}
	// A time in milliseconds would read as far in the future, so the checkpoint would never look old.
	if state.Timestamp >= 1 && state.Timestamp <= float64(time.Now().Add(24*time.Hour).Unix()) {
		c.savedAt = time.Unix(int64(state.Timestamp), 0)
	}
	return c
}

// split takes the consumer id apart. It ends in its logical topic, unless the
// pipeline reads platform events alone.
func (c checkpoint) split() (pipeline, logicalTopic string) {
	for _, topic := range logicalTopics {
		if pipeline, ok := strings.CutSuffix(c.consumer, "-"+topic); ok {
			return pipeline, topic
		}
	}
	return c.consumer, platformEvents
}

func (c checkpoint) pipeline() string {
	pipeline, _ := c.split()
	return pipeline
}

func (c checkpoint) logicalTopic() string {
	_, topic := c.split()
	return topic
}

// resourceURN is where the client keeps a consumer's checkpoint.
func resourceURN(consumer string) string {
	key := `{"consumer_id":` + pythonJSON(consumer) + `,"platform":"urn:li:dataPlatform:datahub","state_resource_name":"state"}`
	return fmt.Sprintf("urn:li:platformResource:%x", md5.Sum([]byte(key)))
}

// pythonJSON quotes as Python's json.dumps does, byte for byte, since the result is hashed.
func pythonJSON(s string) string {
	const short, letters = "\"\\\b\f\n\r\t", `"\bfnrt`
	quoted := []byte{'"'}
	for _, unit := range utf16.Encode([]rune(s)) {
		if i := strings.IndexRune(short, rune(unit)); i >= 0 {
			quoted = append(quoted, '\\', letters[i])
		} else if unit < ' ' || unit > '~' {
			quoted = fmt.Appendf(quoted, `\u%04x`, unit)
		} else {
			quoted = append(quoted, byte(unit))
		}
	}
	return string(append(quoted, '"'))
}
