package tape

import (
	"github.com/doppel/doppel/learned/internal/tape/kernel"
)

// matMul returns addend plus the product that op describes.
func (c *compiler) matMul(op *Op, addend view) view {
	in := c.operands(op)
	for i, swapped := range op.Attr {
		if in[i] = in[i].batched(); swapped == 1 {
			in[i] = in[i].swapped()
		}
	}
	a, b, addend := in[0], in[1], addend.broadcast(op.Shape).batched()
	// (a·b)ᵀ = bᵀ·aᵀ may fill the vectors better, or spare transposing b.
	turning := moveCycles * float64(Size(op.Shape))
	if c.cycles(b.swapped(), a.swapped(), addend.swapped())+turning < c.cycles(a, b, addend) {
		y := c.product(b.swapped(), a.swapped(), addend.swapped(), c.reused(op.In[0]))
		return c.reshape(y.swapped(), op.Shape...)
	}
	return c.reshape(c.product(a, b, addend, c.reused(op.In[1])), op.Shape...)
}

// reused reports whether an op is read often enough, as weights are, to be worth packing.
func (c *compiler) reused(op int) bool { return c.uses[op] > 3 }

// batched returns a matrix, or a batch of them, as a batch.
func (v view) batched() view {
	if len(v.shape) == 3 {
		return v
	}
	return view{v.ref, []int{1, v.shape[0], v.shape[1]}, []int{0, v.stride(0), v.stride(1)}}
}

// swapped transposes each matrix of a batch.
func (v view) swapped() view { return v.transposed(0, 2, 1) }

// The rough cost, in processor cycles, of transposing an element in a block, and of moving one alone.
const moveCycles, loneCycles = 0.5, 2.0

// cycles estimates the cost of a product.
func (c *compiler) cycles(a, b, addend view) float64 {
	_, cost := c.plan(productNest(view{}, a, b, addend))
	if addend.stride(2) > 1 && !addend.buffer.constant {
		cost += moveCycles * float64(Size(addend.shape))
	}
	return cost
}

// product returns addend + a·b, for a [B, M, K] and b [B, K, N].
func (c *compiler) product(a, b, addend view, reused bool) view {
	y := newResult(a.shape[0], a.shape[1], b.shape[2])
	if a.buffer.constant && a.stride(1) == 1 && a.stride(2) > 1 {
		a = c.dense(a) // A block of rows then reads whole cache lines.
	}
	c.tile(productNest(y, a, b, c.vectorizable(addend, 2)), reused || b.buffer.constant)
	return y
}

func productNest(y, a, b, addend view) nest {
	n := newNest(y, a, b, addend)
	n.outer = []axis{along(0, a.shape[0], y, a, b, addend)}
	n.rows = along(1, a.shape[1], y, a, view{}, addend)
	n.cols = along(2, b.shape[2], y, view{}, b, addend)
	n.depth = axis{n: a.shape[2]}
	n.depth.step[kernel.A], n.depth.step[kernel.B] = a.stride(2), b.stride(1)
	return n
}
