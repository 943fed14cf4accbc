package record

import (
	"slices"

	"github.com/doppel/doppel/learned/internal/tape"
)

// The methods here add an op in its simplest form.

// apply adds an element-wise op, whose operands are scalars or of one rank. It works on them as
// they were before any Broadcast, and broadcasts the result instead.
func (w *writer) apply(kind tape.Kind, operands ...int) int {
	full := w.joint(operands)
	in := make([]int, len(operands))
	for i, x := range operands {
		if in[i] = w.unbroadcast(x); len(w.shape(x)) == 0 {
			in[i] = w.reshape(x, ones(len(full))...)
		}
	}
	if x, ok := w.shortcut(kind, in); ok {
		return w.broadcast(x, full)
	}
	if kind == tape.Add || kind == tape.Mul {
		slices.Sort(in)
	}
	return w.broadcast(w.add(kind, w.joint(in), nil, in...), full)
}

// joint returns the shape that the operands broadcast to.
func (w *writer) joint(operands []int) []int {
	var shape []int
	for _, x := range operands {
		for axis, n := range w.shape(x) {
			if axis == len(shape) {
				shape = append(shape, n)
			}
			shape[axis] = max(shape[axis], n)
		}
	}
	return shape
}

// shortcut returns something cheaper that equals an element-wise op, up to broadcasting. It
// leaves x·0 alone, which is NaN where x is.
func (w *writer) shortcut(kind tape.Kind, in []int) (int, bool) {
	negated := func(x int) bool { return w.op(x).Kind == tape.Neg }
	switch a, b := in[0], in[len(in)-1]; {
	case kind == tape.Add && w.is(a, 0), kind == tape.Mul && w.is(a, 1):
		return b, true
	case (kind == tape.Add || kind == tape.Sub) && w.is(b, 0), (kind == tape.Mul || kind == tape.Div) && w.is(b, 1):
		return a, true
	case kind == tape.Neg && negated(a):
		return w.op(a).In[0], true
	case kind == tape.Add && negated(b):
		return w.apply(tape.Sub, a, w.op(b).In[0]), true
	case kind == tape.Add && negated(a):
		return w.apply(tape.Sub, b, w.op(a).In[0]), true
	case kind == tape.Sub && negated(b):
		return w.apply(tape.Add, a, w.op(b).In[0]), true
	case kind == tape.Where && w.is(a, 0):
		return in[2], true
	case kind == tape.Where && w.is(a, 1):
		return in[1], true
	}
	return 0, false
}

// unbroadcast returns x as it was before it was broadcast, if it was.
func (w *writer) unbroadcast(x int) int {
	if op := w.op(x); op.Kind == tape.Broadcast {
		return op.In[0]
	}
	return x
}

func (w *writer) broadcast(x int, shape []int) int {
	if slices.Equal(w.shape(x), shape) {
		return x
	}
	return w.add(tape.Broadcast, shape, nil, w.unbroadcast(x))
}

func (w *writer) reshape(x int, shape ...int) int {
	if op := w.op(x); op.Kind == tape.Reshape {
		x = op.In[0]
	}
	if slices.Equal(w.shape(x), shape) {
		return x
	}
	if number, ok := w.uniform(x); ok && tape.Size(shape) == tape.Size(w.shape(x)) {
		return w.fill(number, shape)
	}
	return w.add(tape.Reshape, shape, nil, x)
}

func (w *writer) transpose(x int, order ...int) int {
	op := w.op(x)
	long := slices.DeleteFunc(slices.Clone(order), func(axis int) bool { return op.Shape[axis] == 1 })
	switch {
	case slices.IsSorted(long):
		return w.reshape(x, pick(op.Shape, order)...)
	case op.Kind == tape.Transpose:
		return w.transpose(op.In[0], pick(op.Attr, order)...)
	case op.Kind == tape.MatMul && slices.Equal(order, lastTwoSwapped(len(order))):
		// The gradient of a weight arrives as (dyᵀ·x)ᵀ. As xᵀ·dy, it can be summed in place.
		return w.add(tape.MatMul, pick(op.Shape, order), []int{1 - op.Attr[1], 1 - op.Attr[0]}, op.In[1], op.In[0])
	}
	return w.add(tape.Transpose, pick(op.Shape, order), order, x)
}

// lastTwoSwapped returns the order of axes that transposes a matrix, or a batch of them.
func lastTwoSwapped(rank int) []int {
	if rank == 2 {
		return []int{1, 0}
	}
	return []int{0, 2, 1}
}

// pick returns list[i] for each i of indices.
func pick(list, indices []int) []int {
	picked := make([]int, len(indices))
	for i, index := range indices {
		picked[i] = list[index]
	}
	return picked
}

func (w *writer) slice(x int, starts, steps, shape []int) int {
	op := w.op(x)
	forward := !slices.ContainsFunc(steps, func(step int) bool { return step != 1 })
	if forward && slices.Equal(op.Shape, shape) {
		return x
	}
	if forward && op.Kind == tape.Concat {
		axis, within := op.Attr[0], slices.Clone(starts)
		for _, part := range op.In {
			if within[axis] >= 0 && within[axis]+shape[axis] <= w.shape(part)[axis] {
				return w.slice(part, within, steps, shape)
			}
			within[axis] -= w.shape(part)[axis]
		}
	}
	return w.add(tape.Slice, shape, slices.Concat(starts, steps), x)
}

func (w *writer) reverse(x int, axes ...int) int {
	shape := w.shape(x)
	starts, steps := make([]int, len(shape)), ones(len(shape))
	for _, axis := range axes {
		starts[axis], steps[axis] = shape[axis]-1, -1
	}
	return w.slice(x, starts, steps, shape)
}

// pad puts before zeros ahead of x on each axis, and enough after it to make shape. Where a
// count is negative, it cuts x instead.
func (w *writer) pad(x int, before, shape []int) int {
	starts, kept, ahead := make([]int, len(shape)), make([]int, len(shape)), make([]int, len(shape))
	for axis, n := range w.shape(x) {
		starts[axis], ahead[axis] = max(-before[axis], 0), max(before[axis], 0)
		if kept[axis] = min(n-starts[axis], shape[axis]-ahead[axis]); kept[axis] <= 0 {
			return w.fill(0, shape)
		}
	}
	if x = w.slice(x, starts, ones(len(shape)), kept); slices.Equal(kept, shape) {
		return x
	}
	return w.add(tape.Pad, shape, ahead, x)
}

// dilate puts gap zeros after each entry of x along an axis.
func (w *writer) dilate(x, axis, gap int) int {
	if gap == 0 {
		return x
	}
	shape := slices.Clone(w.shape(x))
	outer, inner := tape.Size(shape[:axis+1]), tape.Size(shape[axis+1:])
	shape[axis] *= 1 + gap
	return w.reshape(w.pad(w.reshape(x, outer, inner), []int{0, 0}, []int{outer, (1 + gap) * inner}), shape...)
}
