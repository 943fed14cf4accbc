package tape

import "github.com/doppel/doppel/learned/internal/tape/kernel"

// A convolution is a product whose left operand is read in place from the padded images: one
// row of a filter's window, across its columns and channels, is a run of consecutive elements.

// paddedKey names an op's images with some padding.
type paddedKey struct {
	op      int
	padding [4]int
}

// images returns the row-major padded images of a Conv or ConvKernelGrad.
func (c *compiler) images(op *Op) view {
	key := paddedKey{op.In[0], [4]int(op.Attr[2:])}
	x, ok := c.padded[key]
	if !ok {
		x = c.views[key.op]
		x = c.dense(c.pad(x, []int{0, op.Attr[2], op.Attr[3], 0}, paddedShape(x.shape, op.Attr)))
		c.padded[key] = x
	}
	return x
}

// windows returns a view of the first element of each window, for a result of the given shape.
func windows(x view, attr, shape []int) view {
	return x.sliced([]int{0, 0, 0, 0, 1, attr[0], attr[1], 1}, []int{shape[0], shape[1], shape[2], 1})
}

// conv returns addend plus the convolution that op describes.
func (c *compiler) conv(op *Op, addend view) view {
	x, w := c.images(op), c.dense(c.views[op.In[1]])
	y := newTensor(op.Shape...)
	addend = c.vectorizable(addend, 3)
	n := newNest(y, x, w, addend)
	n.outer, n.rows = pop(collapse(y.shape[:3], y, windows(x, op.Attr, y.shape), view{}, addend))
	n.cols = along(3, y.shape[3], y, view{}, w, addend)
	n.passes = axis{w.shape[0], [...]int{kernel.A: x.strides[1], kernel.B: w.strides[0], kernel.C: 0}}
	n.depth = axis{w.shape[1] * w.shape[2], [...]int{kernel.A: 1, kernel.B: w.strides[2], kernel.C: 0}}
	c.tile(n, w.buffer.constant)
	return y
}

// convKernelGrad adds up, image by image, each window times the gradient at its place.
func (c *compiler) convKernelGrad(op *Op) view {
	x, dy := c.images(op), c.dense(c.views[op.In[1]])
	dw := newTensor(op.Shape...)
	c.copy(dw, c.zero)
	places := func(i int) axis { return along(i, dy.shape[i], view{}, windows(x, op.Attr, dy.shape), dy) }
	n := newNest(dw, x, dy, dw)
	n.outer = []axis{places(0), {dw.shape[0], [...]int{dw.strides[0], x.strides[1], 0, dw.strides[0]}}}
	n.rows = axis{dw.shape[1] * dw.shape[2], [...]int{dw.strides[2], 1, 0, dw.strides[2]}}
	n.cols = along(3, dw.shape[3], dw, view{}, dy, dw)
	n.passes, n.depth = places(1), places(2)
	c.tile(n, false)
	return dw
}
