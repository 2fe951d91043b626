package config

import (
	"github.com/lagwatch/lagwatch/alerts"
)

// changes gathers what the overrides say about one signal, to compare it with the flags once all are known.
type changes[T ~int64] []placedChange[T]

type placedChange[T ~int64] struct {
	alerts.Change[T]
	at node
}

// read takes {warn: …, page: …}, or off or auto for both.
func (all *changes[T]) read(target *alerts.Change[T], parse parser[T]) reader {
	level := threshold(parse)
	return func(n node) error {
		if n.isScalar() {
			value, err := level(n.text())
			if err != nil || value > 0 {
				return n.errorf("must be off, or have the keys warn and page, or be auto")
			}
			target.Warn, target.Page = &value, &value
		} else if err := n.mapping(keys{"warn": optional(&target.Warn, level), "page": optional(&target.Page, level)}); err != nil {
			return err
		}
		*all = append(*all, placedChange[T]{*target, n})
		return nil
	}
}

// validate refuses a warning above its page. A level that an override leaves out is taken from
// the flags, unless another override sets it: which of them applies depends on the group's name.
func (all changes[T]) validate(flags alerts.Threshold[T]) error {
	for _, c := range all {
		if c.Warn != nil {
			flags.Warn = alerts.Off
		}
		if c.Page != nil {
			flags.Page = alerts.Off
		}
	}
	for _, c := range all {
		switch t := c.Apply(flags); {
		case t.Validate() == nil:
		case c.Page == nil:
			return c.at.errorf("warn (%s) is above the page level of the flags (%s); set page too", levelText(t.Warn), levelText(t.Page))
		case c.Warn == nil:
			return c.at.errorf("the warn level of the flags (%s) is above page (%s); set warn too", levelText(t.Warn), levelText(t.Page))
		default:
			return c.at.errorf("warn (%s) is above page (%s)", levelText(t.Warn), levelText(t.Page))
		}
	}
	return nil
}
