package record

import (
	"fmt"
	"reflect"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/notimplemented"
	"github.com/gomlx/compute/shapes"

	"github.com/doppel/doppel/learned/internal/tape"
)

// function lowers each op that GoMLX asks for to ops of a tape. As in GoMLX's own graph code,
// a mistake may be reported by a panic.
type function struct {
	notimplemented.Function
	writer
}

func newFunction() *function {
	f := &function{writer: writer{known: map[string]int{}}}
	f.ErrFn = func(op compute.OpType) error { return unsupported(op.String()) }
	return f
}

func unsupported(what string) error {
	return fmt.Errorf("a tape cannot hold %s: %w", what, compute.ErrNotImplemented)
}

// value is an op of the tape, with the type that GoMLX takes it to have.
type value struct {
	op    int
	dtype dtypes.DType
}

func opOf(v compute.Value) int { return v.(value).op }

// like returns op as a value of the same type as v.
func like(v compute.Value, op int) (compute.Value, error) { return value{op, v.(value).dtype}, nil }

// boolean returns op as a value of type Bool.
func boolean(op int) (compute.Value, error) { return value{op, dtypes.Bool}, nil }

func (f *function) shapeOf(v compute.Value) shapes.Shape {
	return shapes.Make(v.(value).dtype, f.shape(opOf(v))...)
}

func (f *function) Shape(v compute.Value) (shapes.Shape, error) { return f.shapeOf(v), nil }

func (f *function) Parameter(_ string, shape shapes.Shape, _ *compute.ShardingSpec) (compute.Value, error) {
	return value{f.input(shape.Dimensions), shape.DType}, nil
}

func (f *function) Constant(flat any, dims ...int) (compute.Value, error) {
	elements := reflect.ValueOf(flat)
	data := make([]float32, elements.Len())
	for i := range data {
		switch e := elements.Index(i); {
		case e.CanFloat():
			data[i] = float32(e.Float())
		case e.CanInt():
			data[i] = float32(e.Int())
		case e.Kind() != reflect.Bool:
			return nil, unsupported(fmt.Sprintf("a constant of type %T", flat))
		case e.Bool():
			data[i] = 1
		}
	}
	return value{f.constant(data, dims...), dtypes.FromGoType(elements.Type().Elem())}, nil
}

func (f *function) Iota(shape shapes.Shape, axis int) (compute.Value, error) {
	line := ones(shape.Rank())
	line[axis] = shape.Dimensions[axis]
	return value{f.broadcast(f.count(line), shape.Dimensions), shape.DType}, nil
}

// count returns the constant 0, 1, 2, … in the given shape.
func (f *function) count(shape []int) int {
	data := make([]float32, tape.Size(shape))
	for i := range data {
		data[i] = float32(i)
	}
	return f.constant(data, shape...)
}

func (f *function) Return(outputs []compute.Value, _ []*compute.ShardingSpec) error {
	for _, v := range outputs {
		f.tape.Outputs = append(f.tape.Outputs, opOf(v))
	}
	return nil
}

func (f *function) Identity(x compute.Value) (compute.Value, error) { return x, nil }

func (f *function) OptimizationBarrier(operands ...compute.Value) ([]compute.Value, error) {
	return operands, nil
}

func (f *function) SchedulingBarrier(x compute.Value, _ ...compute.Value) (compute.Value, error) {
	return x, nil
}

func (f *function) ConvertDType(x compute.Value, dtype dtypes.DType) (compute.Value, error) {
	op := opOf(x)
	switch {
	case dtype == dtypes.Bool:
		op = f.not(f.not(op))
	case dtype.IsInt() && x.(value).dtype.IsFloat():
		op = f.truncate(op)
	case !dtype.IsInt() && dtype != dtypes.Float32 && dtype != dtypes.Float64:
		return nil, unsupported("values of type " + dtype.String())
	}
	return value{op, dtype}, nil
}
