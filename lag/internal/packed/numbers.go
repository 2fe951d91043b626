package packed

import (
	"encoding/binary"
	"math/bits"
)

// numbers is one row.
type numbers [32]int64

// coder stores a row as varints: a mask of the fields that are 0, a mask of the others that have changed, and then
// each change. A change counts from the last value other than 0, since times are mostly either unknown or close together.
type coder struct{ last numbers }

// appendRow appends the given fields.
func (c *coder) appendRow(to []byte, row []int64) []byte {
	var zero, changed uint32
	for i, number := range row {
		if number == 0 {
			zero |= 1 << i
		} else if number != c.last[i] {
			changed |= 1 << i
		}
	}
	to = binary.AppendUvarint(binary.AppendUvarint(to, uint64(zero)), uint64(changed))
	for ; changed != 0; changed &= changed - 1 {
		i := bits.TrailingZeros32(changed)
		to, c.last[i] = binary.AppendVarint(to, row[i]-c.last[i]), row[i]
	}
	return to
}

// readRow returns the bytes that follow.
func (c *coder) readRow(from []byte, row *numbers) []byte {
	zero, size := binary.Uvarint(from)
	from = from[size:]
	changed, size := binary.Uvarint(from)
	for from = from[size:]; changed != 0; changed &= changed - 1 {
		difference, size := binary.Varint(from)
		c.last[bits.TrailingZeros64(changed)] += difference
		from = from[size:]
	}
	for *row = c.last; zero != 0; zero &= zero - 1 {
		row[bits.TrailingZeros64(zero)] = 0
	}
	return from
}
