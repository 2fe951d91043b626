package prometheus

import (
	"math"
	"strconv"
	"strings"

	jsoniter "github.com/json-iterator/go"
	"github.com/prometheus/common/model"
)

// Kinds of refusal, beside the server's own.
const (
	partial    = "partial"
	unreadable = "unreadable"
)

type sample struct {
	at    model.Time
	value int64
}

type label struct{ name, value string }

// result is one series of an answer. Samples that are no number are left out.
type result struct {
	labels  []label
	samples []sample
}

// decode reads an answer in one pass. Prometheus's own Go client takes four, and ten times as long.
func decode(body []byte) (results []result, refused *refusal) {
	var status, kind, message string
	var lacking []string
	in := jsoniter.ParseBytes(jsoniter.ConfigFastest, body)
	in.ReadObjectCB(func(in *jsoniter.Iterator, field string) bool {
		switch field {
		case "status":
			status = in.ReadString()
		case "errorType":
			kind = in.ReadString()
		case "error":
			message = in.ReadString()
		case "isPartial":
			if in.ReadBool() {
				lacking = append(lacking, "some storage did not answer")
			}
		case "warnings":
			for in.ReadArray() {
				// All but remarks on the expression say that a store or a remote read failed.
				if warning := in.ReadString(); !strings.HasPrefix(warning, "PromQL ") {
					lacking = append(lacking, warning)
				}
			}
		case "data":
			results = decodeData(in)
		default:
			in.Skip()
		}
		return in.Error == nil
	})
	switch {
	case in.Error != nil || status == "":
		return nil, &refusal{kind: unreadable, message: "the answer is not that of Prometheus's query API"}
	case status != "success":
		return nil, &refusal{kind: kind, message: message}
	case len(lacking) > 0:
		return nil, &refusal{kind: partial, message: "the answer is partial: " + strconv.Quote(lacking[0])}
	}
	return results, nil
}

func decodeData(in *jsoniter.Iterator) (results []result) {
	in.ReadObjectCB(func(in *jsoniter.Iterator, field string) bool {
		if field != "result" {
			in.Skip()
			return in.Error == nil
		}
		var r result
		for in.Error == nil && in.ReadArray() {
			r = decodeResult(in, len(r.labels), len(r.samples))
			results = append(results, r)
		}
		return in.Error == nil
	})
	return results
}

// decodeResult is told the sizes of the result before, which most likely are its own.
func decodeResult(in *jsoniter.Iterator, labels, samples int) result {
	r := result{make([]label, 0, labels), make([]sample, 0, samples)}
	in.ReadObjectCB(func(in *jsoniter.Iterator, field string) bool {
		switch field {
		case "metric":
			in.ReadObjectCB(func(in *jsoniter.Iterator, name string) bool {
				r.labels = append(r.labels, label{name, in.ReadString()})
				return in.Error == nil
			})
		case "value":
			r.samples = appendSample(r.samples, in)
		case "values":
			for in.Error == nil && in.ReadArray() {
				r.samples = appendSample(r.samples, in)
			}
		default:
			in.Skip()
		}
		return in.Error == nil
	})
	return r
}

// appendSample reads a pair such as [1772000040.123,"42"].
func appendSample(samples []sample, in *jsoniter.Iterator) []sample {
	in.ReadArray()
	at := model.Time(math.Round(in.ReadFloat64() * 1000))
	in.ReadArray()
	text := in.ReadStringAsSlice()
	if in.ReadArray() {
		in.ReportError("sample", "more than a time and a value")
	}
	whole, err := strconv.Atoi(string(text)) // the usual case, and several times as fast
	value := float64(whole)
	if err != nil {
		value, err = strconv.ParseFloat(string(text), 64)
	}
	if err != nil || !(math.Abs(value) < 1<<61) {
		return samples
	}
	return append(samples, sample{at, int64(value)})
}
