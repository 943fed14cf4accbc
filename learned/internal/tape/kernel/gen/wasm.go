package main

import (
	"fmt"
	"strings"
)

// wasm is WebAssembly with its 128-bit vectors. It is a stack machine, whose local variables stand for registers.
// It has no fused multiply-add. Its jumps are left for [structure] to rewrite.
type wasm struct{ *listing }

// do writes some instructions on one line.
func (w wasm) do(instructions ...string) { w.emit(strings.Join(instructions, "; ")) }

func getInt(r reg) string   { return fmt.Sprint("Get R", int(r)) }
func setInt(r reg) string   { return fmt.Sprint("Set R", int(r)) }
func getVec(v vec) string   { return fmt.Sprint("Get V", int(v)) }
func setVec(v vec) string   { return fmt.Sprint("Set V", int(v)) }
func constInt(n int) string { return "I64Const " + immediate(n) }

// with gives a store its offset, or an instruction its lane. The assembler reads those from a second operand, and
// for vectors ignores a lone one.
func with(instruction string, n int) string { return instruction + " $0, " + immediate(n) }

// sum pushes base + index·scale.
func (w wasm) sum(m mem) string {
	if m.index == 0 {
		return getInt(m.base)
	}
	return strings.Join([]string{getInt(m.base), getInt(m.index), constInt(m.scale), "I64Mul", "I64Add"}, "; ")
}

func (w wasm) pointer(m mem) string { return w.sum(m) + "; I32WrapI64" }

// read pushes what an instruction loads, and write stores what some instructions push.
func (w wasm) read(load string, m mem) string {
	return w.pointer(m) + "; " + load + " " + immediate(m.offset)
}

func (w wasm) write(store string, m mem, value ...string) {
	w.do(w.pointer(m), strings.Join(value, "; "), with(store, m.offset))
}

func (w wasm) update(d reg, operand, instruction string) {
	w.do(getInt(d), operand, instruction, setInt(d))
}

func (w wasm) lanes() int                  { return 4 }
func (w wasm) vectors() int                { return 16 }
func (w wasm) argument(d reg, name string) { w.emit("MOVD", name+"(FP)", fmt.Sprint("R", int(d))) }
func (w wasm) tableAddress(d reg)          { w.emit("MOVD", "$"+w.symbol+"(SB)", fmt.Sprint("R", int(d))) }
func (w wasm) loadInt(d reg, m mem)        { w.do(w.read("I64Load", m), setInt(d)) }
func (w wasm) address(d reg, m mem)        { w.do(w.sum(m), constInt(m.offset), "I64Add", setInt(d)) }
func (w wasm) zeroInt(d reg)               { w.do(constInt(0), setInt(d)) }
func (w wasm) addInt(d reg, m mem)         { w.update(d, w.read("I64Load", m), "I64Add") }
func (w wasm) mulInt(d reg, m mem)         { w.update(d, w.read("I64Load", m), "I64Mul") }
func (w wasm) subReg(d, s reg)             { w.update(d, getInt(s), "I64Sub") }
func (w wasm) addConst(d reg, n int)       { w.update(d, constInt(n), "I64Add") }
func (w wasm) andConst(d reg, n int)       { w.update(d, constInt(n), "I64And") }
func (w wasm) jump(to label)               { w.emit("Br", string(to)) }
func (w wasm) leave()                      { w.structure(); w.emit("RET") }

func (w wasm) jumpIf(r reg, c condition, n int, to label) {
	w.do(getInt(r), constInt(n), [...]string{isBelow: "I64LtS", isAtLeast: "I64GeS", isEqual: "I64Eq"}[c])
	w.emit("BrIf", string(to))
}

func (w wasm) countDown(r reg, n int, to label) {
	w.addConst(r, -n)
	w.jumpIf(r, isAtLeast, 1, to)
}

func lane(i int) string { return with("F32x4ExtractLane", i) }

func (w wasm) load(d vec, m mem)     { w.do(w.read("V128Load", m), setVec(d)) }
func (w wasm) splat(d vec, m mem)    { w.do(w.read("F32Load", m), "F32x4Splat", setVec(d)) }
func (w wasm) store(m mem, s vec)    { w.write("V128Store", m, getVec(s)) }
func (w wasm) storeOne(m mem, s vec) { w.write("F32Store", m, getVec(s), lane(0)) }
func (w wasm) prepare(reg)           {}

func (w wasm) storePart(m mem, s vec, n reg) {
	done := w.newLabel("stored")
	for i := range w.lanes() - 1 {
		if i > 0 {
			w.jumpIf(n, isEqual, i, done)
		}
		w.write("F32Store", m, getVec(s), lane(i))
		m.offset += floatBytes
	}
	w.mark(done)
}

var wasmInstructions = map[operation]string{
	add: "F32x4Add", sub: "F32x4Sub", mul: "F32x4Mul", div: "F32x4Div", above: "F32x4Pmax", below: "F32x4Pmin",
	and: "V128And", or: "V128Or", xor: "V128Xor", less: "F32x4Lt", equal: "F32x4Eq", unequal: "F32x4Ne",
	mulAdd: "F32x4Add", mulSub: "F32x4Sub", sqrt: "F32x4Sqrt", floor: "F32x4Floor", round: "F32x4Nearest",
}

func (w wasm) zero(d vec)                   { w.do("I32Const $0", "I32x4Splat", setVec(d)) }
func (w wasm) move(d, a vec)                { w.do(getVec(a), setVec(d)) }
func (w wasm) unary(op operation, d, a vec) { w.do(getVec(a), wasmInstructions[op], setVec(d)) }

var upperHalf = with("I64x2ExtractLane", 1) + "; I64x2Splat"

func (w wasm) binary(op operation, d, a, b vec) {
	switch op {
	case above, below:
		w.do(getVec(b), getVec(a), wasmInstructions[op], setVec(d))
	case mulAdd, mulSub:
		w.do(getVec(d), getVec(a), getVec(b), "F32x4Mul", wasmInstructions[op], setVec(d))
	case horner:
		w.do(getVec(d), getVec(a), "F32x4Mul", getVec(b), "F32x4Add", setVec(d))
	case reduce:
		// The product is exact in float64, two lanes at a time.
		for _, half := range []string{"", upperHalf + "; "} {
			widen := half + "F64x2PromoteLowF32x4"
			w.do(getVec(d), widen, getVec(a), widen, getVec(b), widen, "F64x2Mul", "F64x2Sub", "F32x4DemoteF64x2Zero")
		}
		w.do(with("I64x2ExtractLane", 0), with("I64x2ReplaceLane", 1), setVec(d))
	default:
		w.do(getVec(a), getVec(b), wasmInstructions[op], setVec(d))
	}
}

func (w wasm) mulAddSplat(d, a vec, m mem, temp vec) {
	w.splat(temp, m)
	w.binary(mulAdd, d, a, temp)
}

func (w wasm) shift(d, a vec, bits int) {
	instruction := "I32x4Shl"
	if bits < 0 {
		instruction, bits = "I32x4ShrU", -bits
	}
	w.do(getVec(a), "I32Const "+immediate(bits), instruction, setVec(d))
}

func (w wasm) blend(mask, a, b vec) {
	w.do(getVec(a), getVec(b), getVec(mask), "V128Bitselect", setVec(mask))
}

func (w wasm) exchange(d, a vec, distance int) {
	w.do(getVec(a), [...]string{1: lane(1) + "; F32x4Splat", 2: upperHalf}[distance], setVec(d))
}

func (w wasm) transpose(to, from [4]mem) {
	for i, m := range from {
		w.load(vec(i), m)
	}
	for j, m := range to {
		for i := range from {
			w.write("F32Store", m, getVec(vec(i)), lane(j))
			m.offset += floatBytes
		}
	}
}
