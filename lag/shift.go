package lag

import (
	"reflect"
	"time"
)

// Shift moves all that is remembered along with a step of the clock, so that no wait grows or shrinks by it.
func (m *Memory) Shift(step time.Duration) {
	ShiftInstants(&m.ListedAt, step)
	for _, t := range m.Topics {
		ShiftInstants(t, step)
	}
	for _, g := range m.Groups {
		ShiftInstants(g, step)
		for _, r := range g.Readers.All() {
			ShiftInstants(r, step)
			ShiftInstants(&r.began, step)
			if last := r.Resets.Last; last != nil {
				r.Resets.Last = &Reset{last.At.Add(step), last.By, last.Moves}
			}
			clocks := r.Clocks.Unpack(nil)
			for i := range clocks {
				ShiftInstants(&clocks[i], step)
				clocks[i].forgetRecords()
			}
			r.Clocks.Pack(clocks)
			r.Chart = Chart{}
		}
	}
}

// ShiftInstants moves each known Instant in what a pointer points to. It goes through
// exported fields and slices, but follows no other pointer, since those may be shared.
func ShiftInstants(pointer any, step time.Duration) { shift(reflect.ValueOf(pointer).Elem(), step) }

func shift(v reflect.Value, step time.Duration) {
	switch {
	case !v.CanSet():
	case v.Type() == reflect.TypeFor[Instant]() && v.Int() != 0:
		v.SetInt(v.Int() + step.Milliseconds())
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			shift(field, step)
		}
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		for i := range v.Len() {
			shift(v.Index(i), step)
		}
	}
}
