package main

import (
	"fmt"
	"math/bits"
)

// neon is arm64's vector instruction set. It forms addresses in neonTemp.
type neon struct{ *listing }

const (
	neonTemp           = "R14"
	neonTempVector vec = 31
)

func (n neon) r(r reg) string { return fmt.Sprint("R", int(r)) }

// The ways to name a vector register: as four floats, as bytes, and as a scalar.
func floats(v vec) string { return fmt.Sprintf("V%d.S4", v) }
func octets(v vec) string { return fmt.Sprintf("V%d.B16", v) }
func scalar(v vec) string { return fmt.Sprint("F", int(v)) }

// sum returns a register that holds base + index·scale, which is d if that takes an instruction.
func (n neon) sum(d string, m mem) string {
	if m.index == 0 {
		return n.r(m.base)
	}
	n.emit("ADD", fmt.Sprintf("%s<<%d", n.r(m.index), bits.TrailingZeros(uint(m.scale))), n.r(m.base), d)
	return d
}

func (n neon) m(m mem) string { return fmt.Sprintf("%d(%s)", m.offset, n.sum(neonTemp, m)) }

func (n neon) lanes() int                  { return 4 }
func (n neon) vectors() int                { return int(neonTempVector) }
func (n neon) argument(d reg, name string) { n.emit("MOVD", name+"(FP)", n.r(d)) }
func (n neon) tableAddress(d reg)          { n.emit("MOVD", "$"+n.symbol+"(SB)", n.r(d)) }
func (n neon) loadInt(d reg, m mem)        { n.emit("MOVD", n.m(m), n.r(d)) }
func (n neon) zeroInt(d reg)               { n.emit("MOVD", "ZR", n.r(d)) }
func (n neon) addInt(d reg, m mem)         { n.withMemory("ADD", d, m) }
func (n neon) mulInt(d reg, m mem)         { n.withMemory("MUL", d, m) }
func (n neon) subReg(d, s reg)             { n.emit("SUB", n.r(s), n.r(d)) }
func (n neon) addConst(d reg, k int)       { n.emit("ADD", immediate(k), n.r(d)) }
func (n neon) andConst(d reg, k int)       { n.emit("AND", immediate(k), n.r(d)) }
func (n neon) jump(to label)               { n.emit("B", string(to)) }
func (n neon) leave()                      { n.emit("RET") }

func (n neon) withMemory(mnemonic string, d reg, m mem) {
	n.emit("MOVD", n.m(m), neonTemp)
	n.emit(mnemonic, neonTemp, n.r(d))
}

func (n neon) address(d reg, m mem) {
	if base := n.sum(n.r(d), m); base != n.r(d) || m.offset != 0 {
		n.emit("ADD", immediate(m.offset), base, n.r(d))
	}
}

func (n neon) jumpIf(r reg, c condition, k int, to label) {
	n.emit("CMP", immediate(k), n.r(r))
	n.emit([...]string{isBelow: "BLT", isAtLeast: "BGE", isEqual: "BEQ"}[c], string(to))
}

func (n neon) countDown(r reg, k int, to label) {
	n.emit("SUBS", immediate(k), n.r(r))
	n.emit("BGT", string(to))
}

func (n neon) load(d vec, m mem)     { n.emit("FMOVQ", n.m(m), scalar(d)) }
func (n neon) store(m mem, s vec)    { n.emit("FMOVQ", scalar(s), n.m(m)) }
func (n neon) storeOne(m mem, s vec) { n.emit("FMOVS", scalar(s), n.m(m)) }

func (n neon) splat(d vec, m mem) {
	base := n.sum(neonTemp, m)
	if m.offset != 0 {
		n.emit("ADD", immediate(m.offset), base, neonTemp)
		base = neonTemp
	}
	n.emit("VLD1R", "("+base+")", "["+floats(d)+"]")
}

func (n neon) prepare(reg) {}

func (n neon) storePart(m mem, s vec, count reg) {
	one, done := n.newLabel("one"), n.newLabel("stored")
	n.address(scratch, m)
	n.emit("TBZ", "$1", n.r(count), string(one))
	n.emit("FMOVD.P", scalar(s), "8("+n.r(scratch)+")")
	n.emit("TBZ", "$0", n.r(count), string(done))
	n.exchange(s, s, 2)
	n.mark(one)
	n.storeOne(mem{base: scratch}, s)
	n.mark(done)
}

var neonMnemonics = map[operation]string{
	add: "VFADD", sub: "VFSUB", mul: "VFMUL", div: "VFDIV", above: "VFMAX", below: "VFMIN",
	and: "VAND", or: "VORR", xor: "VEOR", less: "VFCMGT", equal: "VFCMEQ", mulAdd: "VFMLA", mulSub: "VFMLS", reduce: "VFMLS",
	sqrt: "VFSQRT", floor: "VFRINTM", round: "VFRINTN",
}

func (n neon) move(d, a vec)                { n.emit("VMOV", octets(a), octets(d)) }
func (n neon) zero(d vec)                   { n.emit("VMOVI", "$0", octets(d)) }
func (n neon) unary(op operation, d, a vec) { n.emit(neonMnemonics[op], floats(a), floats(d)) }

func (n neon) binary(op operation, d, a, b vec) {
	switch op {
	case and, or, xor:
		n.emit(neonMnemonics[op], octets(b), octets(a), octets(d))
	case less:
		n.emit(neonMnemonics[op], floats(a), floats(b), floats(d))
	case horner:
		n.move(neonTempVector, d)
		n.move(d, b)
		n.binary(mulAdd, d, a, neonTempVector)
	case unequal:
		n.binary(equal, d, a, b)
		n.emit("VNOT", octets(d), octets(d))
	default:
		n.emit(neonMnemonics[op], floats(b), floats(a), floats(d))
	}
}

func (n neon) mulAddSplat(d, a vec, m mem, temp vec) {
	n.splat(temp, m)
	n.binary(mulAdd, d, a, temp)
}

func (n neon) shift(d, a vec, k int) {
	if k < 0 {
		n.emit("VUSHR", immediate(-k), floats(a), floats(d))
	} else {
		n.emit("VSHL", immediate(k), floats(a), floats(d))
	}
}

func (n neon) blend(mask, a, b vec) { n.emit("VBSL", octets(b), octets(a), octets(mask)) }

func (n neon) exchange(d, a vec, distance int) {
	n.emit("VEXT", immediate(distance*floatBytes), octets(a), octets(a), octets(d))
}

func (n neon) transpose(to, from [4]mem) {
	zips := []string{"VZIP1", "VZIP2"}
	for i, m := range from {
		n.load(vec(i), m)
	}
	for i := range vec(4) {
		n.emit(zips[i%2], floats(2+i/2), floats(i/2), floats(4+i))
	}
	for i := range vec(4) {
		n.emit(zips[i%2], floats(6+i/2), floats(4+i/2), floats(i))
		n.store(to[i], i)
	}
}
