package packed

// Cursor steps through the fields of a row. It reads each field when packing, and sets it
// when unpacking, where the row starts as zero.
type Cursor struct {
	packing    bool
	numbers    numbers
	field      int // the next of numbers
	references []any
}

// Ints steps over numbers.
func Ints[N ~int64](c *Cursor, fields ...*N) {
	numbers := c.numbers[c.field:]
	c.field += len(fields)
	for i, field := range fields {
		if c.packing {
			numbers[i] = int64(*field)
		} else {
			*field = N(numbers[i])
		}
	}
}

// Near steps over a number that mostly equals another, which has been stepped over before.
func Near(c *Cursor, field *int64, other int64) {
	number := &c.numbers[c.field]
	if c.field++; c.packing {
		*number = *field - other
	} else {
		*field = *number + other
	}
}

// Bools steps over booleans, which together take one number.
func Bools(c *Cursor, fields ...*bool) {
	bits := &c.numbers[c.field]
	if c.field++; c.packing {
		*bits = 0
	}
	for i, field := range fields {
		if *field {
			*bits |= 1 << i
		}
		*field = *bits>>i&1 == 1
	}
}

// Pointer steps over a pointer, which is kept as it is, and once for a run of rows that share it.
func Pointer[T any](c *Cursor, field **T) {
	var place int64
	if *field != nil {
		if n := len(c.references); n == 0 || c.references[n-1] != any(*field) {
			c.references = append(c.references, *field)
		}
		place = int64(len(c.references))
	}
	if Ints(c, &place); place > 0 {
		*field = c.references[place-1].(*T)
	}
}

// Map steps over a map, which is kept as it is.
func Map[K comparable, V any](c *Cursor, field *map[K]V) {
	var place int64
	if *field != nil {
		c.references = append(c.references, *field)
		place = int64(len(c.references))
	}
	if Ints(c, &place); place > 0 {
		*field = c.references[place-1].(map[K]V)
	}
}
