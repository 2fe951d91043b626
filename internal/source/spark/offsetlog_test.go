package spark

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseOffsetLog(t *testing.T) {
	orders := offsets{{"orders", 0}: 23, {"orders", 11}: 5}
	const line = `{"orders":{"11":5,"0":23}}`
	for name, c := range map[string]struct {
		content string
		want    []offsets // nil for an error
	}{
		"v1":               {"v1\n{\"batchTimestampMs\":1}\n" + line, []offsets{orders}},
		"no metadata":      {"v1\n\n" + line, []offsets{orders}},
		"CRLF":             {"v1\r\n{}\r\n" + line + "\r\n", []offsets{orders}},
		"v2":               {"v2\n{}\nfirst:" + line + "\n1:-", []offsets{orders, nil}},
		"other sources":    {"v1\n{}\n{\"logOffset\":3}\n17\n-\n" + line + "\n{\"shard\":{\"type\":\"AFTER\"}}", []offsets{nil, nil, nil, orders, nil}},
		"no topic matches": {"v1\n{}\n{}", []offsets{{}}},
		"not offsets":      {"v1\n{}\n{\"t\":{\"0\":-2}}\n{\"t\":{\"0\":null}}\n{\"t\":{\"4294967296\":1}}", []offsets{nil, nil, nil}},
		"empty":            {"", nil},
		"no source yet":    {"v1\n{}\n", nil},
		"a later format":   {"v3\n{}\n" + line, nil},
	} {
		got, err := parseOffsetLog([]byte(c.content))
		if diff := cmp.Diff(c.want, got, cmp.AllowUnexported(topicPartition{})); diff != "" || (err != nil) != (c.want == nil) {
			t.Errorf("%s: error %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestCutFileNeverGivesOtherOffsets(t *testing.T) {
	for _, whole := range []string{"v1\n{}\n{\"orders\":{\"0\":1234,\"1\":567}}", "v2\n{}\n0:{\"orders\":{\"0\":1234}}"} {
		for length := range len(whole) {
			if sources, err := parseOffsetLog([]byte(whole[:length])); err == nil {
				t.Errorf("%q gave %v", whole[:length], sources)
			}
		}
	}
}

func FuzzOffsetLog(f *testing.F) {
	recorded, _ := filepath.Glob("../../e2e/frameworks/testdata/spark/checkpoints/*/offsets/*")
	for _, path := range recorded {
		content, _ := os.ReadFile(path)
		f.Add(content)
	}
	f.Add([]byte("v2\n{}\na:{\"t\":{\"0\":1}}\nb:{\"t\":{\"0\":2}}"))
	f.Add([]byte("\x00v1\n{\"t\":{\"0\":1}}"))
	f.Fuzz(func(t *testing.T, content []byte) {
		sources, _ := parseOffsetLog(content)
		start, _ := parseInitialOffsets(content)
		sources = append(sources, start)
		parseBatchMetadata(content)
		ends := merge(sources, higher)
		for at, offset := range merge(sources, lower) {
			if at.partition < 0 || offset < 0 || offset > ends[at] {
				t.Errorf("%v is at %d, and ends at %d", at, offset, ends[at])
			}
		}
	})
}

func TestParseRoot(t *testing.T) {
	for text, want := range map[string]string{
		"/data/checkpoints/": "/data/checkpoints", " file:///data/x ": "/data/x", "file:/data/x": "/data/x", "./here": "here",
		"s3://lake": "s3://lake", "S3A://lake/a b/c/": "s3://lake/a b/c",
		"": "", "file://": "", "s3://": "", "s3://key:secret@lake/x": "", "hdfs://node/x": "", "gs://lake": "",
	} {
		if got, err := ParseRoot(text); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q and %v, want %q", text, got, err, want)
		}
	}
}
