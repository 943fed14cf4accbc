package main

import (
	"fmt"
	"slices"
)

// The registers of a tile.
const (
	tileY = firstFree + iota
	tileA
	tileC
	tileRowsLeft
	passesLeft
	depthLeft
	upperA // rows 0 to 3 of A, at the current depth
	lowerA // rows 4 to 7
	atB
	rowStep
	tripleRowStep
	depthStep = scratch // of A
)

var downA = strided{rowStep, tripleRowStep}

// tile holds rows × vectors of a product in registers. A small tile deals the terms out to
// several copies of its sums, so that a multiply-add need not wait for the one before.
type tile struct {
	*generator
	rows, vectors, copies int
}

func newTile(g *generator, rows, vectors int) tile {
	// busy is how many independent sums keep two multiply-add units at work.
	const busy = 8
	return tile{generator: g, rows: rows, vectors: vectors, copies: min(max(busy/(rows*vectors), 1), 4)}
}

func (g *generator) tileKernels(heights [][]int) {
	for rows := 8; rows > 0; rows-- {
		for vectors := 1; vectors <= widestRow; vectors++ {
			if rows == 1 || vectors <= len(heights) && slices.Contains(heights[vectors-1], rows) {
				t := newTile(g, rows, vectors)
				fmt.Fprintf(&g.tiles, "{%d, %d, %s},\n", rows, vectors, g.function(fmt.Sprintf("Tile%dx%d", rows, vectors), t.write))
			}
		}
	}
}

// Vector 0 holds an element of A, and the next ones a row of B. A tile of one row needs only one of those.
const elementA, rowB vec = 0, 1

func (t tile) sum(instance, row, vector int) vec {
	first := t.vectors + 1
	if t.rows == 1 {
		first = 2
	}
	return vec(first + (instance*t.rows+row)*t.vectors + vector)
}

func (t tile) vectorAt(base reg, vector int) mem {
	return mem{base: base, offset: vector * t.lanes() * floatBytes}
}

func (t tile) write() {
	t.argument(tileY, arguments[opY])
	t.argument(tileA, arguments[opA])
	t.argument(tileC, arguments[opC])
	t.loadInt(tileRowsLeft, length(rows))
	t.loadStride(downA, step(rows, opA))
	next := t.here("tile")
	t.ifBias(func(bias bool) {
		first := t.sum(0, 0, 0)
		if bias {
			t.eachC(func(sum vec) vec { return sum }, func(_, _ vec) {})
			first = t.sum(1, 0, 0)
		}
		for v := first; v < t.sum(t.copies, 0, 0); v++ {
			t.zero(v)
		}
	})
	t.multiply()
	for instance := 1; instance < t.copies; instance++ {
		t.eachSum(func(row, vector int) {
			t.binary(add, t.sum(0, row, vector), t.sum(0, row, vector), t.sum(instance, row, vector))
		})
	}
	t.ifBias(func(bias bool) {
		if !bias {
			t.eachC(func(vec) vec { return elementA }, func(sum, c vec) { t.binary(add, sum, sum, c) })
		}
	})
	t.storeY()
	for left := t.rows; left > 0; left -= min(left, 4) {
		t.address(tileA, mem{base: tileA, index: rowStep, scale: min(left, 4)})
	}
	t.countDown(tileRowsLeft, t.rows, next)
}

func (t tile) eachSum(f func(row, vector int)) {
	for row := range t.rows {
		for vector := range t.vectors {
			f(row, vector)
		}
	}
}

// multiply runs the loops over Passes and Depth.
func (t tile) multiply() {
	t.address(upperA, mem{base: tileA})
	t.argument(atB, arguments[opB])
	t.loadInt(passesLeft, length(passes))
	pass := t.here("pass")
	if t.rows > 4 {
		t.address(lowerA, downA.fourOn(upperA))
	}
	t.loadInt(depthLeft, length(depth))
	t.loadInt(depthStep, step(depth, opA))
	single, done := t.newLabel("single"), t.newLabel("done")
	if t.copies > 1 {
		t.jumpIf(depthLeft, isBelow, t.copies, single)
		several := t.here("several")
		for instance := range t.copies {
			t.term(instance)
		}
		t.addConst(depthLeft, -t.copies)
		t.jumpIf(depthLeft, isAtLeast, t.copies, several)
		t.jumpIf(depthLeft, isEqual, 0, done)
	}
	t.mark(single)
	t.term(0)
	t.countDown(depthLeft, 1, single)
	t.mark(done)
	t.nextPass(passesLeft, upperA, atB, pass)
}

// nextPass ends a loop over Passes, in which a and b have moved to the end of Depth.
func (g *generator) nextPass(left, a, b reg, pass label) {
	last := g.newLabel("last")
	g.jumpIf(left, isEqual, 1, last)
	for i, pointer := range []reg{a, b} {
		g.loadInt(scratch, length(depth))
		g.mulInt(scratch, step(depth, opA+i))
		g.subReg(pointer, scratch)
		g.addInt(pointer, step(passes, opA+i))
	}
	g.countDown(left, 1, pass)
	g.mark(last)
}

// term adds one column of A times one row of B to a copy of the sums, and moves on.
func (t tile) term(instance int) {
	if t.rows == 1 {
		t.splat(elementA, mem{base: upperA})
		for vector := range t.vectors {
			t.load(rowB, t.vectorAt(atB, vector))
			t.binary(mulAdd, t.sum(instance, 0, vector), elementA, rowB)
		}
	} else {
		t.outerProduct(instance)
	}
	t.addInt(atB, step(depth, opB))
	t.address(upperA, mem{base: upperA, index: depthStep, scale: 1})
	if t.rows > 4 {
		t.address(lowerA, mem{base: lowerA, index: depthStep, scale: 1})
	}
}

func (t tile) outerProduct(instance int) {
	for vector := range t.vectors {
		t.load(rowB+vec(vector), t.vectorAt(atB, vector))
	}
	for row := range t.rows {
		element := downA.from(upperA + reg(row/4))[row%4]
		if t.vectors == 1 {
			t.mulAddSplat(t.sum(instance, row, 0), rowB, element, elementA)
			continue
		}
		t.splat(elementA, element)
		for vector := range t.vectors {
			t.binary(mulAdd, t.sum(instance, row, vector), elementA, rowB+vec(vector))
		}
	}
}

// either writes two branches, of which the first runs if r is zero.
func (t tile) either(r reg, branch func(zero bool)) {
	zero, done := t.newLabel("zero"), t.newLabel("done")
	t.jumpIf(r, isEqual, 0, zero)
	branch(false)
	t.jump(done)
	t.mark(zero)
	branch(true)
	t.mark(done)
}

// ifBias writes a branch for a C that is constant along Rows or Cols, and one for any other. The sums begin at
// such a bias, which saves adding it. Any other C may be a state that dwarfs each term, and is added last.
func (t tile) ifBias(branch func(bias bool)) {
	if t.rows == 1 {
		branch(false)
		return
	}
	t.loadInt(scratch, step(rows, opC))
	t.mulInt(scratch, step(cols, opC))
	t.either(scratch, branch)
}

// eachC loads the C of each sum into the register that place gives, hands it to use, and moves C on.
func (t tile) eachC(place func(sum vec) vec, use func(sum, c vec)) {
	t.loadInt(scratch, step(cols, opC))
	t.either(scratch, func(constant bool) {
		t.eachSum(func(row, vector int) {
			sum := t.sum(0, row, vector)
			if constant {
				t.splat(place(sum), mem{base: tileC})
			} else {
				t.load(place(sum), t.vectorAt(tileC, vector))
			}
			if use(sum, place(sum)); vector == t.vectors-1 {
				t.addInt(tileC, step(rows, opC))
			}
		})
	})
}

func (t tile) storeY() {
	const lastLanes = depthLeft
	t.loadInt(lastLanes, length(cols))
	t.andConst(lastLanes, t.lanes()-1)
	t.either(lastLanes, func(whole bool) {
		if !whole {
			t.prepare(lastLanes)
		}
		t.eachSum(func(row, vector int) {
			last := vector == t.vectors-1
			if whole || !last {
				t.store(t.vectorAt(tileY, vector), t.sum(0, row, vector))
			} else {
				t.storePart(t.vectorAt(tileY, vector), t.sum(0, row, vector), lastLanes)
			}
			if last {
				t.addInt(tileY, step(rows, opY))
			}
		})
	})
}
