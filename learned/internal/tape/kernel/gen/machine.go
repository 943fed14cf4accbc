package main

const floatBytes = 4

// reg is one of 13 integer registers, from 1. A machine may overwrite scratch in any store.
type reg int

const (
	nest reg = iota + 1 // the *Nest
	scratch
	firstFree
)

// vec is a vector register, from 0. There are at least 16.
type vec int

// mem is the address base + index·scale + offset. The index may be left out.
type mem struct {
	base, index   reg
	scale, offset int
}

// The loops of a kernel.Nest, and its operands.
const (
	rows = iota
	cols
	depth
	passes
)

const (
	opY = iota
	opA
	opB
	opC
)

var arguments = [...]string{opY: "y+8", opA: "a+16", opB: "b+24", opC: "c+32"}

// length and step address the fields of a kernel.Axis.
func length(loop int) mem        { return mem{base: nest, offset: 40 * loop} }
func step(loop, operand int) mem { return mem{base: nest, offset: 40*loop + 8 + 8*operand} }

// operation is what a vector instruction does to each lane.
type operation int

const (
	add operation = iota
	sub
	mul
	div
	// above and below are max and min that give NaN if their second operand is.
	above
	below
	and
	or
	xor
	// less, equal and unequal give all ones or all zeros. Only unequal holds for NaN.
	less
	equal
	unequal
	// mulAdd and mulSub add the product to the destination, or subtract it.
	mulAdd
	mulSub
	// reduce is mulSub that never rounds the product, as taking whole periods off an argument needs.
	reduce
	// horner multiplies the destination by the first operand, and adds the second.
	horner

	// These take one operand.
	sqrt
	floor
	round
)

// condition compares an integer register with a number.
type condition int

const (
	isBelow condition = iota
	isAtLeast
	isEqual
)

// machine is an instruction set. Destinations come first, and may be sources too.
type machine interface {
	lanes() int
	vectors() int

	argument(d reg, name string)
	tableAddress(d reg)
	loadInt(d reg, m mem)
	address(d reg, m mem)
	zeroInt(d reg)
	addInt(d reg, m mem)
	mulInt(d reg, m mem)
	subReg(d, s reg)
	addConst(d reg, n int)
	andConst(d reg, n int)
	jump(to label)
	jumpIf(r reg, c condition, n int, to label)
	// countDown subtracts n from r, and jumps if r is still positive.
	countDown(r reg, n int, to label)
	leave()

	load(d vec, m mem)
	// splat loads one element into every lane.
	splat(d vec, m mem)
	store(m mem, s vec)
	storeOne(m mem, s vec)
	// storePart stores the first n lanes, 0 < n < lanes, and may spoil s. A call to prepare(n)
	// comes first, once for any number of them.
	storePart(m mem, s vec, n reg)
	prepare(n reg)

	zero(d vec)
	move(d, a vec)
	unary(op operation, d, a vec)
	binary(op operation, d, a, b vec)
	// mulAddSplat adds to d the product of a and one element. It may spoil temp.
	mulAddSplat(d, a vec, m mem, temp vec)
	// shift moves the bits of each lane left, or right if their number is negative.
	shift(d, a vec, bits int)
	// blend replaces mask by a where it is ones, and by b elsewhere.
	blend(mask, a, b vec)
	// exchange moves the lanes from distance to 2·distance−1 down to the first.
	exchange(d, a vec, distance int)
	// transpose copies a 4×4 block from the rows at from to the columns at to. It spoils vectors 0 to 7.
	transpose(to, from [4]mem)
}
