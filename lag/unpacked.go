package lag

// unpackedClocks holds the clocks of the group that is being worked on. All others stay packed.
type unpackedClocks struct {
	readers []*Reader
	spare   [][]Clock
}

// of returns a reader's clocks, to read or change until pack is called.
func (u *unpackedClocks) of(r *Reader) []Clock {
	if !r.unpacked {
		var reuse []Clock
		if last := len(u.spare) - 1; last >= 0 {
			reuse, u.spare = u.spare[last], u.spare[:last]
		}
		r.clocks, r.unpacked, u.readers = r.Clocks.Unpack(reuse), true, append(u.readers, r)
	}
	return r.clocks
}

// pack stores every change.
func (u *unpackedClocks) pack() {
	for _, r := range u.readers {
		r.Clocks.Pack(r.clocks)
		u.spare, r.clocks, r.unpacked = append(u.spare, r.clocks), nil, false
	}
	clear(u.readers)
	u.readers = u.readers[:0]
}
