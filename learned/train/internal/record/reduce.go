package record

import (
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"

	"github.com/doppel/doppel/learned/internal/tape"
)

// reduce removes the axes of x, or all of them if none is given. Neighbouring axes go in one op.
func (f *function) reduce(kind tape.Kind, x int, axes []int) int {
	shape := slices.Clone(f.shape(x))
	if len(axes) == 0 {
		axes = otherAxes(len(shape))
	}
	result := pick(shape, otherAxes(len(shape), axes))
	for start := 0; start < len(shape); start++ {
		end := start
		for slices.Contains(axes, end) {
			end++
		}
		if n := tape.Size(shape[start:end]); n > 1 {
			merged := slices.Concat(shape[:start], ones(end-start), shape[end:])
			shape = slices.Clone(merged)
			merged[end-1] = n
			x = f.add(kind, shape, []int{end - 1}, f.reshape(x, merged...))
		}
	}
	return f.reshape(x, result...)
}

// otherAxes returns the axes, up to rank, that are in none of the lists.
func otherAxes(rank int, lists ...[]int) []int {
	var axes []int
	listed := slices.Concat(lists...)
	for axis := range rank {
		if !slices.Contains(listed, axis) {
			axes = append(axes, axis)
		}
	}
	return axes
}

// ReduceSum negates after summing, when there is less to negate.
func (f *function) ReduceSum(x compute.Value, axes ...int) (compute.Value, error) {
	if op := f.op(opOf(x)); op.Kind == tape.Neg {
		return like(x, f.apply(tape.Neg, f.reduce(tape.ReduceSum, op.In[0], axes)))
	}
	return like(x, f.reduce(tape.ReduceSum, opOf(x), axes))
}

func (f *function) ReduceMax(x compute.Value, axes ...int) (compute.Value, error) {
	return like(x, f.reduce(tape.ReduceMax, opOf(x), axes))
}

func (f *function) ReduceMin(x compute.Value, axes ...int) (compute.Value, error) {
	return like(x, f.apply(tape.Neg, f.reduce(tape.ReduceMax, f.apply(tape.Neg, opOf(x)), axes)))
}

func (f *function) ReduceLogicalOr(x compute.Value, axes ...int) (compute.Value, error) {
	return f.ReduceMax(x, axes...)
}

func (f *function) ReduceLogicalAnd(x compute.Value, axes ...int) (compute.Value, error) {
	return f.ReduceMin(x, axes...)
}

func (f *function) ArgMinMax(v compute.Value, axis int, dtype dtypes.DType, least bool) (compute.Value, error) {
	x := opOf(v)
	if !least {
		x = f.apply(tape.Neg, x)
	}
	others := otherAxes(len(f.shape(x)), []int{axis})
	shape := pick(f.shape(x), others)
	index := f.add(tape.ArgMin, slices.Concat(shape, []int{1}), nil, f.transpose(x, append(others, axis)...))
	return value{f.reshape(index, shape...), dtype}, nil
}

// FusedSoftmax takes only the last axis. GoMLX writes out any other in plain ops.
func (f *function) FusedSoftmax(x compute.Value, axis int) (compute.Value, error) {
	shape := f.shape(opOf(x))
	if axis != len(shape)-1 {
		return nil, f.ErrFn(compute.OpTypeFusedSoftmax)
	}
	return like(x, f.add(tape.Softmax, shape, nil, opOf(x)))
}
