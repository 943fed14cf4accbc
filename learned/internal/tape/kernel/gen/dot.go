package main

import "fmt"

// The registers of a dot tile.
const (
	dotY = firstFree + iota
	dotA
	dotC
	dotRowsLeft
	dotPassesLeft
	dotDepthLeft
	alongA
	alongB
	dotRowStep
	dotColStep
	dotTripleColStep
)

// The most rows and columns of a dot tile. With a vector for each row of A and one for B, they fill 16 registers.
const dotRows, dotCols = 3, 4

// dot holds a vector of partial sums for each of rows × cols elements of a product. Its vectors run along Depth.
type dot struct {
	*generator
	rows, cols int
}

func (g *generator) dotKernels() {
	for _, rows := range []int{dotRows, 1} {
		for cols := 1; cols <= dotCols; cols++ {
			fmt.Fprintf(&g.dots, "{%d, %d, %s},\n", rows, cols, g.function(fmt.Sprintf("Dot%dx%d", rows, cols), dot{g, rows, cols}.write))
		}
	}
}

// Vectors 0 to 2 hold A's rows, and the next a column of B.
const columnB vec = dotRows

func (d dot) sum(row, col int) vec { return columnB + 1 + vec(row*d.cols+col) }

func (d dot) write() {
	d.argument(dotY, arguments[opY])
	d.argument(dotA, arguments[opA])
	d.argument(dotC, arguments[opC])
	d.loadInt(dotRowsLeft, length(rows))
	d.loadInt(dotRowStep, step(rows, opA))
	d.loadStride(strided{dotColStep, dotTripleColStep}, step(cols, opB))
	next := d.here("tile")
	for v := d.sum(0, 0); v < d.sum(d.rows, 0); v++ {
		d.zero(v)
	}
	d.multiply()
	for row := range d.rows {
		d.storeRow(row)
		d.address(dotA, mem{base: dotA, index: dotRowStep, scale: 1})
	}
	d.countDown(dotRowsLeft, d.rows, next)
}

// multiply runs the loops over Passes and Depth. A last vector that is not whole is taken to end where Depth
// does, with the lanes that it has in common with the one before it cleared.
func (d dot) multiply() {
	d.address(alongA, mem{base: dotA})
	d.argument(alongB, arguments[opB])
	d.loadInt(dotPassesLeft, length(passes))
	pass, whole := d.here("pass"), d.newLabel("whole")
	d.loadInt(dotDepthLeft, length(depth))
	vector := d.here("vector")
	d.term(func(vec) {})
	d.addConst(alongA, d.lanes()*floatBytes)
	d.addConst(alongB, d.lanes()*floatBytes)
	d.addConst(dotDepthLeft, -d.lanes())
	d.jumpIf(dotDepthLeft, isAtLeast, d.lanes(), vector)
	d.jumpIf(dotDepthLeft, isEqual, 0, whole)
	d.tableAddress(scratch)
	for _, pointer := range []reg{alongA, alongB} {
		d.address(pointer, mem{base: pointer, index: dotDepthLeft, scale: floatBytes, offset: -d.lanes() * floatBytes})
	}
	d.term(func(row vec) {
		d.load(columnB, mem{base: scratch, index: dotDepthLeft, scale: floatBytes, offset: onesOffset - d.lanes()*floatBytes})
		d.binary(and, row, row, columnB)
	})
	d.addConst(alongA, d.lanes()*floatBytes)
	d.addConst(alongB, d.lanes()*floatBytes)
	d.mark(whole)
	d.nextPass(dotPassesLeft, alongA, alongB, pass)
}

// term adds the products of one vector of each row of A, as mask leaves it, and of each column of B.
func (d dot) term(mask func(row vec)) {
	for row := range vec(d.rows) {
		d.load(row, strided{once: dotRowStep}.from(alongA)[row])
		mask(row)
	}
	for col := range d.cols {
		d.load(columnB, strided{dotColStep, dotTripleColStep}.from(alongB)[col])
		for row := range d.rows {
			d.binary(mulAdd, d.sum(row, col), vec(row), columnB)
		}
	}
}

// storeRow adds up the lanes of each sum in a row, and C, and moves Y and C on.
func (d dot) storeRow(row int) {
	d.address(alongA, mem{base: dotC})
	for col := range d.cols {
		sum := d.sum(row, col)
		for distance := d.lanes() / 2; distance > 0; distance /= 2 {
			d.exchange(columnB, sum, distance)
			d.binary(add, sum, sum, columnB)
		}
		d.splat(columnB, mem{base: alongA})
		d.binary(add, sum, sum, columnB)
		d.storeOne(mem{base: dotY, offset: col * floatBytes}, sum)
		d.addInt(alongA, step(cols, opC))
	}
	d.addInt(dotY, step(rows, opY))
	d.addInt(dotC, step(rows, opC))
}
