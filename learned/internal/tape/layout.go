package tape

import (
	"slices"

	"github.com/doppel/doppel/learned/internal/tape/kernel"
)

// dense returns v in row-major order. If that takes a copy, it is made once a run, or for a
// constant once and for all.
func (c *compiler) dense(v view) view {
	if v.rowMajor() {
		return view{v.ref, v.shape, Strides(v.shape)}
	}
	key := v.key()
	y, ok := c.copies[key]
	if !ok {
		y = newTensor(v.shape...)
		if v.buffer.constant && y.buffer.size <= c.spare {
			y.buffer.constant = true
			c.spare -= y.buffer.size
		}
		c.copy(y, v)
		c.copies[key] = y
	}
	return y
}

func (c *compiler) reshape(v view, shape ...int) view {
	if r, ok := v.reshaped(shape); ok {
		return r
	}
	return view{c.dense(v).ref, shape, Strides(shape)}
}

func (c *compiler) concat(parts []view, axis int, shape []int) view {
	y := newResult(shape...)
	start := 0
	for _, x := range parts {
		c.copy(y.part(axis, start, x.shape[axis]), x)
		start += x.shape[axis]
	}
	return y
}

func (c *compiler) pad(x view, before, shape []int) view {
	if slices.Equal(x.shape, shape) {
		return x
	}
	y := newTensor(shape...)
	inside := y
	for axis, start := range before {
		end := start + x.shape[axis]
		if start > 0 {
			c.copy(inside.part(axis, 0, start), c.zero)
		}
		if end < shape[axis] {
			c.copy(inside.part(axis, end, shape[axis]-end), c.zero)
		}
		inside = inside.part(axis, start, x.shape[axis])
	}
	c.copy(inside, x)
	return y
}

func (c *compiler) gather(table, indices view) view {
	table = c.dense(table)
	y := newTensor(indices.shape[0], table.shape[1])
	n := newNest(y, table, indices)
	n.rows = along(0, y.shape[0], y, view{}, indices)
	n.cols = along(1, y.shape[1], y, table)
	n.depth = along(0, table.shape[0], view{}, table)
	c.emit(c.set.Func(kernel.Gather), n)
	return y
}
