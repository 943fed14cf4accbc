package tape

import (
	"math"
	"slices"

	"github.com/doppel/doppel/learned/internal/tape/kernel"
)

// A nest of y = c + Σ a·b is cut into panels of columns, and each panel into blocks of rows that a kernel holds in
// registers. The cut is chosen by a rough count of cycles, for a processor that does two loads and two
// multiply-adds in each. The count depends on nothing but the nest and the set of kernels, so neither do the bits.

// tiling is a way to cut a nest.
type tiling struct {
	// dots puts the vectors along Depth, and not along Cols.
	dots bool
	// width is the number of columns in a panel.
	width int
}

// block is a kernel for some rows of a panel, with the cycles that it takes for them.
type block struct {
	rows   int
	cycles float64
	kernel kernel.Func
}

// The cycles that a kernel spends on a block whatever its size, and on each sum that it stores.
const blockCycles, tileSumCycles, dotSumCycles = 10, 1, 3.5

// termCycles is the cost of a term of each of rows × cols sums. The more sums, the less a late load holds them up.
func termCycles(rows, cols int) float64 { return float64(max(rows*cols, rows+cols+1))/2 + 0.25 }

// blocks lists the kernels for a panel of n with so many columns, tallest first.
func (c *compiler) blocks(n *nest, dots bool, cols int) (blocks []block) {
	add := func(rows, across, terms int, sumCycles float64, f kernel.Func) {
		if rows <= n.rows.n {
			cycles := float64(n.passes.n)*float64(terms)*termCycles(rows, across) + sumCycles*float64(rows*across) + blockCycles
			blocks = append(blocks, block{rows, cycles, f})
		}
	}
	if dots {
		for _, d := range c.set.Dots {
			if d.Cols == cols {
				add(d.Rows, cols, (n.depth.n+c.set.Lanes-1)/c.set.Lanes, dotSumCycles, d.Func)
			}
		}
		return blocks
	}
	set := c.set.For(cols)
	for _, t := range set.Tiles {
		if t.Vectors == (cols+set.Lanes-1)/set.Lanes {
			add(t.Rows, t.Vectors, n.depth.n, tileSumCycles, t.Func)
		}
	}
	return blocks
}

// cover returns how many of the rows the first of some blocks should take, and the cycles for them all. The
// last block has one row. A tall block may leave more than it must, if a shorter one then leaves none.
func cover(blocks []block, rows int) (taken int, cycles float64) {
	first := blocks[0]
	most := rows / first.rows
	if rows%first.rows == 0 {
		return rows, float64(most) * first.cycles
	}
	cycles = math.Inf(1)
	for count := most; count >= max(most-1, 0); count-- {
		_, rest := cover(blocks[1:], rows-count*first.rows)
		if total := float64(count)*first.cycles + rest; total < cycles {
			taken, cycles = count*first.rows, total
		}
	}
	return taken, cycles
}

// plan returns the quickest tiling of n, and its cycles.
func (c *compiler) plan(n nest) (best tiling, least float64) {
	var choices []tiling
	for _, t := range c.set.Tiles {
		if t.Rows > 1 == (n.rows.n > 1) || len(c.set.Tiles) == 1 {
			choices = append(choices, tiling{width: t.Vectors * c.set.Lanes})
		}
	}
	if dots := c.set.Dots; len(dots) > 0 && n.depth.n >= c.set.Lanes && n.depth.step[kernel.A] == 1 {
		choices = append(choices, tiling{true, dots[len(dots)-1].Cols})
	}
	least = math.Inf(1)
	for i, t := range choices {
		if slices.Contains(choices[:i], t) {
			continue
		}
		if cycles := c.tilingCycles(&n, t); cycles <= least {
			best, least = t, cycles
		}
	}
	return best, least
}

func (c *compiler) tilingCycles(n *nest, t tiling) (cycles float64) {
	for _, part := range []struct{ count, cols int }{{n.cols.n / t.width, t.width}, {1, n.cols.n % t.width}} {
		if part.count > 0 && part.cols > 0 {
			_, each := cover(c.blocks(n, t.dots, part.cols), n.rows.n)
			cycles += float64(part.count) * each
		}
	}
	moved := 0.0
	if x := t.vectorLoop(n); x.n > 1 && x.step[kernel.B] != 1 && !n.at[kernel.B].buffer.constant {
		moved = moveCycles * float64(n.passes.n) * float64(n.depth.n) * float64(n.cols.n)
	}
	for _, x := range n.outer {
		if cycles *= float64(x.n); x.step[kernel.B] != 0 {
			moved *= float64(x.n)
		}
	}
	return cycles + moved
}

// vectorLoop returns the loop of n along which B must be contiguous.
func (t tiling) vectorLoop(n *nest) *axis {
	if t.dots {
		return &n.depth
	}
	return &n.cols
}

// tile emits a nest of y = c + Σ a·b. With pack, it gathers each panel of b's columns into consecutive
// memory. It does so anyway where the vectors would not be contiguous, or the panel would not stay in the cache.
func (c *compiler) tile(n nest, pack bool) {
	t, _ := c.plan(n)
	depth := t.depth(&n)
	first := n
	first.depth.n = (n.depth.n-1)%depth + 1
	c.panels(first, t, pack)
	if n.skip(&n.depth, first.depth.n); n.depth.n == 0 {
		return
	}
	n.outer = append(slices.Clone(n.outer), axis{n.depth.n / depth, n.depth.times(depth).step})
	n.depth.n, n.at[kernel.C] = depth, n.at[kernel.Y]
	for _, x := range n.loops() {
		x.step[kernel.C] = x.step[kernel.Y]
	}
	c.panels(n, t, pack)
}

// depth returns how many terms of n to add at a time, so that what many rows read again stays in the first-level
// cache. The parts are as even as may be, and the first is the shortest.
func (t tiling) depth(n *nest) int {
	most := 384
	switch {
	case n.rows.n < manyRows || n.passes.n > 1 || t.dots:
		return n.depth.n
	case n.depth.step[kernel.A] != 1:
		most = 128
	}
	parts := (n.depth.n + most - 1) / most
	return (n.depth.n + parts - 1) / parts
}

// manyRows is how many rows make it worth keeping a panel in the cache.
const manyRows = 16

func (c *compiler) panels(n nest, t tiling, pack bool) {
	panels, rest := n.splitCols(t.width)
	for _, part := range []nest{panels, rest} {
		if part.empty() {
			continue
		}
		if x := t.vectorLoop(&part); x.n > 1 && x.step[kernel.B] != 1 || !t.dots && (pack || part.thrashes()) {
			c.pack(&part, t)
		}
		for blocks := c.blocks(&part, t.dots, part.cols.n); !part.empty(); blocks = blocks[1:] {
			taken, _ := cover(blocks, part.rows.n)
			most := part
			most.rows.n, most.cycles = taken, float64(taken/blocks[0].rows)*blocks[0].cycles
			c.emit(blocks[0].kernel, most)
			part.skip(&part.rows, taken)
		}
	}
}

// thrashes reports whether n reads a panel of B many times, and more of its rows lie in one set of the
// first-level cache than a set holds.
func (n *nest) thrashes() bool {
	const page, ways = 1024, 8
	step := n.depth.step[kernel.B]
	return n.rows.n >= manyRows && step > 0 && step%(page/2) == 0 && n.depth.n > 2*ways
}

// pack points n at a copy of its operand B that is in the order in which t reads it.
func (c *compiler) pack(n *nest, t tiling) {
	n.outer = slices.Clone(n.outer)
	inner := t.vectorLoop(n)
	loops := append(slices.DeleteFunc(n.loops(), func(x *axis) bool { return x.step[kernel.B] == 0 || x == inner }), inner)
	b := view{ref: n.at[kernel.B]}
	for _, x := range loops {
		b.shape, b.strides = append(b.shape, x.n), append(b.strides, x.step[kernel.B])
	}
	b = c.dense(b)
	n.at[kernel.B] = b.ref
	for i, x := range loops {
		x.step[kernel.B] = b.stride(i)
	}
}
