package main

// strided is two registers that hold a stride, and three times that.
type strided struct{ once, thrice reg }

func (g *generator) loadStride(s strided, m mem) {
	g.loadInt(s.once, m)
	g.address(s.thrice, mem{base: s.once, index: s.once, scale: 2})
}

// from returns four addresses, a stride apart.
func (s strided) from(base reg) [4]mem {
	return [4]mem{{base: base}, {base, s.once, 1, 0}, {base, s.once, 2, 0}, {base, s.thrice, 1, 0}}
}

// fourOn returns the address four strides on.
func (s strided) fourOn(base reg) mem { return mem{base, s.once, 4, 0} }

func (g *generator) transposeKernel() {
	const (
		rowY = firstFree + iota
		rowA
		atY
		atA
		rowsLeft
		colsLeft
		strides
	)
	downY, acrossA := strided{strides, strides + 1}, strided{strides + 2, strides + 3}
	g.kernel("Transpose", func() {
		g.argument(rowY, arguments[opY])
		g.argument(rowA, arguments[opA])
		g.loadStride(downY, step(rows, opY))
		g.loadStride(acrossA, step(cols, opA))
		g.loadInt(rowsLeft, length(rows))
		row := g.here("rows")
		g.address(atY, mem{base: rowY})
		g.address(atA, mem{base: rowA})
		g.loadInt(colsLeft, length(cols))
		block := g.here("block")
		g.transpose(downY.from(atY), acrossA.from(atA))
		g.addConst(atY, 4*floatBytes)
		g.address(atA, acrossA.fourOn(atA))
		g.countDown(colsLeft, 4, block)
		g.address(rowY, downY.fourOn(rowY))
		g.addConst(rowA, 4*floatBytes)
		g.countDown(rowsLeft, 4, row)
	})
}
