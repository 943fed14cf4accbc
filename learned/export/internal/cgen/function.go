package cgen

import (
	"fmt"
	"strings"

	"github.com/doppel/doppel/learned/internal/tape"
)

// function is a tape on its way to being a list of calls.
type function struct {
	unit  *Unit
	tape  *tape.Tape
	arena *arena
	// pointers has the C expression for each op that is an input or has been computed.
	pointers []string
	body     strings.Builder
}

// step is one op to compute.
type step struct {
	*tape.Op
	f *function
	// result points to where the op's elements go.
	result string
}

// translations says how each kind of op that is not in [formulas] is computed.
var translations = map[tape.Kind]func(step){
	tape.Transpose: transpose,
	tape.Broadcast: elementwise,
	tape.Slice:     slice,
	tape.Concat:    concat,
	tape.Pad:       pad,
	tape.Gather:    gather,
	tape.ReduceSum: reduceSum,
	tape.ReduceMax: reduceMax,
	tape.ArgMin:    argMin,
	tape.Softmax:   softmax,
	tape.MatMul:    matMul,
	tape.Conv:      conv,
}

// translate writes the calls that compute op i.
func (f *function) translate(i int) error {
	op := &f.tape.Ops[i]
	if !f.arena.computes(i) {
		return nil
	}
	translation := translations[op.Kind]
	if op.Kind.Elementwise() {
		translation = elementwise
	}
	if translation == nil {
		return fmt.Errorf("%v has no translation to C", op.Kind)
	}
	f.pointers[i] = fmt.Sprint("w + ", f.arena.place(i))
	translation(step{op, f, f.pointers[i]})
	return nil
}

// pointer is the C expression for the elements of op i. A constant is written out only once it
// is asked for, since products lay theirs out anew.
func (f *function) pointer(i int) string {
	i = f.arena.owner[i]
	if f.pointers[i] == "" {
		f.pointers[i] = f.unit.constant(f.tape.Ops[i].Data)
	}
	return f.pointers[i]
}

func (f *function) statement(format string, args ...any) {
	fmt.Fprintf(&f.body, "    "+format+";\n", args...)
}

// operand points to the elements of the k-th operand.
func (s step) operand(k int) string { return s.f.pointer(s.In[k]) }

// operandShape is the shape of the k-th operand.
func (s step) operandShape(k int) []int { return s.f.tape.Ops[s.In[k]].Shape }

// operandValues is the elements of the k-th operand, or nil if it is not a constant.
func (s step) operandValues(k int) []float32 {
	return s.f.tape.Ops[s.f.arena.owner[s.In[k]]].Data
}

// call runs a kernel with the given body, in which y is result and a, b and c are the operands.
func (s step) call(body *block, result string, operands ...string) {
	parameters := "float *restrict y"
	for k := range operands {
		parameters += ", const float *restrict " + operandNames[k]
	}
	name := s.f.unit.kernels.name("KERNEL void ", strings.ToLower(s.Kind.String()), "("+parameters+")\n{\n"+body.String()+"}")
	s.f.statement("%s(%s, %s)", name, result, strings.Join(operands, ", "))
}

var operandNames = [...]string{"a", "b", "c"}
