package record

import (
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapeinference"
	"github.com/gomlx/compute/shapes"

	"github.com/doppel/doppel/learned/internal/tape"
)

func (f *function) Reshape(x compute.Value, dims ...int) (compute.Value, error) {
	return like(x, f.reshape(opOf(x), dims...))
}

func (f *function) Transpose(x compute.Value, order ...int) (compute.Value, error) {
	return like(x, f.transpose(opOf(x), order...))
}

func (f *function) Reverse(x compute.Value, axes ...int) (compute.Value, error) {
	return like(x, f.reverse(opOf(x), axes...))
}

func (f *function) BroadcastInDim(x compute.Value, shape shapes.Shape, axes []int) (compute.Value, error) {
	if err := shapeinference.BroadcastInDim(f.shapeOf(x), shape, axes, nil); err != nil {
		return nil, err
	}
	source := f.unbroadcast(opOf(x))
	aligned := ones(shape.Rank())
	for i, axis := range axes {
		aligned[axis] = f.shape(source)[i]
	}
	return like(x, f.broadcast(f.reshape(source, aligned...), shape.Dimensions))
}

func (f *function) Slice(x compute.Value, starts, limits, steps []int) (compute.Value, error) {
	shape, err := shapeinference.Slice(f.shapeOf(x), starts, limits, steps)
	if err != nil {
		return nil, err
	}
	return like(x, f.slice(opOf(x), starts, steps, shape.Dimensions))
}

func (f *function) Concatenate(axis int, operands ...compute.Value) (compute.Value, error) {
	var parts []int
	var partShapes []shapes.Shape
	for _, v := range operands {
		partShapes = append(partShapes, f.shapeOf(v))
		if tape.Size(f.shape(opOf(v))) > 0 {
			parts = append(parts, opOf(v))
		}
	}
	shape, err := shapeinference.Concatenate(partShapes, axis)
	if err != nil {
		return nil, err
	}
	if len(parts) == 1 {
		return like(operands[0], parts[0])
	}
	return like(operands[0], f.add(tape.Concat, shape.Dimensions, []int{axis}, parts...))
}

func (f *function) Pad(x, fill compute.Value, config ...compute.PadAxis) (compute.Value, error) {
	shape, err := shapeinference.Pad(f.shapeOf(x), config...)
	if err != nil {
		return nil, err
	}
	withZeros := func(op int) int {
		before := make([]int, shape.Rank())
		for axis, c := range config {
			op, before[axis] = f.dilate(op, axis, c.Interior), c.Start
		}
		return f.pad(op, before, shape.Dimensions)
	}
	padded := withZeros(opOf(x))
	if !f.is(opOf(fill), 0) {
		padded = f.apply(tape.Where, withZeros(f.fill(1, f.shape(opOf(x)))), padded, opOf(fill))
	}
	return like(x, padded)
}

// Gather takes only whole entries along the first axis, each picked by one index.
func (f *function) Gather(table, indices compute.Value, indexAxis int, offsetAxes, collapsedAxes, indexed, sizes []int, sorted bool) (compute.Value, error) {
	shape, err := shapeinference.Gather(f.shapeOf(table), f.shapeOf(indices), indexAxis, offsetAxes, collapsedAxes, indexed, sizes, sorted)
	if err != nil {
		return nil, err
	}
	from := f.shape(opOf(table))
	trailing := len(offsetAxes) == 0 || offsetAxes[0] == shape.Rank()-len(offsetAxes)
	if !slices.Equal(indexed, []int{0}) || sizes[0] != 1 || !slices.Equal(sizes[1:], from[1:]) || !trailing {
		return nil, unsupported("a Gather of anything but whole rows")
	}
	count, width := tape.Size(f.shape(opOf(indices))), tape.Size(from[1:])
	rows := f.add(tape.Gather, []int{count, width}, nil, f.reshape(opOf(table), from[0], width), f.reshape(opOf(indices), count))
	return like(table, f.reshape(rows, shape.Dimensions...))
}
