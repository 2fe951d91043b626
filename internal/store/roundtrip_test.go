package store

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lagwatch/lagwatch/alerts/incident"
	"github.com/lagwatch/lagwatch/alerts/judge"
	"github.com/lagwatch/lagwatch/lag"
)

// notSaved matches the exported fields of the working memory that need not survive a restart.
var notSaved = regexp.MustCompile(`\.Restored$|\.Readers\[0\]\.Value\.Topic$|(Readers|Judged\[\w+\])\[0\]\.Name$` +
	// The first look gives these again.
	`|\.(Notices|Folded)$|\.Groups\[\d\]\.(Alerts|Diagnosis|Advice)$|\.Finding\.(Partitions|Skipped)$`)

type fakeKeeper struct {
	Measured *lag.Memory
	Judged   judge.Memory
	Tracked  incident.Memory
}

func (k *fakeKeeper) WithMemory(use func(*lag.Memory, judge.Memory)) { use(k.Measured, k.Judged) }
func (k *fakeKeeper) WithIncidents(use func(*incident.Memory))       { use(&k.Tracked) }
func (k *fakeKeeper) Restore(m *lag.Memory, j judge.Memory)          { k.Measured, k.Judged = m, j }

// leaves visits each exported number, flag and text below v. With grow, it first fills each pointer, slice and map.
func leaves(path string, v reflect.Value, grow bool, visit func(string, reflect.Value)) {
	if notSaved.MatchString(path) {
		return
	}
	switch special := v.Addr().Interface().(type) {
	case *lag.Clocks:
		rows := special.Unpack(nil)
		leaves(path, reflect.ValueOf(&rows).Elem(), grow, visit)
		special.Pack(rows)
		return
	case *time.Time:
		instant := lag.At(*special)
		visit(path, reflect.ValueOf(&instant).Elem())
		*special = instant.Time()
		return
	}
	if grow {
		allocate(v)
	}
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			leaves(path, v.Elem(), grow, visit)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				leaves(path+"."+field.Name, value, grow, visit)
			}
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			leaves(fmt.Sprintf("%s[%d]", path, i), v.Index(i), grow, visit)
		}
	case reflect.Map:
		for _, key := range v.MapKeys() {
			item := reflect.New(v.Type().Elem()).Elem()
			item.Set(v.MapIndex(key))
			leaves(fmt.Sprintf("%s[%v]", path, key), item, grow, visit)
			v.SetMapIndex(key, item)
		}
	default:
		visit(path, v)
	}
}

// allocate gives every map and ByTopic the same key, so that a group's topic is among the cluster's.
func allocate(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
	case reflect.Slice:
		if v.Set(reflect.MakeSlice(v.Type(), 3, 3)); strings.HasPrefix(v.Type().Name(), "ByTopic[") {
			v.SetLen(1)
			setDistinct(v.Index(0).Field(0), 1)
		}
	case reflect.Map:
		key := reflect.New(v.Type().Key()).Elem()
		leaves("", key, true, func(_ string, part reflect.Value) { setDistinct(part, 1) })
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, reflect.Zero(v.Type().Elem()))
	}
}

func setDistinct(v reflect.Value, n int) {
	switch {
	case v.Kind() == reflect.Bool:
		v.SetBool(n%2 == 1)
	case v.Kind() == reflect.String:
		v.SetString(fmt.Sprint("text", n))
	case v.CanFloat():
		v.SetFloat(float64(n) + 0.25)
	default: // small types overflow, which is as good a value
		v.Set(reflect.ValueOf(int64(n) * 1_000_000_007).Convert(v.Type()))
	}
}

// fullMemory has a value in every field. The two seeds give each flag both of its values.
func fullMemory(seed int) *fakeKeeper {
	k := new(fakeKeeper)
	leaves("", reflect.ValueOf(k).Elem(), true, func(_ string, v reflect.Value) { seed++; setDistinct(v, seed) })
	for _, g := range k.Measured.Groups {
		for name, r := range g.Readers.All() {
			r.Topic = k.Measured.Topics[name]
		}
	}
	return k
}

func (k *fakeKeeper) values() map[string]any {
	all := map[string]any{}
	leaves("", reflect.ValueOf(k).Elem(), false, func(path string, v reflect.Value) { all[path] = v.Interface() })
	return all
}

func TestEveryWorkingFieldIsSaved(t *testing.T) {
	for seed := range 2 {
		before, after := fullMemory(seed), new(fakeKeeper)
		want := before.values()
		var saved bytes.Buffer
		must(t, From(before)(&saved))
		must(t, Into(after)(&saved))

		got := after.values()
		for _, path := range slices.Sorted(maps.Keys(want)) {
			if got[path] != want[path] {
				t.Errorf("%s is %v after a restart, and was %v: link it, or add it to notSaved", path, got[path], want[path])
			}
		}
		if len(got) > len(want) || !maps.Equal(before.values(), want) {
			t.Error("loading has invented values, or saving has changed some")
		}
	}
}

// A field that was renamed would be skipped on loading, and start again from 0. The file is a saved fullMemory.
func TestNoFieldOfFormat2IsDropped(t *testing.T) {
	frozen, err := os.ReadFile("testdata/fields2.jsonl")
	must(t, err)
	var saved bytes.Buffer
	k := new(fakeKeeper)
	must(t, Into(k)(bytes.NewReader(frozen)))
	must(t, From(k)(&saved))

	fields := func(lines []byte) map[string][]any {
		values := map[string][]any{}
		editFields(t, lines, func(path string, value any) any {
			values[path] = append(values[path], value)
			return value
		})
		return values
	}
	kept := fields(saved.Bytes())
	for path, want := range fields(frozen) {
		if !slices.Equal(kept[path], want) {
			t.Errorf("%s is no longer read: keep it, or raise the version", path)
		}
	}
}
