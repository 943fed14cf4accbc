// Package testmodel builds small models by hand, of systems with a closed form, for the tests of
// the packages that run and export models.
package testmodel

import (
	"slices"

	"github.com/doppel/doppel/learned/internal/tape"
)

// Builder writes a tape op by op. A tensor is the index of its op.
type Builder struct{ ops []tape.Op }

// Op adds any op.
func (b *Builder) Op(kind tape.Kind, shape, attr []int, in ...int) int {
	b.ops = append(b.ops, tape.Op{Kind: kind, In: in, Shape: shape, Attr: attr})
	return len(b.ops) - 1
}

// Shape is the shape of x.
func (b *Builder) Shape(x int) []int { return b.ops[x].Shape }

// Input adds the tape's next argument.
func (b *Builder) Input(shape ...int) int { return b.Op(tape.Input, shape, nil) }

// Const adds a constant.
func (b *Builder) Const(shape []int, values ...float64) int {
	x := b.Op(tape.Const, shape, nil)
	for _, v := range values {
		b.ops[x].Data = append(b.ops[x].Data, float32(v))
	}
	return x
}

// Map adds an element-wise op, which broadcasts operands of the same rank.
func (b *Builder) Map(kind tape.Kind, in ...int) int {
	shape := slices.Clone(b.Shape(in[0]))
	for _, x := range in {
		for axis, d := range b.Shape(x) {
			shape[axis] = max(shape[axis], d)
		}
	}
	return b.Op(kind, shape, nil, in...)
}

// Scale multiplies x by a number.
func (b *Builder) Scale(factor float64, x int) int {
	return b.Map(tape.Mul, x, b.Const(slices.Repeat([]int{1}, len(b.Shape(x))), factor))
}

// Reshape gives x another shape.
func (b *Builder) Reshape(x int, shape ...int) int { return b.Op(tape.Reshape, shape, nil, x) }

// Times multiplies a matrix by a constant one, given row by row.
func (b *Builder) Times(x int, matrix ...float64) int {
	rows, inner := b.Shape(x)[0], b.Shape(x)[1]
	columns := len(matrix) / inner
	return b.Op(tape.MatMul, []int{rows, columns}, []int{0, 0}, x, b.Const([]int{inner, columns}, matrix...))
}

// Sum adds along an axis, which stays with length 1.
func (b *Builder) Sum(axis, x int) int {
	shape := slices.Clone(b.Shape(x))
	shape[axis] = 1
	return b.Op(tape.ReduceSum, shape, []int{axis}, x)
}

// Tape is the tape so far, with these results.
func (b *Builder) Tape(outputs ...int) *tape.Tape {
	t := &tape.Tape{Ops: slices.Clone(b.ops), Outputs: outputs}
	for i, op := range b.ops {
		if op.Kind == tape.Input {
			t.Inputs = append(t.Inputs, i)
		}
	}
	return t
}
