package tape

import (
	"slices"

	"github.com/doppel/doppel/learned/internal/tape/kernel"
)

// axis is a loop: its length, and how many elements each operand moves on each turn.
type axis struct {
	n    int
	step [kernel.Operands]int
}

// once is a loop that does not repeat.
var once = axis{n: 1}

// along returns the loop of n turns that moves along axis i of each view.
func along(i, n int, views ...view) axis {
	x := axis{n: n}
	for operand, v := range views {
		x.step[operand] = v.stride(i)
	}
	return x
}

// collapse returns the fewest loops, outermost first, that visit each index of shape in views.
func collapse(shape []int, views ...view) []axis {
	var loops []axis
	for i, n := range shape {
		if n == 1 {
			continue
		}
		x := along(i, n, views...)
		if last := len(loops) - 1; last >= 0 && loops[last].step == x.times(n).step {
			x.n *= loops[last].n
			loops = loops[:last]
		}
		loops = append(loops, x)
	}
	return loops
}

// times returns x with steps k times as long.
func (x axis) times(k int) axis {
	for i := range x.step {
		x.step[i] *= k
	}
	return x
}

// pop removes the innermost of some loops.
func pop(loops []axis) (rest []axis, inner axis) {
	if len(loops) == 0 {
		return nil, once
	}
	return loops[:len(loops)-1], loops[len(loops)-1]
}

// nest is a kernel with its operands, the loops that it runs itself, and the loops around it.
type nest struct {
	kernel                    kernel.Func
	at                        [kernel.Operands]ref
	outer                     []axis
	rows, cols, depth, passes axis
	// cycles is a rough count for one call of the kernel.
	cycles float64
}

// newNest returns a nest over the views, in which no loop repeats.
func newNest(views ...view) nest {
	n := nest{rows: once, cols: once, depth: once, passes: once}
	for i, v := range views {
		n.at[i] = v.ref
	}
	return n
}

// loops returns all of n's loops, outermost first.
func (n *nest) loops() []*axis {
	loops := make([]*axis, 0, len(n.outer)+4)
	for i := range n.outer {
		loops = append(loops, &n.outer[i])
	}
	return append(loops, &n.rows, &n.passes, &n.depth, &n.cols)
}

// skip drops the first k turns of x, one of n's loops.
func (n *nest) skip(x *axis, k int) {
	for i := range n.at {
		n.at[i].offset += k * x.step[i]
	}
	x.n -= k
}

// splitRows divides n into the most rows that are a multiple of size, and the rest. Either may
// have no rows.
func (n nest) splitRows(size int) (most, rest nest) {
	most, rest = n, n
	most.rows.n -= n.rows.n % size
	rest.skip(&rest.rows, most.rows.n)
	return most, rest
}

// splitCols divides n into a loop over panels of the given width, and the columns left over.
// Either may have no columns.
func (n nest) splitCols(width int) (panels, rest nest) {
	panels, rest = n, n
	across := n.cols.times(width)
	across.n = n.cols.n / width
	panels.outer = append(slices.Clone(n.outer), across)
	panels.cols.n = min(across.n, 1) * width
	rest.skip(&rest.cols, across.n*width)
	return panels, rest
}

func (n *nest) totalCycles() float64 {
	const callCycles = 20
	cycles := n.cycles + callCycles
	for _, x := range n.outer {
		cycles *= float64(x.n)
	}
	return cycles
}

func (n *nest) empty() bool { return n.rows.n == 0 || n.cols.n == 0 }

// inBounds reports whether each element that n visits lies in its buffer.
func (n *nest) inBounds() bool {
	loops := n.loops()
	for i, at := range n.at {
		first, last := int64(at.offset), int64(at.offset)
		for _, x := range loops {
			reach := int64(x.n-1) * int64(x.step[i])
			first, last = first+min(reach, 0), last+max(reach, 0)
		}
		if at.buffer != nil && (first < 0 || last >= int64(at.buffer.size)) {
			return false
		}
	}
	return true
}

// inStep reports whether an operand is visited at the same offsets as the result.
func (n *nest) inStep(operand int) bool {
	return n.at[operand].offset == n.at[kernel.Y].offset &&
		!slices.ContainsFunc(n.loops(), func(x *axis) bool { return x.n > 1 && x.step[operand] != x.step[kernel.Y] })
}
