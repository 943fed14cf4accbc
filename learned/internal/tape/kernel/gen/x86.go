package main

import "fmt"

// x86 is what AVX2 and AVX-512 share.
type x86 struct {
	*listing
	letter string
	width  int
}

// BP is the frame pointer, and dynamic linking takes R15.
var x86Registers = [...]string{"", "AX", "BX", "CX", "DX", "SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13", "R14"}

func (x x86) r(r reg) string { return x86Registers[r] }
func (x x86) v(v vec) string { return fmt.Sprint(x.letter, int(v)) }
func xmm(v vec) string       { return fmt.Sprint("X", int(v)) }

func (x x86) m(m mem) string {
	text := fmt.Sprintf("%d(%s)", m.offset, x.r(m.base))
	if m.index != 0 {
		text += fmt.Sprintf("(%s*%d)", x.r(m.index), m.scale)
	}
	return text
}

func (x x86) lanes() int                  { return x.width }
func (x x86) argument(d reg, name string) { x.emit("MOVQ", name+"(FP)", x.r(d)) }
func (x x86) tableAddress(d reg)          { x.emit("LEAQ", x.symbol+"(SB)", x.r(d)) }
func (x x86) loadInt(d reg, m mem)        { x.emit("MOVQ", x.m(m), x.r(d)) }
func (x x86) address(d reg, m mem)        { x.emit("LEAQ", x.m(m), x.r(d)) }
func (x x86) zeroInt(d reg)               { x.emit("XORQ", x.r(d), x.r(d)) }
func (x x86) addInt(d reg, m mem)         { x.emit("ADDQ", x.m(m), x.r(d)) }
func (x x86) mulInt(d reg, m mem)         { x.emit("IMULQ", x.m(m), x.r(d)) }
func (x x86) subReg(d, s reg)             { x.emit("SUBQ", x.r(s), x.r(d)) }
func (x x86) addConst(d reg, n int)       { x.emit("ADDQ", immediate(n), x.r(d)) }
func (x x86) andConst(d reg, n int)       { x.emit("ANDQ", immediate(n), x.r(d)) }
func (x x86) jump(to label)               { x.emit("JMP", string(to)) }

func (x x86) jumpIf(r reg, c condition, n int, to label) {
	x.emit("CMPQ", x.r(r), immediate(n))
	x.emit([...]string{isBelow: "JLT", isAtLeast: "JGE", isEqual: "JEQ"}[c], string(to))
}

func (x x86) countDown(r reg, n int, to label) {
	x.emit("SUBQ", immediate(n), x.r(r))
	x.emit("JGT", string(to))
}

func (x x86) leave() {
	x.emit("VZEROUPPER")
	x.emit("RET")
}

func (x x86) load(d vec, m mem)     { x.emit("VMOVUPS", x.m(m), x.v(d)) }
func (x x86) splat(d vec, m mem)    { x.emit("VBROADCASTSS", x.m(m), x.v(d)) }
func (x x86) store(m mem, s vec)    { x.emit("VMOVUPS", x.v(s), x.m(m)) }
func (x x86) storeOne(m mem, s vec) { x.emit("VMOVSS", xmm(s), x.m(m)) }
func (x x86) move(d, a vec)         { x.emit("VMOVAPS", x.v(a), x.v(d)) }
func (x x86) zero(d vec)            { x.binary(xor, d, d, d) }

func (x x86) shift(d, a vec, bits int) {
	if bits < 0 {
		x.emit("VPSRLD", immediate(-bits), x.v(a), x.v(d))
	} else {
		x.emit("VPSLLD", immediate(bits), x.v(a), x.v(d))
	}
}

var x86Mnemonics = map[operation]string{
	add: "VADDPS", sub: "VSUBPS", mul: "VMULPS", div: "VDIVPS", above: "VMAXPS", below: "VMINPS",
	and: "VANDPS", or: "VORPS", xor: "VXORPS", mulAdd: "VFMADD231PS", mulSub: "VFNMADD231PS", reduce: "VFNMADD231PS", horner: "VFMADD213PS",
}

// x86Modes are the immediates of the comparing and rounding instructions.
var x86Modes = map[operation]string{less: "$0x11", equal: "$0x00", unequal: "$0x04", round: "$8", floor: "$9"}

func (x x86) binary(op operation, d, a, b vec) { x.emit(x86Mnemonics[op], x.v(b), x.v(a), x.v(d)) }

func (x x86) unaryWith(rounding string, op operation, d, a vec) {
	if op == sqrt {
		x.emit("VSQRTPS", x.v(a), x.v(d))
		return
	}
	x.emit(rounding, x86Modes[op], x.v(a), x.v(d))
}

func (x x86) exchange(d, a vec, distance int) {
	switch distance {
	case 8:
		x.emit("VEXTRACTF64X4", "$1", x.v(a), fmt.Sprint("Y", int(d)))
	case 4:
		x.emit("VEXTRACTF128", "$1", fmt.Sprint("Y", int(a)), xmm(d))
	default:
		x.emit("VPSRLDQ", immediate(distance*floatBytes), xmm(a), xmm(d))
	}
}

func (x x86) transpose(to, from [4]mem) {
	for i, m := range from {
		x.emit("VMOVUPS", x.m(m), xmm(vec(i)))
	}
	for i := range vec(4) {
		x.emit([]string{"VUNPCKLPS", "VUNPCKHPS"}[i%2], xmm(i|1), xmm(i&2), xmm(4+i))
	}
	for i := range vec(4) {
		x.emit([]string{"VUNPCKLPD", "VUNPCKHPD"}[i%2], xmm(6+i/2), xmm(4+i/2), xmm(i))
		x.emit("VMOVUPS", xmm(i), x.m(to[i]))
	}
}

// avx512 keeps in K1 the mask of a partial store.
type avx512 struct{ x86 }

func (x avx512) vectors() int                 { return 32 }
func (x avx512) unary(op operation, d, a vec) { x.unaryWith("VRNDSCALEPS", op, d, a) }

func (x avx512) binary(op operation, d, a, b vec) {
	if mode, ok := x86Modes[op]; ok {
		x.emit("VCMPPS", mode, x.v(b), x.v(a), "K2")
		x.emit("VPMOVM2D", "K2", x.v(d))
		return
	}
	x.x86.binary(op, d, a, b)
}

func (x avx512) mulAddSplat(d, a vec, m mem, _ vec) {
	x.emit("VFMADD231PS.BCST", x.m(m), x.v(a), x.v(d))
}

func (x avx512) blend(mask, a, b vec) { x.emit("VPTERNLOGD", "$0xca", x.v(b), x.v(a), x.v(mask)) }

func (x avx512) prepare(n reg) {
	x.emit("MOVQ", "$-1", x.r(scratch))
	x.emit("BZHIQ", x.r(n), x.r(scratch), x.r(scratch))
	x.emit("KMOVW", x.r(scratch), "K1")
}

func (x avx512) storePart(m mem, s vec, _ reg) { x.emit("VMOVUPS", x.v(s), "K1", x.m(m)) }

type avx2 struct{ x86 }

func (x avx2) vectors() int                 { return 16 }
func (x avx2) unary(op operation, d, a vec) { x.unaryWith("VROUNDPS", op, d, a) }

func (x avx2) binary(op operation, d, a, b vec) {
	if mode, ok := x86Modes[op]; ok {
		x.emit("VCMPPS", mode, x.v(b), x.v(a), x.v(d))
		return
	}
	x.x86.binary(op, d, a, b)
}

func (x avx2) mulAddSplat(d, a vec, m mem, temp vec) {
	x.splat(temp, m)
	x.binary(mulAdd, d, a, temp)
}

func (x avx2) blend(mask, a, b vec) { x.emit("VBLENDVPS", x.v(mask), x.v(a), x.v(b), x.v(mask)) }

func (x avx2) prepare(reg) {}

// storePart stores 4, 2 and 1 lanes by the bits of n, since VMASKMOVPS is slow on AMD processors.
func (x avx2) storePart(m mem, s vec, n reg) {
	x.address(scratch, m)
	for i, mnemonic := range []string{"VMOVUPS", "VMOVSD", "VMOVSS"} {
		count, skip := 4>>i, x.newLabel("skip")
		x.emit("TESTQ", immediate(count), x.r(n))
		x.emit("JEQ", string(skip))
		x.emit(mnemonic, xmm(s), x.m(mem{base: scratch}))
		if count > 1 {
			x.exchange(s, s, count)
			x.addConst(scratch, count*floatBytes)
		}
		x.mark(skip)
	}
}
