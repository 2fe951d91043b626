package datahub

import (
	"encoding/base64"
	"encoding/json"
	"reflect"
	"testing"
)

// The hashes are those of datahub_guid in acryl-datahub.
func TestResourceURN(t *testing.T) {
	for pipeline, want := range map[string]string{
		"demo":                                "ddf681143846fa58a2d0edc5d57adc08",
		"demo-MetadataChangeLog_Versioned_v1": "3499d22cac5cecb6e7d048fe8a885642",
		"démo <a&b> \"q\" \\ 🚀\t\x7f\x01":     "a59ae20548d216ad45eb3df8e361739e",
	} {
		if got := resourceURN(GroupName(pipeline)); got != "urn:li:platformResource:"+want {
			t.Errorf("%q has %s, want %s", pipeline, got, want)
		}
	}
}

func FuzzToken(f *testing.F) {
	for _, seed := range []string{
		`{"PlatformEvent_v1-0":42}`, `{"a-b-1":0,"a-b-0":9223372036854775807}`, `{"a--1":1}`, `{"a-01":1,"a-1":2}`,
		`{"-0":1}`, `{"0":1}`, `{"a-0":1e3}`, `{"a-9999":null}`, `{"\xff-0":1}`, `null`, ``,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		parsed, err := parseToken(base64.StdEncoding.EncodeToString(raw))
		if err != nil {
			return
		}
		for partition, offset := range parsed.offsets {
			if partition < 0 || partition >= maxPartitions || offset < 0 || parsed.topic == "" {
				t.Fatalf("took %+v", parsed)
			}
		}
		if again, err := parseToken(parsed.String()); err != nil || !reflect.DeepEqual(again, parsed) {
			t.Fatalf("%+v came back as %+v, %v", parsed, again, err)
		}
	})
}

func FuzzBlob(f *testing.F) {
	for _, seed := range []string{
		`{"VERSION":1,"offset_id":"eyJQbGF0Zm9ybUV2ZW50X3YxLTAiOjQyfQ==","timestamp":1700000000}`,
		`{"offset_id":null,"timestamp":-1}`, `{"offset_id":"e30=","timestamp":1e308}`, `{"timestamp":"x"}`, `[]`, ``,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, blob string) {
		value, _ := json.Marshal(map[string]string{"blob": blob})
		c := parseCheckpoint("c", value)
		if (c.err == nil) != (len(c.token.offsets) > 0) {
			t.Fatalf("want offsets or an error, got %+v", c)
		}
		if !c.savedAt.IsZero() && (c.savedAt.Unix() < 1 || c.savedAt.Year() > 9999) {
			t.Fatalf("took the time %v", c.savedAt)
		}
	})
}

func FuzzEventTime(f *testing.F) {
	for _, event := range []string{`{"header":{"timestampMillis":5}}`, `{"created":null}`, `{"header":{"timestampMillis":-1}}`, `[`} {
		f.Add(event)
	}
	f.Fuzz(func(t *testing.T, event string) {
		if at, err := parseEventTime(event); (err == nil) == at.IsZero() {
			t.Errorf("got %v, %v", at, err)
		}
	})
}
