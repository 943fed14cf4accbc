package tape

import (
	"math/rand/v2"
	"slices"
)

// randomTape grows a valid tape, with the reference value of each op. All values are small whole
// numbers, so that any order of summing gives the same bits.
type randomTape struct {
	Tape
	*rand.Rand
	values []tensor
}

func newRandomTape(seed uint64) *randomTape {
	r := &randomTape{Rand: rand.New(rand.NewPCG(seed, 0))}
	x := r.operand(r.shape()...)
	for range 12 {
		if r.IntN(4) == 0 {
			r.Outputs = append(r.Outputs, x)
			x = r.IntN(len(r.Ops))
		}
		y := r.grow(x)
		if data := r.values[y].data; len(data) > 3000 || max(-slices.Min(data), slices.Max(data)) > 60 {
			r.Outputs = append(r.Outputs, y)
			y = r.operand(r.shape()...)
		}
		x = y
	}
	r.Outputs = append(r.Outputs, x)
	return r
}

func (r *randomTape) length() int {
	lengths := []int{1, 1, 2, 3, 4, 5, 8, 16, 1 + r.IntN(40), 1 + r.IntN(150)}
	return lengths[r.IntN(len(lengths))]
}

func (r *randomTape) shape() []int {
	if r.IntN(20) == 0 {
		return []int{1 + r.IntN(2), 1024}
	}
	var shape []int
	for range r.IntN(6) {
		shape = append(shape, min(r.length(), 2000/Size(shape)))
	}
	return shape
}

func (r *randomTape) add(kind Kind, shape, attr []int, in ...int) int {
	op := Op{Kind: kind, Shape: shape, Attr: attr, In: in}
	var operands []tensor
	for _, x := range in {
		operands = append(operands, r.values[x])
	}
	r.Ops, r.values = append(r.Ops, op), append(r.values, evaluate(op, operands))
	return len(r.Ops) - 1
}

// operand returns an old op, a new input or constant, or a view of one, with the given shape.
func (r *randomTape) operand(shape ...int) int {
	source := slices.Clone(shape)
	switch r.IntN(8) {
	case 0, 1:
		for _, x := range r.Perm(len(r.Ops)) {
			if data := r.values[x].data; len(data) == Size(shape) && max(-slices.Min(data), slices.Max(data)) <= 60 {
				return r.add(Reshape, shape, nil, x)
			}
		}
	case 2:
		order := r.Perm(len(shape))
		for axis, from := range order {
			source[from] = shape[axis]
		}
		return r.add(Transpose, shape, order, r.operand(source...))
	case 3:
		return r.add(Broadcast, shape, nil, r.operand(r.thinned(shape)...))
	}
	op, value := Op{Kind: Input, Shape: shape}, tensor{shape: shape}
	for range Size(shape) {
		value.data = append(value.data, float32(r.IntN(5)-2))
	}
	if r.IntN(3) == 0 {
		op.Kind, op.Data = Const, value.data
	} else {
		r.Inputs = append(r.Inputs, len(r.Ops))
	}
	r.Ops, r.values = append(r.Ops, op), append(r.values, value)
	return len(r.Ops) - 1
}

// thinned returns shape with some lengths set to 1.
func (r *randomTape) thinned(shape []int) []int {
	shape = slices.Clone(shape)
	for axis := range shape {
		if r.IntN(3) == 0 {
			shape[axis] = 1
		}
	}
	return shape
}

// grow adds an op that reads x.
func (r *randomTape) grow(x int) int {
	from := r.Ops[x].Shape
	shape, rank := slices.Clone(from), len(from)
	if rank == 0 {
		return r.add(Reshape, []int{1, 1}, nil, x)
	}
	axis := r.IntN(rank)
	choices := []Kind{Neg, Abs, Add, Add, Add, Add, Sub, Mul, Mul, Min, Max, Less, Where, Transpose, Slice, Slice,
		Concat, Pad, Gather, ReduceSum, ReduceSum, ReduceMax, ArgMin, MatMul, MatMul, MatMul, Conv, ConvKernelGrad}
	switch kind := choices[r.IntN(len(choices))]; kind {
	case Transpose:
		order := r.Perm(rank)
		for i := range order {
			shape[i] = from[order[i]]
		}
		return r.add(kind, shape, order, x)
	case Slice:
		attr := make([]int, 2*rank)
		for i, n := range from {
			start, step := r.IntN(n)*r.IntN(2), []int{1, 1, 1, 2, -1, -3}[r.IntN(6)]
			if shape[i] = (n-1-start)/max(step, -step) + 1; step < 0 {
				start = n - 1 - start
			}
			attr[i], attr[rank+i] = start, step
		}
		return r.add(kind, shape, attr, x)
	case Concat:
		shape[axis] = 1 + r.IntN(5)
		other := r.operand(slices.Clone(shape)...)
		shape[axis] += 2 * from[axis]
		return r.add(kind, shape, []int{axis}, x, other, x)
	case Pad:
		before := make([]int, rank)
		for i := range shape {
			before[i] = r.IntN(2)
			shape[i] += before[i] + r.IntN(2)
		}
		return r.add(kind, shape, before, x)
	case Gather:
		n, width := r.length(), Size(from[1:])
		return r.add(kind, []int{n, width}, nil, r.add(Reshape, []int{from[0], width}, nil, x), r.operand(n))
	case ReduceSum, ReduceMax:
		return r.add(kind, reducedShape(from, axis), []int{axis}, x)
	case ArgMin:
		rows := Size(from[:axis])
		return r.add(kind, []int{rows, 1}, nil, r.add(Reshape, []int{rows, Size(from[axis:])}, nil, x))
	case MatMul:
		return r.matMul(x)
	case Conv, ConvKernelGrad:
		return r.conv(kind, x)
	default:
		in := []int{x}
		for len(in) < kinds[kind].arity {
			in = slices.Insert(in, r.IntN(len(in)+1), r.operand(r.thinned(shape)...))
		}
		return r.add(kind, shape, nil, in...)
	}
}

// withRank reshapes x by merging its leading axes, or by adding some.
func (r *randomTape) withRank(x, rank int) (int, []int) {
	shape := slices.Concat(slices.Repeat([]int{1}, rank), r.Ops[x].Shape)
	cut := len(shape) - rank + 1
	shape = slices.Concat([]int{Size(shape[:cut])}, shape[cut:])
	return r.add(Reshape, shape, nil, x), shape
}

func (r *randomTape) matMul(x int) int {
	x, from := r.withRank(x, 2+r.IntN(2))
	batch, attr := from[:len(from)-2], []int{r.IntN(2), r.IntN(2)}
	stored := func(rows, cols, swapped int) int {
		return r.operand(slices.Concat(batch, [][]int{{rows, cols}, {cols, rows}}[swapped])...)
	}
	if n := r.length(); r.IntN(2) == 0 {
		m, k := matrixShape(from, attr[0])
		return r.add(MatMul, slices.Concat(batch, []int{m, n}), attr, x, stored(k, n, attr[1]))
	}
	m := r.length()
	k, n := matrixShape(from, attr[1])
	return r.add(MatMul, slices.Concat(batch, []int{m, n}), attr, stored(m, k, attr[0]), x)
}

func (r *randomTape) conv(kind Kind, x int) int {
	x, from := r.withRank(x, 4)
	attr := []int{1, 1, r.IntN(2), r.IntN(2), r.IntN(2), r.IntN(2)}
	filters := min(r.length(), 1+10000/Size(from))
	w, y := []int{0, 0, from[3], filters}, []int{from[0], 0, 0, filters}
	for i, n := range paddedShape(from, attr)[1:3] {
		w[i], attr[i] = 1+r.IntN(min(n, 3)), 1+r.IntN(min(n, 3))
		y[1+i] = (n-w[i])/attr[i] + 1
	}
	if kind == ConvKernelGrad {
		w, y = y, w
	}
	return r.add(kind, y, attr, x, r.operand(w...))
}
