package lag

import (
	"iter"
	"slices"
	"strings"
	"unique"
)

// ByTopic holds something for each of a group's topics, in order of name. Most groups
// read one or two, for which a map would take ten times the memory. The zero value is empty.
type ByTopic[T any] []OnTopic[T]

// OnTopic is one entry of a ByTopic.
type OnTopic[T any] struct {
	Name  string
	Value *T
}

func (b ByTopic[T]) search(topic string) (int, bool) {
	return slices.BinarySearchFunc(b, topic, func(e OnTopic[T], topic string) int { return strings.Compare(e.Name, topic) })
}

// Get returns nil if there is nothing for the topic.
func (b ByTopic[T]) Get(topic string) *T {
	if i, found := b.search(topic); found {
		return b[i].Value
	}
	return nil
}

// With adds a topic that is not there yet. As with append, use the result.
func (b ByTopic[T]) With(topic string, value *T) ByTopic[T] {
	i, _ := b.search(topic)
	return slices.Insert(b, i, OnTopic[T]{Intern(topic), value})
}

// Without drops the topics for which drop returns true. As with append, use the result.
func (b ByTopic[T]) Without(drop func(topic string, value *T) bool) ByTopic[T] {
	return slices.DeleteFunc(b, func(e OnTopic[T]) bool { return drop(e.Name, e.Value) })
}

// All yields each topic and its value.
func (b ByTopic[T]) All() iter.Seq2[string, *T] {
	return func(yield func(string, *T) bool) {
		for _, e := range b {
			if !yield(e.Name, e.Value) {
				return
			}
		}
	}
}

// Intern returns a shared copy of a text that many groups have, such as a topic's name.
// A copy for each would cost a cache miss at each comparison.
func Intern(text string) string { return unique.Make(text).Value() }
