package exposition

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"iter"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
)

// Body is the answer to a scrape. It is kept compressed only, which is a
// fifteenth of the text and is what Prometheus asks for.
type Body struct {
	constant   map[string]string
	compressed atomic.Pointer[[]byte]
}

// New returns an empty body that adds the given labels to every series.
func New(constLabels map[string]string) *Body {
	return &Body{constant: constLabels}
}

// Replace encodes the families as the new body. On an error the old one stays.
func (b *Body) Replace(gatherer prometheus.Gatherer, more ...iter.Seq[Family]) error {
	gathered, err := gatherer.Gather()
	if err != nil {
		return fmt.Errorf("gather metrics: %w", err)
	}

	var out bytes.Buffer
	if last := b.compressed.Load(); last != nil {
		out.Grow(len(*last) + len(*last)/8)
	}
	compressor, err := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	if err != nil {
		return err
	}
	text := bufio.NewWriterSize(compressor, 64<<10)
	if err := b.writeGathered(text, gathered); err != nil {
		return err
	}
	for _, families := range more {
		for family := range families {
			family.write(text, Labels("").WithAll(b.constant))
		}
	}
	if err := text.Flush(); err != nil {
		return err
	}
	if err := compressor.Close(); err != nil {
		return err
	}
	b.compressed.Store(new(out.Bytes()))
	return nil
}

func (b *Body) writeGathered(text io.Writer, families []*dto.MetricFamily) error {
	var constant []*dto.LabelPair
	for _, name := range slices.Sorted(maps.Keys(b.constant)) {
		constant = append(constant, &dto.LabelPair{Name: &name, Value: new(strings.ToValidUTF8(b.constant[name], "\uFFFD"))})
	}
	for _, family := range families {
		for _, metric := range family.Metric {
			metric.Label = slices.Concat(metric.Label, constant)
		}
		if _, err := expfmt.MetricFamilyToText(text, family); err != nil {
			return fmt.Errorf("encode %s: %w", family.GetName(), err)
		}
	}
	return nil
}

func (b *Body) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	compressed := b.compressed.Load()
	if compressed == nil {
		http.Error(w, "lagwatch is starting", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
	w.Header().Set("Vary", "Accept-Encoding")

	// A write fails only when the scraper has hung up, so there is nobody to tell.
	if acceptsGzip(r.Header) {
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("Content-Length", strconv.Itoa(len(*compressed)))
		_, _ = w.Write(*compressed)
	} else if text, err := gzip.NewReader(bytes.NewReader(*compressed)); err == nil {
		_, _ = io.Copy(w, text)
	}
}

// acceptsGzip reports whether Accept-Encoding names gzip with a weight above 0.
func acceptsGzip(header http.Header) bool {
	for item := range strings.SplitSeq(strings.Join(header.Values("Accept-Encoding"), ","), ",") {
		if coding, params, err := mime.ParseMediaType(item); err == nil && (coding == "gzip" || coding == "x-gzip") {
			weight, err := strconv.ParseFloat(cmp.Or(params["q"], "1"), 64)
			return err == nil && weight > 0
		}
	}
	return false
}
