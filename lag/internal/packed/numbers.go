package packed

import (
	"encoding/binary"
	"math/bits"
)

// numbers is one row. It is stored as a mask of the fields that differ from the
// row before, and then each difference, all as varints.
type numbers [32]int64

// appendChange appends how the first count fields differ from before, and brings that up to date.
func (n *numbers) appendChange(to []byte, before *numbers, count int) []byte {
	var changed uint32
	for i, number := range n[:count] {
		if number != before[i] {
			changed |= 1 << i
		}
	}
	for to = binary.AppendUvarint(to, uint64(changed)); changed != 0; changed &= changed - 1 {
		i := bits.TrailingZeros32(changed)
		to, before[i] = binary.AppendVarint(to, n[i]-before[i]), n[i]
	}
	return to
}

// applyChange turns the row before into the next one, and returns the bytes that follow.
func (n *numbers) applyChange(from []byte) []byte {
	changed, size := binary.Uvarint(from)
	for from = from[size:]; changed != 0; changed &= changed - 1 {
		difference, size := binary.Varint(from)
		n[bits.TrailingZeros64(changed)] += difference
		from = from[size:]
	}
	return from
}
