package tape

import (
	"iter"
	"math"
	"slices"
)

// tensor is an operand of the reference, which follows the definition of each kind element by element.
type tensor struct {
	shape []int
	data  []float32
}

// at returns an element, or 0 outside the tensor.
func (t tensor) at(index ...int) float64 {
	flat := 0
	for axis, i := range index {
		if i < 0 || i >= t.shape[axis] {
			return 0
		}
		flat = flat*t.shape[axis] + i
	}
	return float64(t.data[flat])
}

// line returns the elements along an axis through index.
func (t tensor) line(axis int, index []int) (line []float64) {
	index = slices.Clone(index)
	for index[axis] = range t.shape[axis] {
		line = append(line, t.at(index...))
	}
	return line
}

func indices(shape ...int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		index := make([]int, len(shape))
		for flat := range Size(shape) {
			for axis := len(shape) - 1; axis >= 0; axis-- {
				index[axis], flat = flat%shape[axis], flat/shape[axis]
			}
			if !yield(index) {
				return
			}
		}
	}
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// formulas holds the element-wise kinds that keep whole numbers whole.
var formulas = map[Kind]func(x []float64) float64{
	Neg:       func(x []float64) float64 { return -x[0] },
	Abs:       func(x []float64) float64 { return math.Abs(x[0]) },
	Add:       func(x []float64) float64 { return x[0] + x[1] },
	Sub:       func(x []float64) float64 { return x[0] - x[1] },
	Mul:       func(x []float64) float64 { return x[0] * x[1] },
	Min:       slices.Min[[]float64],
	Max:       slices.Max[[]float64],
	Less:      func(x []float64) float64 { return indicator(x[0] < x[1]) },
	Where:     func(x []float64) float64 { return x[1+int(indicator(x[0] == 0))] },
	Broadcast: func(x []float64) float64 { return x[0] },
}

func evaluate(op Op, in []tensor) tensor {
	if op.Kind == Reshape {
		return tensor{op.Shape, in[0].data}
	}
	y := tensor{shape: op.Shape}
	for index := range indices(op.Shape...) {
		y.data = append(y.data, float32(element(op, in, index)))
	}
	return y
}

func element(op Op, in []tensor, index []int) (sum float64) {
	x, attr, rank := in[0], op.Attr, len(index)
	from := slices.Clone(index)
	switch op.Kind {
	case Transpose:
		for axis, i := range index {
			from[attr[axis]] = i
		}
		return x.at(from...)
	case Slice:
		for axis, i := range index {
			from[axis] = attr[axis] + i*attr[rank+axis]
		}
		return x.at(from...)
	case Pad:
		for axis := range index {
			from[axis] -= attr[axis]
		}
		return x.at(from...)
	case Concat:
		for _, part := range in {
			sum += part.at(from...)
			from[attr[0]] -= part.shape[attr[0]]
		}
	case Gather:
		return x.at(min(max(int(in[1].at(index[0])), 0), x.shape[0]-1), index[1])
	case ReduceSum:
		for _, term := range x.line(attr[0], index) {
			sum += term
		}
	case ReduceMax:
		return slices.Max(x.line(attr[0], index))
	case ArgMin:
		line := x.line(rank-1, index)
		return float64(slices.Index(line, slices.Min(line)))
	case MatMul:
		other := slices.Clone(index)
		from[rank-2+attr[0]], other[rank-1-attr[1]] = index[rank-2], index[rank-1]
		row, column := x.line(rank-1-attr[0], from), in[1].line(rank-2+attr[1], other)
		for k := range row {
			sum += row[k] * column[k]
		}
	case Conv:
		for k := range indices(in[1].shape[:3]...) {
			sum += pixel(x, attr, index, k) * in[1].at(k[0], k[1], k[2], index[3])
		}
	case ConvKernelGrad:
		for p := range indices(in[1].shape[:3]...) {
			sum += pixel(x, attr, p, index) * in[1].at(p[0], p[1], p[2], index[3])
		}
	default:
		var operands []float64
		for _, t := range in {
			for axis, i := range index {
				from[axis] = i % t.shape[axis]
			}
			operands = append(operands, t.at(from...))
		}
		return formulas[op.Kind](operands)
	}
	return sum
}

// pixel returns what a tap of a kernel meets at a place of the result.
func pixel(x tensor, attr, place, tap []int) float64 {
	return x.at(place[0], place[1]*attr[0]+tap[0]-attr[2], place[2]*attr[1]+tap[1]-attr[3], tap[2])
}
