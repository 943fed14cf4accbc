package tape

import (
	"slices"

	"github.com/doppel/doppel/learned/internal/tape/kernel"
)

// apply returns the result of an element-wise kernel, whose operands broadcast to shape.
func (c *compiler) apply(op kernel.Op, shape []int, in ...view) view {
	views := append([]view{newResult(shape...)}, in...)
	last := len(shape) - 1
	for last > 0 && shape[last] == 1 {
		last--
	}
	for i, v := range views {
		if last >= 0 {
			views[i] = c.vectorizable(v, last)
		}
	}
	n := elementwise(views...)
	c.emit(c.set.For(n.cols.n).Func(op), n)
	return views[0]
}

// vectorizable returns v, contiguous or constant along an axis after which all lengths are 1.
func (c *compiler) vectorizable(v view, axis int) view {
	if stride := v.stride(axis); stride == 0 || stride == 1 {
		return v
	}
	return c.dense(v)
}

// elementwise returns the nest that visits each element of the first view, and the others with it.
func elementwise(views ...view) nest {
	n := newNest(views...)
	n.outer, n.cols = pop(collapse(views[0].shape, views...))
	n.takeRows()
	return n
}

// takeRows hands the innermost outer loop to the kernel, or a longer one if that is too short
// to pay for a call.
func (n *nest) takeRows() {
	const short = 8
	last := len(n.outer) - 1
	for i := last - 1; i >= 0 && n.outer[last].n < short; i-- {
		if n.outer[i].n > n.outer[last].n {
			n.outer[i], n.outer[last] = n.outer[last], n.outer[i]
		}
	}
	n.outer, n.rows = pop(n.outer)
}

// copy emits y = x, for views with any strides.
func (c *compiler) copy(y, x view) {
	n := elementwise(y, x)
	to, from := n.cols.step[kernel.Y], n.cols.step[kernel.A]
	if to == 1 && from == 1 && n.cols.n <= kernel.NarrowCols {
		c.emit(c.set.Func(kernel.CopyNarrow), n.taking(loneCycles/float64(n.cols.n)))
		return
	}
	if to == 1 && (from == 0 || from == 1) {
		c.emit(c.set.For(n.cols.n).Func(kernel.Copy), n)
		return
	}
	if i := slices.IndexFunc(n.outer, func(x axis) bool { return x.step[kernel.A] == 1 }); i >= 0 {
		n.outer[i], n.rows = n.rows, n.outer[i]
	}
	if to == 1 && n.rows.step[kernel.A] == 1 {
		c.transpose(n)
	} else {
		c.move(n)
	}
}

// transpose emits a copy whose source is contiguous along rows, and whose result is along columns.
func (c *compiler) transpose(n nest) {
	// A panel's source lines stay in the first-level cache until all their elements are used.
	const panel = 32
	n, edge := n.splitRows(kernel.TransposeBlock)
	c.move(edge)
	panels, n := n.splitCols(panel)
	c.emit(c.set.Func(kernel.Transpose), panels.taking(moveCycles))
	blocks, edge := n.splitCols(max(n.cols.n/kernel.TransposeBlock, 1) * kernel.TransposeBlock)
	c.emit(c.set.Func(kernel.Transpose), blocks.taking(moveCycles))
	c.move(edge)
}

// taking returns n with the count of cycles for so many an element.
func (n nest) taking(cycles float64) nest {
	n.cycles = cycles * float64(n.rows.n) * float64(n.cols.n)
	return n
}

// move emits a copy of one element at a time.
func (c *compiler) move(n nest) {
	if n.rows.n > n.cols.n {
		n.rows, n.cols = n.cols, n.rows
	}
	c.emit(c.set.Func(kernel.Move), n.taking(loneCycles))
}
