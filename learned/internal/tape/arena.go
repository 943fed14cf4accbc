package tape

import (
	"slices"

	"github.com/doppel/doppel/learned/internal/tape/kernel"
)

// line is the number of elements in a cache line. Each buffer begins on one.
const line = 16

// footprint returns the elements that b takes up. A large buffer gets a spare line, lest all
// whose sizes are powers of two compete for the same cache sets.
func (b *buffer) footprint() int {
	const large = 1024
	lines := (b.size + line - 1) / line
	if b.size >= large {
		lines++
	}
	return lines * line
}

// arena hands out places in a block of memory.
type arena struct {
	size int64
	// free lists the vacant places of each footprint. The last is the likeliest to be in cache.
	free map[int][]int
}

func (a *arena) place(b *buffer) {
	b.placed = true
	size := b.footprint()
	if free := a.free[size]; len(free) > 0 {
		b.start, a.free[size] = free[len(free)-1], free[:len(free)-1]
		return
	}
	b.start = int(a.size)
	a.size += int64(size)
}

// placeBuffers gives each buffer a place: constants in one block, which it lists, and the
// others in a second, where those that are never needed at once may share.
func placeBuffers(nests []nest, inputs []view) (constants []*buffer, shared, own arena) {
	own.free = map[int][]int{}
	for _, v := range inputs {
		own.place(v.buffer)
	}
	for i := range nests {
		for _, at := range nests[i].at {
			if b := at.buffer; b != nil {
				b.last = i
				if b.constant && !b.placed {
					shared.place(b)
					constants = append(constants, b)
				}
			}
		}
	}
	for i := range nests {
		if y := nests[i].at[kernel.Y].buffer; !y.placed {
			if x := overwritable(nests, i); x != nil {
				y.placed, y.start, x.last = true, x.start, -1
			} else {
				own.place(y)
			}
		}
		for _, at := range nests[i].at {
			if b := at.buffer; b != nil && b.last == i && b.temporary() {
				own.free[b.footprint()] = append(own.free[b.footprint()], b.start)
				b.last = -1
			}
		}
	}
	return constants, shared, own
}

func (b *buffer) temporary() bool { return !b.constant && !b.external }

// overwritable returns an operand whose memory can take the result that nest i begins to write,
// or nil. Each nest from there to the operand's last must replace just the elements that it reads.
func overwritable(nests []nest, i int) *buffer {
	// maxParts is the most nests that one product is split into.
	const maxParts = 8
	y := nests[i].at[kernel.Y].buffer
	for _, at := range nests[i].at[kernel.A:] {
		x := at.buffer
		if x != nil && x != y && x.temporary() && x.size == y.size && x.last-i < maxParts &&
			!slices.ContainsFunc(nests[i:x.last+1], func(n nest) bool { return !n.replaces(x, y) }) {
			return x
		}
	}
	return nil
}

// replaces reports whether n writes y without reading it, and reads x just where it writes y.
func (n *nest) replaces(x, y *buffer) bool {
	reads := false
	for operand := kernel.A; operand < kernel.Operands; operand++ {
		b := n.at[operand].buffer
		if b == y || b == x && !n.inStep(operand) {
			return false
		}
		reads = reads || b == x
	}
	return reads && n.at[kernel.Y].buffer == y
}
