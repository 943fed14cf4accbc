package record

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/internal/tape"
)

// writer builds a tape in which no two ops are the same, and no op has only constant operands
// unless its result is larger than they are. Ops are named by their index.
type writer struct {
	tape  tape.Tape
	known map[string]int
}

func (w *writer) op(x int) tape.Op  { return w.tape.Ops[x] }
func (w *writer) shape(x int) []int { return w.tape.Ops[x].Shape }

func (w *writer) input(shape []int) int {
	w.tape.Inputs = append(w.tape.Inputs, len(w.tape.Ops))
	w.tape.Ops = append(w.tape.Ops, tape.Op{Kind: tape.Input, Shape: slices.Clone(shape)})
	return len(w.tape.Ops) - 1
}

// constant keeps data. If its elements are all the same, the tape holds only one.
func (w *writer) constant(data []float32, shape ...int) int {
	differs := func(x float32) bool { return math.Float32bits(x) != math.Float32bits(data[0]) }
	if len(data) > 1 && !slices.ContainsFunc(data, differs) {
		return w.fill(data[0], shape)
	}
	return w.intern(tape.Op{Kind: tape.Const, Shape: shape, Data: data})
}

func (w *writer) scalar(x float32) int { return w.constant([]float32{x}) }

func (w *writer) fill(x float32, shape []int) int {
	return w.broadcast(w.constant([]float32{x}, ones(len(shape))...), shape)
}

// uniform returns the value of each element of x, if that is one known number.
func (w *writer) uniform(x int) (float32, bool) {
	op := w.op(w.unbroadcast(x))
	if len(op.Data) != 1 {
		return 0, false
	}
	return op.Data[0], true
}

// is reports whether each element of x is known to equal number.
func (w *writer) is(x int, number float32) bool {
	value, ok := w.uniform(x)
	return ok && value == number
}

// add returns the op of the given kind, shape, attributes and operands.
func (w *writer) add(kind tape.Kind, shape, attr []int, in ...int) int {
	return w.intern(tape.Op{Kind: kind, Shape: shape, Attr: attr, In: in})
}

func (w *writer) intern(op tape.Op) int {
	key := []byte{byte(op.Kind)}
	for _, list := range [][]int{op.In, op.Shape, op.Attr} {
		key = binary.AppendVarint(key, int64(len(list)))
		for _, n := range list {
			key = binary.AppendVarint(key, int64(n))
		}
	}
	for _, x := range op.Data {
		key = binary.LittleEndian.AppendUint32(key, math.Float32bits(x))
	}
	x, ok := w.known[string(key)]
	if ok {
		return x
	}
	if w.foldable(op) {
		x = w.fold(op)
	} else {
		op.In, op.Shape, op.Attr = slices.Clone(op.In), slices.Clone(op.Shape), slices.Clone(op.Attr)
		x = len(w.tape.Ops)
		w.tape.Ops = append(w.tape.Ops, op)
	}
	w.known[string(key)] = x
	return x
}

// foldable reports whether op's result is a constant that is small, or no larger than the
// constants that it is made from.
func (w *writer) foldable(op tape.Op) bool {
	const small = 256
	held := 0
	for _, x := range op.In {
		data := w.op(w.unbroadcast(x)).Data
		if data == nil {
			return false
		}
		held += len(data)
	}
	return held > 0 && op.Kind != tape.Broadcast && tape.Size(op.Shape) <= max(held, small)
}

// fold computes a foldable op, by running it as a tape of its own.
func (w *writer) fold(op tape.Op) int {
	var t tape.Tape
	operands := op.In
	op.In = nil
	for _, x := range operands {
		t.Ops = append(t.Ops, w.op(w.unbroadcast(x)), tape.Op{Kind: tape.Broadcast, In: []int{len(t.Ops)}, Shape: w.shape(x)})
		op.In = append(op.In, len(t.Ops)-1)
	}
	t.Ops, t.Outputs = append(t.Ops, op), []int{len(t.Ops)}
	program, err := tape.Compile(&t)
	if err != nil {
		panic(err)
	}
	m := program.NewMachine()
	m.Run()
	return w.constant(slices.Clone(m.Output(0)), op.Shape...)
}

// pruned returns the tape without the ops that no output needs.
func (w *writer) pruned() *tape.Tape {
	ops := w.tape.Ops
	needed := make([]bool, len(ops))
	for _, x := range slices.Concat(w.tape.Inputs, w.tape.Outputs) {
		needed[x] = true
	}
	for i, op := range slices.Backward(ops) {
		for _, x := range op.In {
			needed[x] = needed[x] || needed[i]
		}
	}
	index := make([]int, len(ops))
	renumber := func(list []int) (renumbered []int) {
		for _, x := range list {
			renumbered = append(renumbered, index[x])
		}
		return renumbered
	}
	t := &tape.Tape{}
	for i, op := range ops {
		if needed[i] {
			index[i], op.In = len(t.Ops), renumber(op.In)
			t.Ops = append(t.Ops, op)
		}
	}
	t.Inputs, t.Outputs = renumber(w.tape.Inputs), renumber(w.tape.Outputs)
	return t
}

func ones(n int) []int { return slices.Repeat([]int{1}, n) }
