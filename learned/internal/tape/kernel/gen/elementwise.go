package main

// The registers of the element-wise and row kernels. The pointers and the steps along Cols are
// indexed by operand.
const (
	table reg = firstFree + iota
	rowsLeft
	colsLeft
	column // in bytes
	pointers
	colSteps = pointers + opC
)

// A formula finds its operands in a, b and c, which it must keep, and leaves its result in y.
// The rest are its own.
const (
	y vec = iota
	a
	b
	c
	t0
	t1
	t2
	t3
	// loaded holds the latest constant.
	loaded
	firstResident
)

const signBit = 1 << 31

func (g *generator) elementwiseKernels() {
	one := func(op operation) func() { return func() { g.unary(op, y, a) } }
	two := func(op operation) func() { return func() { g.binary(op, y, a, b) } }
	indicator := func(op operation) func() {
		return func() { g.binary(op, y, a, b); g.binary(and, y, y, g.number(1)) }
	}
	accumulate := func(op operation) func() {
		return func() { g.move(y, c); g.binary(op, y, a, b) }
	}
	for _, k := range []struct {
		op       string
		operands int
		formula  func()
	}{
		{"Copy", 1, func() { g.move(y, a) }},
		{"Neg", 1, func() { g.binary(xor, y, a, g.word(loaded, signBit)) }},
		{"Abs", 1, func() { g.binary(and, y, a, g.word(loaded, signBit-1)) }},
		{"Sqrt", 1, one(sqrt)},
		{"Floor", 1, one(floor)},
		{"Round", 1, one(round)},
		{"Sign", 1, g.sign},
		{"Exp", 1, g.exp},
		{"Log", 1, g.log},
		{"Tanh", 1, g.tanh},
		{"Sin", 1, func() { g.sinusoid(0) }},
		{"Cos", 1, func() { g.sinusoid(0.5) }},
		{"Sigmoid", 1, g.sigmoid},
		{"SiLU", 1, g.silu},
		{"SiLUGrad", 2, g.siluGrad},
		{"Add", 2, two(add)},
		{"Sub", 2, two(sub)},
		{"Mul", 2, two(mul)},
		{"Div", 2, two(div)},
		{"Min", 2, func() { g.extreme(below, y, a, b, t0) }},
		{"Max", 2, func() { g.extreme(above, y, a, b, t0) }},
		{"Less", 2, indicator(less)},
		{"Equal", 2, indicator(equal)},
		{"MulAdd", 3, accumulate(mulAdd)},
		{"MulSub", 3, accumulate(mulSub)},
		{"Where", 3, func() { g.binary(equal, y, a, g.number(0)); g.blend(y, c, b) }},
	} {
		g.kernel(k.op, func() { g.mapRows(k.operands, k.formula) })
	}
}

// enterRows loads the registers that eachRow needs.
func (g *generator) enterRows(operands int) {
	g.tableAddress(table)
	g.loadInt(rowsLeft, length(rows))
	for i := range operands + 1 {
		g.argument(pointers+reg(i), arguments[i])
	}
}

// eachRow runs body on each of Rows, with the pointers at its start.
func (g *generator) eachRow(operands int, body func()) {
	row := g.here("row")
	g.loadInt(colsLeft, length(cols))
	g.zeroInt(column)
	body()
	for i := range operands + 1 {
		g.addInt(pointers+reg(i), step(rows, i))
	}
	g.countDown(rowsLeft, 1, row)
}

// current addresses an operand at the current column.
func current(operand int) mem { return mem{base: pointers + reg(operand), index: column, scale: 1} }

// mapRows applies a formula to each element.
func (g *generator) mapRows(operands int, formula func()) {
	g.enterRows(operands)
	m, most := g.goAbreast(formula)
	for i := opA; i <= operands; i++ {
		g.loadInt(colSteps+reg(i), step(cols, i))
	}
	g.eachRow(operands, func() {
		few, part, done := g.newLabel("few"), g.newLabel("part"), g.newLabel("done")
		g.jumpIf(colsLeft, isBelow, most*g.lanes(), few)
		m.count = most
		several := g.mapVectors(operands, formula)
		g.store(current(opY), y)
		g.addConst(column, most*g.lanes()*floatBytes)
		g.addConst(colsLeft, -most*g.lanes())
		g.jumpIf(colsLeft, isAtLeast, most*g.lanes(), several)
		g.jumpIf(colsLeft, isEqual, 0, done)

		g.mark(few)
		m.count = 1
		single := g.mapVectors(operands, formula)
		g.jumpIf(colsLeft, isBelow, g.lanes(), part)
		g.store(current(opY), y)
		g.addConst(column, g.lanes()*floatBytes)
		g.countDown(colsLeft, g.lanes(), single)
		g.jump(done)
		g.mark(part)
		g.prepare(colsLeft)
		g.storePart(current(opY), y, colsLeft)
		g.mark(done)
	})
	g.machine = m.machine
}

// mapVectors begins a loop that computes y, and returns its label. An operand that is constant along the row is
// loaded before the loop.
func (g *generator) mapVectors(operands int, formula func()) label {
	for i := opA; i <= operands; i++ {
		g.splat(vec(i), mem{base: pointers + reg(i)})
	}
	loop := g.here("vectors")
	for i := opA; i <= operands; i++ {
		constant := g.newLabel("constant")
		g.jumpIf(colSteps+reg(i), isEqual, 0, constant)
		g.load(vec(i), current(i))
		g.mark(constant)
	}
	formula()
	return loop
}

// extreme sets d to the max or min of p and q, or to NaN if either is.
func (g *generator) extreme(op operation, d, p, q, temp vec) {
	g.binary(unequal, temp, p, p)
	g.binary(op, d, p, q)
	g.binary(or, d, d, temp)
}

// clamp limits s and keeps NaN.
func (g *generator) clamp(d, s vec, low, high float32) {
	g.binary(above, d, g.number(low), s)
	g.binary(below, d, g.number(high), d)
}

// sign scales the least number up past 1, then clamps.
func (g *generator) sign() {
	g.binary(mul, y, a, g.number(0x1p126))
	g.binary(mul, y, y, g.number(0x1p126))
	g.clamp(y, y, -1, 1)
}
