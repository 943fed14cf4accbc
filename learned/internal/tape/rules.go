package tape

import "slices"

// Each rule reports whether an op's shape and attributes suit the shapes of its operands. It
// may assume the right number of operands, and that shapes and attributes are within the limits.

func leafRule(op *Op, _ [][]int) bool { return len(op.Attr) == 0 }

func elementwiseRule(op *Op, in [][]int) bool {
	for _, shape := range in {
		if !broadcasts(shape, op.Shape) {
			return false
		}
	}
	for axis, d := range op.Shape {
		if !slices.ContainsFunc(in, func(shape []int) bool { return shape[axis] == d }) {
			return false
		}
	}
	return len(op.Attr) == 0
}

func broadcasts(from, to []int) bool {
	return slices.EqualFunc(from, to, func(a, b int) bool { return a == b || a == 1 })
}

func reshapeRule(op *Op, in [][]int) bool {
	return len(op.Attr) == 0 && Size(in[0]) == Size(op.Shape)
}

func transposeRule(op *Op, in [][]int) bool {
	x := in[0]
	if len(op.Attr) != len(x) || len(op.Shape) != len(x) {
		return false
	}
	for axis, from := range op.Attr {
		if from < 0 || from >= len(x) || x[from] != op.Shape[axis] || slices.Contains(op.Attr[:axis], from) {
			return false
		}
	}
	return true
}

func broadcastRule(op *Op, in [][]int) bool {
	return len(op.Attr) == 0 && broadcasts(in[0], op.Shape)
}

func sliceRule(op *Op, in [][]int) bool {
	x := in[0]
	if len(op.Shape) != len(x) || len(op.Attr) != 2*len(x) {
		return false
	}
	for axis, d := range x {
		first, step := int64(op.Attr[axis]), int64(op.Attr[len(x)+axis])
		last := first + int64(op.Shape[axis]-1)*step
		if step == 0 || min(first, last) < 0 || max(first, last) >= int64(d) {
			return false
		}
	}
	return true
}

func concatRule(op *Op, in [][]int) bool {
	if !namesAxis(op) {
		return false
	}
	axis := op.Attr[0]
	left := op.Shape[axis]
	for _, shape := range in {
		if !equalBut(axis, shape, op.Shape) || shape[axis] > left {
			return false
		}
		left -= shape[axis]
	}
	return left == 0
}

// namesAxis reports whether op's only attribute is one of its axes.
func namesAxis(op *Op) bool {
	return len(op.Attr) == 1 && 0 <= op.Attr[0] && op.Attr[0] < len(op.Shape)
}

// equalBut reports whether a equals b but for one of b's axes.
func equalBut(axis int, a, b []int) bool {
	return len(a) == len(b) && slices.Equal(a[:axis], b[:axis]) && slices.Equal(a[axis+1:], b[axis+1:])
}

func padRule(op *Op, in [][]int) bool {
	x := in[0]
	if len(op.Shape) != len(x) || len(op.Attr) != len(x) {
		return false
	}
	for axis, before := range op.Attr {
		if before < 0 || before+x[axis] > op.Shape[axis] {
			return false
		}
	}
	return true
}

func gatherRule(op *Op, in [][]int) bool {
	table, indices := in[0], in[1]
	return len(op.Attr) == 0 && len(table) == 2 && len(indices) == 1 && table[0] <= maxIndex &&
		slices.Equal(op.Shape, []int{indices[0], table[1]})
}

func reduceRule(op *Op, in [][]int) bool {
	return namesAxis(op) && equalBut(op.Attr[0], in[0], op.Shape) && op.Shape[op.Attr[0]] == 1
}

func argMinRule(op *Op, in [][]int) bool {
	last := len(op.Shape) - 1
	return len(op.Attr) == 0 && last >= 0 && equalBut(last, in[0], op.Shape) &&
		op.Shape[last] == 1 && in[0][last] <= maxIndex
}

func softmaxRule(op *Op, in [][]int) bool {
	return len(op.Shape) > 0 && elementwiseRule(op, in)
}

func matMulRule(op *Op, in [][]int) bool {
	rank := len(op.Shape)
	if rank < 2 || rank > 3 || len(op.Attr) != 2 {
		return false
	}
	for i, shape := range in {
		if len(shape) != rank || op.Attr[i]&^1 != 0 || !slices.Equal(shape[:rank-2], op.Shape[:rank-2]) {
			return false
		}
	}
	m, k := matrixShape(in[0], op.Attr[0])
	rows, n := matrixShape(in[1], op.Attr[1])
	return k == rows && m == op.Shape[rank-2] && n == op.Shape[rank-1]
}

// matrixShape returns the rows and columns of an operand of MatMul.
func matrixShape(stored []int, swapped int) (rows, cols int) {
	return stored[len(stored)-2+swapped], stored[len(stored)-1-swapped]
}

func convRule(op *Op, in [][]int) bool { return convolves(in[0], in[1], op.Shape, op.Attr) }

func convKernelGradRule(op *Op, in [][]int) bool { return convolves(in[0], op.Shape, in[1], op.Attr) }

// convolves reports whether images x and kernel w give images y.
func convolves(x, w, y, attr []int) bool {
	if len(x) != 4 || len(w) != 4 || len(y) != 4 || len(attr) != 6 || slices.Min(attr) < 0 {
		return false
	}
	padded := paddedShape(x, attr)
	for axis := range 2 {
		room, stride := padded[1+axis]-w[axis], attr[axis]
		if stride == 0 || stride > padded[1+axis] || room < 0 || room/stride+1 != y[1+axis] {
			return false
		}
	}
	return checkShape(padded) == nil && x[0] == y[0] && x[3] == w[2] && w[3] == y[3]
}

// paddedShape returns the shape of a convolution's images with their padding.
func paddedShape(x, attr []int) []int {
	return []int{x[0], attr[2] + x[1] + attr[4], attr[3] + x[2] + attr[5], x[3]}
}
