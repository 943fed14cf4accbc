package record

import (
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapeinference"

	"github.com/doppel/doppel/learned/internal/tape"
)

func (f *function) DotGeneral(lhs compute.Value, lhsSummed, lhsBatch []int, rhs compute.Value, rhsSummed, rhsBatch []int, config compute.DotGeneralConfig) (compute.Value, error) {
	shape, err := shapeinference.DotGeneral(f.shapeOf(lhs), lhsSummed, lhsBatch, f.shapeOf(rhs), rhsSummed, rhsBatch, config)
	if err != nil {
		return nil, err
	}
	lhsShape, rhsShape := f.shape(opOf(lhs)), f.shape(opOf(rhs))
	lhsKept, rhsKept := otherAxes(len(lhsShape), lhsBatch, lhsSummed), otherAxes(len(rhsShape), rhsBatch, rhsSummed)
	a, aSwapped := f.matrix(opOf(lhs), lhsBatch, lhsKept, lhsSummed)
	b, bSwapped := f.matrix(opOf(rhs), rhsBatch, rhsSummed, rhsKept)
	product := f.add(tape.MatMul, matrixShape(pick(lhsShape, lhsBatch), pick(lhsShape, lhsKept), pick(rhsShape, rhsKept)),
		[]int{aSwapped, bSwapped}, a, b)
	return value{f.reshape(product, shape.Dimensions...), shape.DType}, nil
}

// matrix arranges x as an operand of MatMul, given which of its axes are the batch, the rows
// and the columns. It returns the operand's flag too.
func (f *function) matrix(x int, batch, rows, cols []int) (operand, swapped int) {
	if op := f.op(x); op.Kind == tape.Transpose {
		return f.matrix(op.In[0], pick(op.Attr, batch), pick(op.Attr, rows), pick(op.Attr, cols))
	}
	if !slices.IsSorted(slices.Concat(batch, rows, cols)) && slices.IsSorted(slices.Concat(batch, cols, rows)) {
		rows, cols, swapped = cols, rows, 1
	}
	shape := f.shape(x)
	x = f.transpose(x, slices.Concat(batch, rows, cols)...)
	return f.reshape(x, matrixShape(pick(shape, batch), pick(shape, rows), pick(shape, cols))...), swapped
}

// matrixShape merges each group of lengths into one axis, and leaves out a batch of one.
func matrixShape(batch, rows, cols []int) []int {
	shape := []int{tape.Size(batch), tape.Size(rows), tape.Size(cols)}
	if shape[0] == 1 {
		return shape[1:]
	}
	return shape
}
