package tape

import (
	"slices"

	"github.com/doppel/doppel/learned/internal/tape/kernel"
)

// reducedShape returns shape with length 1 along an axis.
func reducedShape(shape []int, axis int) []int {
	shape = slices.Clone(shape)
	shape[axis] = 1
	return shape
}

// reduce returns the result of a row kernel along an axis of operands of one shape.
func (c *compiler) reduce(op kernel.Op, axis int, in ...view) view {
	shape := in[0].shape
	y := newTensor(reducedShape(shape, axis)...)
	views := []view{y}
	for _, v := range in {
		views = append(views, c.contiguous(v, axis))
	}
	n := newNest(views...)
	n.outer, n.cols = collapse(y.shape, views...), along(axis, shape[axis], views...)
	n.takeRows()
	c.emit(c.set.For(n.cols.n).Func(op), n)
	return y
}

// contiguous returns v with a stride of 1 along an axis.
func (c *compiler) contiguous(v view, axis int) view {
	if v.shape[axis] == 1 || v.stride(axis) == 1 {
		return v
	}
	swap := make([]int, len(v.shape))
	for i := range swap {
		swap[i] = i
	}
	swap[axis], swap[len(swap)-1] = len(swap)-1, axis
	return c.dense(v.transposed(swap...)).transposed(swap...)
}

func (c *compiler) sum(x view, axis int) view {
	// fewTerms is the longest axis whose entries are quicker to add one by one, as in pooling.
	const fewTerms = 4
	terms, shape := x.shape[axis], reducedShape(x.shape, axis)
	inner := Size(x.shape[axis+1:])
	switch {
	case inner == 1 || x.stride(axis) == 1:
		return c.reduce(kernel.RowSum, axis, x)
	case terms <= fewTerms:
		y := x.part(axis, 0, 1)
		for i := 1; i < terms; i++ {
			y = c.apply(Add.kernel(), shape, y, x.part(axis, i, 1))
		}
		return y
	default:
		x = c.reshape(x, Size(x.shape[:axis]), terms, inner)
		ones := c.one.broadcast([]int{x.shape[0], 1, terms})
		return c.reshape(c.product(ones, x, c.zero, false), shape...)
	}
}

func (c *compiler) softmax(x view) view {
	last := len(x.shape) - 1
	shifted := c.apply(Sub.kernel(), x.shape, x, c.reduce(kernel.RowMax, last, x))
	weights := c.apply(Exp.kernel(), x.shape, shifted)
	return c.apply(Div.kernel(), x.shape, weights, c.reduce(kernel.RowSum, last, weights))
}

// argMin finds the least element of each block with vectors, leaving one block to search.
func (c *compiler) argMin(x view) view {
	last := len(x.shape) - 1
	y := newTensor(reducedShape(x.shape, last)...)
	rows, cols := y.buffer.size, x.shape[last]
	x = c.contiguous(c.reshape(x, rows, cols), 1)
	least := c.zero
	blocks := cols / kernel.ArgMinBlock
	if blocks > 0 {
		least = c.reduce(kernel.RowMin, 2, c.reshape(x.part(1, 0, blocks*kernel.ArgMinBlock), rows, blocks, kernel.ArgMinBlock))
	}
	n := newNest(y, x, least)
	n.rows = along(0, rows, c.reshape(y, rows), x, least)
	n.cols = along(1, cols, view{}, x)
	n.depth = along(1, max(blocks, 1), view{}, view{}, least)
	c.emit(c.set.Func(kernel.RowArgMin), n)
	return y
}
