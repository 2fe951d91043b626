package datahub

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// maxPartitions keeps a broken token from making lagwatch allocate a huge list of partitions.
const maxPartitions = 10_000

// token is DataHub's "offset id": the next offset of each partition of one topic.
type token struct {
	topic   string // the physical name
	offsets map[int]int64
}

// parseToken reads base64 of JSON such as {"PlatformEvent_v1-0":42}.
func parseToken(text string) (token, error) {
	raw, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return token{}, fmt.Errorf("it is not base64: %w", err)
	}
	var entries map[string]*int64
	if err := json.Unmarshal(raw, &entries); err != nil {
		return token{}, fmt.Errorf("it is not a map of offsets: %w", err)
	}
	t := token{offsets: map[int]int64{}}
	for key, offset := range entries {
		hyphen := strings.LastIndex(key, "-")
		topic, number := key[:max(hyphen, 0)], key[hyphen+1:]
		partition, err := strconv.Atoi(number)
		switch {
		case err != nil || topic == "" || strconv.Itoa(partition) != number:
			return token{}, fmt.Errorf("its key %.80q is not TOPIC-PARTITION", key)
		case partition >= maxPartitions:
			return token{}, fmt.Errorf("its partition %d is past the limit of %d", partition, maxPartitions-1)
		case t.topic != "" && t.topic != topic:
			return token{}, errors.New("it names more than one topic")
		}
		t.topic = topic
		if offset != nil && *offset >= 0 {
			t.offsets[partition] = *offset
		}
	}
	if len(t.offsets) == 0 {
		return token{}, errors.New("it holds no offset")
	}
	return t, nil
}

func (t token) String() string {
	entries := map[string]int64{}
	for partition, offset := range t.offsets {
		entries[fmt.Sprintf("%s-%d", t.topic, partition)] = offset
	}
	raw, _ := json.Marshal(entries) // a map of integers cannot fail
	return base64.StdEncoding.EncodeToString(raw)
}
