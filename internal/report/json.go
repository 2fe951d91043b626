package report

import (
	"bytes"
	"encoding/json"
	"io"
	"iter"

	"github.com/lagwatch/lagwatch/collector"
)

// JSON writes every group of the snapshots as one indented Document.
func JSON(w io.Writer, snapshots ...*collector.Snapshot) error {
	var compact, indented bytes.Buffer
	index := NewIndex(snapshots...)
	all := index.Select(Query{})
	all.Incidents = index.Incidents(Query{}, 0).Incidents
	if err := all.WriteJSON(&compact, false); err != nil {
		return err
	}
	if err := json.Indent(&indented, compact.Bytes(), "", "  "); err != nil {
		return err
	}
	_, err := indented.WriteTo(w)
	return err
}

// WriteJSON writes the selection as a Document, in many small writes. It holds
// one group and one partition in memory at a time, however large the document is.
func (s *Selection) WriteJSON(w io.Writer, escapeHTML bool) error {
	out := newJSONStream(w, escapeHTML)
	writeWithList(out, &s.Document, "groups", s.Each(), func(g *Group) {
		topics := g.EachTopic()
		withoutTopics := *g
		withoutTopics.Topics = nil
		writeWithList(out, &withoutTopics, "topics", topics, func(t *Topic) {
			writeWithList(out, t, "partitions", t.eachPartition(), func(p *Partition) { out.write(out.encode(p)) })
		})
	})
	out.write([]byte("\n"))
	return out.err
}

// jsonStream keeps the first error, and writes nothing after it.
type jsonStream struct {
	w       io.Writer
	encoder *json.Encoder
	encoded bytes.Buffer
	err     error
}

func newJSONStream(w io.Writer, escapeHTML bool) *jsonStream {
	s := &jsonStream{w: w}
	s.encoder = json.NewEncoder(&s.encoded)
	s.encoder.SetEscapeHTML(escapeHTML)
	return s
}

// encode returns bytes that are valid until the next call.
func (s *jsonStream) encode(value any) []byte {
	s.encoded.Reset()
	if s.err == nil {
		s.err = s.encoder.Encode(value)
	}
	return bytes.TrimSuffix(s.encoded.Bytes(), []byte("\n"))
}

func (s *jsonStream) write(text []byte) {
	if s.err == nil {
		_, s.err = s.w.Write(text)
	}
}

// writeWithList writes the fields of object, and then one more whose value is the list of items.
func writeWithList[T any](s *jsonStream, object any, field string, items iter.Seq[T], writeItem func(T)) {
	s.write(bytes.TrimSuffix(s.encode(object), []byte("}")))
	s.write([]byte(`,"` + field + `":[`))
	var separator []byte
	for item := range items {
		if s.write(separator); s.err != nil {
			return
		}
		writeItem(item)
		separator = []byte(",")
	}
	s.write([]byte("]}"))
}
