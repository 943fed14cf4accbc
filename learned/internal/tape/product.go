package tape

import (
	"slices"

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

// The rough cost, in processor cycles, of multiplying and adding a vector, and of transposing an element.
const (
	vectorCycles = 0.5
	moveCycles   = 0.5
)

// cycles estimates the cost of a product.
func (c *compiler) cycles(a, b, addend view) float64 {
	vectors := (b.shape[2] + c.set.Lanes - 1) / c.set.Lanes
	cost := vectorCycles * float64(Size(a.shape)) * float64(vectors)
	for _, v := range []view{b, addend} {
		if v.stride(2) > 1 && !v.buffer.constant {
			cost += moveCycles * float64(Size(v.shape))
		}
	}
	return cost
}

// product returns addend + a·b, for a [B, M, K] and b [B, K, N].
func (c *compiler) product(a, b, addend view, reused bool) view {
	y := newResult(a.shape[0], a.shape[1], b.shape[2])
	addend = c.vectorizable(addend, 2)
	n := newNest(y, a, b, addend)
	n.outer = []axis{along(0, y.shape[0], y, a, b, addend)}
	n.rows = along(1, y.shape[1], y, a, view{}, addend)
	n.cols = along(2, y.shape[2], y, view{}, b, addend)
	n.depth = axis{n: a.shape[2]}
	n.depth.step[kernel.A], n.depth.step[kernel.B] = a.stride(2), b.stride(1)
	c.tile(n, reused || b.buffer.constant)
	return y
}

// tile emits a nest of y = c + Σ a·b as tiles. With pack, it gathers each panel of b's columns
// into consecutive memory, as it does anyway where they are not contiguous.
func (c *compiler) tile(n nest, pack bool) {
	vectors := 0
	for _, t := range c.set.Tiles {
		if t.Rows > 1 == (n.rows.n > 1) {
			vectors = max(vectors, t.Vectors)
		}
	}
	panels, rest := n.splitCols(max(vectors, 1) * c.set.Lanes)
	for _, part := range []nest{panels, rest} {
		if part.empty() {
			continue
		}
		if pack || part.cols.n > 1 && part.cols.step[kernel.B] != 1 {
			c.pack(&part)
		}
		c.tileRows(part)
	}
}

// pack points n at a copy of its operand B that is in the order of n's loops.
func (c *compiler) pack(n *nest) {
	b, loops := n.operand(kernel.B)
	b = c.dense(b)
	n.at[kernel.B] = b.ref
	for i, x := range loops {
		x.step[kernel.B] = b.stride(i)
	}
}

// tileRows covers n, whose columns fit in one tile, with the tallest tiles.
func (c *compiler) tileRows(n nest) {
	set := c.set.For(n.cols.n)
	vectors := (n.cols.n + set.Lanes - 1) / set.Lanes
	tiles := slices.DeleteFunc(slices.Clone(set.Tiles), func(t kernel.Tile) bool { return t.Vectors != vectors })
	// With few rows, a shorter tile that leaves none over saves reading b again.
	const fewRows = 48
	if len(tiles) > 2 && n.rows.n < fewRows && n.rows.n%tiles[0].Rows != 0 && n.rows.n%tiles[1].Rows == 0 &&
		tiles[1].Rows*vectors >= busyAccumulators {
		tiles = tiles[1:]
	}
	for _, t := range tiles {
		var most nest
		most, n = n.splitRows(t.Rows)
		c.emit(t.Func, most)
	}
}

// busyAccumulators is how many independent sums keep two multiply-add units busy.
const busyAccumulators = 8
