package exposition

import (
	"bufio"
	"strconv"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
)

var escapeValue = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// writeFamily gives the same text as expfmt, which validates and escapes every
// label of every series anew: over half of a cycle's CPU. Neighbouring series
// share their pairs, so here a line is rebuilt only from the first that differs.
func writeFamily(w *bufio.Writer, family *dto.MetricFamily) error {
	counter := family.GetType() == dto.MetricType_COUNTER
	if (!counter && family.GetType() != dto.MetricType_GAUGE) || len(family.Metric) < 2 {
		_, err := expfmt.MetricFamilyToText(w, family)
		return err
	}
	head := &dto.MetricFamily{Name: family.Name, Help: family.Help, Type: family.Type, Metric: family.Metric[:1]}
	if _, err := expfmt.MetricFamilyToText(w, head); err != nil {
		return err
	}

	line := []byte(family.GetName())
	ends := []int{len(line)} // ends[i] is where the line's first i labels end
	var before Labels
	for _, metric := range family.Metric[1:] {
		shared := 0
		for shared < min(len(before), len(metric.Label)) && before[shared] == metric.Label[shared] {
			shared++
		}
		before, line, ends = metric.Label, line[:ends[shared]], ends[:shared+1]
		for _, pair := range metric.Label[shared:] {
			separator := byte(',')
			if len(ends) == 1 {
				separator = '{'
			}
			line = append(append(append(line, separator), pair.GetName()...), `="`...)
			line = append(append(line, escapeValue.Replace(pair.GetValue())...), '"')
			ends = append(ends, len(line))
		}
		if len(metric.Label) > 0 {
			line = append(line, '}')
		}
		value := metric.Gauge.GetValue()
		if counter {
			value = metric.Counter.GetValue()
		}
		line = strconv.AppendFloat(append(line, ' '), value, 'g', -1, 64)
		line = append(line, '\n')
		if _, err := w.Write(line); err != nil {
			return err
		}
	}
	return nil
}
