// Package assemble writes small tapes by hand, and round other tapes.
package assemble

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

// Floats adds a constant that shares the memory of values.
func (b *Builder) Floats(shape []int, values []float32) int {
	x := b.Op(tape.Const, shape, nil)
	b.ops[x].Data = values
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

// Part is x from index from up to to along an axis.
func (b *Builder) Part(axis, x, from, to int) int {
	shape := slices.Clone(b.Shape(x))
	starts := make([]int, len(shape))
	starts[axis], shape[axis] = from, to-from
	return b.Op(tape.Slice, shape, append(starts, slices.Repeat([]int{1}, len(shape))...), x)
}

// Join sets tensors one after another along an axis.
func (b *Builder) Join(axis int, parts ...int) int {
	shape := slices.Clone(b.Shape(parts[0]))
	for _, x := range parts[1:] {
		shape[axis] += b.Shape(x)[axis]
	}
	return b.Op(tape.Concat, shape, []int{axis}, parts...)
}

// Sum adds along an axis, which stays with length 1.
func (b *Builder) Sum(axis, x int) int {
	shape := slices.Clone(b.Shape(x))
	shape[axis] = 1
	return b.Op(tape.ReduceSum, shape, []int{axis}, x)
}

// Call adds the ops of another tape, given its arguments, and returns its results.
func (b *Builder) Call(t *tape.Tape, arguments ...int) []int {
	placed := make([]int, len(t.Ops))
	place := func(ops []int) (in []int) {
		for _, i := range ops {
			in = append(in, placed[i])
		}
		return in
	}
	for i, op := range t.Ops {
		if op.Kind == tape.Input {
			placed[i] = arguments[slices.Index(t.Inputs, i)]
			continue
		}
		op.In, placed[i] = place(op.In), len(b.ops)
		b.ops = append(b.ops, op)
	}
	return place(t.Outputs)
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
