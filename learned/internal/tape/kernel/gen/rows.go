package main

import "math"

// fold is a way to reduce a row.
type fold struct {
	op       string
	operands int
	identity float32
	combine  func(total, x vec)
}

func (g *generator) rowKernels() {
	sum := func(total, x vec) { g.binary(add, total, total, x) }
	// The running total comes second, where a NaN passes with no delay.
	extreme := func(op operation) func(total, x vec) {
		return func(total, x vec) { g.extreme(op, total, x, total, loaded) }
	}
	for _, f := range []fold{
		{"RowSum", 1, 0, sum},
		{"RowDot", 2, 0, sum},
		{"RowMax", 1, float32(math.Inf(-1)), extreme(above)},
		{"RowMin", 1, float32(math.Inf(1)), extreme(below)},
	} {
		g.kernel(f.op, func() {
			g.enterRows(f.operands)
			g.eachRow(f.operands, func() { g.foldRow(f) })
		})
	}
}

// foldRow reduces a row: four vectors at a time into separate totals, then one at a time, then
// the last lanes, then across the lanes.
func (g *generator) foldRow(f fold) {
	totals := []vec{t0, t1, t2, t3}
	term := func() vec {
		g.load(a, current(opA))
		if f.operands == 2 {
			g.load(b, current(opB))
			g.binary(mul, a, a, b)
		}
		g.addConst(column, g.lanes()*floatBytes)
		return a
	}
	g.set(t0, f.identity)
	for _, totals := range [][]vec{totals, totals[:1]} {
		done, count := g.newLabel("done"), len(totals)*g.lanes()
		g.jumpIf(colsLeft, isBelow, count, done)
		for _, total := range totals[1:] {
			g.set(total, f.identity)
		}
		loop := g.here("vectors")
		for _, total := range totals {
			f.combine(total, term())
		}
		g.addConst(colsLeft, -count)
		g.jumpIf(colsLeft, isAtLeast, count, loop)
		for _, total := range totals[1:] {
			f.combine(t0, total)
		}
		g.mark(done)
	}
	across := g.newLabel("across")
	g.jumpIf(colsLeft, isEqual, 0, across)
	g.zeroInt(scratch)
	g.subReg(scratch, colsLeft)
	g.load(c, mem{base: table, index: scratch, scale: floatBytes, offset: zerosOffset})
	g.blend(c, term(), g.number(f.identity))
	f.combine(t0, c)
	g.mark(across)
	for distance := g.lanes() / 2; distance > 0; distance /= 2 {
		g.exchange(a, t0, distance)
		f.combine(t0, a)
	}
	g.storeOne(mem{base: pointers + opY}, t0)
}
