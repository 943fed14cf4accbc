package kernel

import (
	"math"
	"unsafe"
)

const portableLanes = 8

// portable is the set in plain Go. It has every kernel.
var portable = Set{
	Name:  "portable",
	Lanes: portableLanes,
	Tiles: []Tile{{Rows: 1, Vectors: 1, Func: product}},
	funcs: map[Op]Func{
		"Neg":     each(func(x, _, _ float32) float32 { return -x }),
		"Abs":     each64(math.Abs),
		"Exp":     each64(math.Exp),
		"Log":     each64(math.Log),
		"Sqrt":    each64(math.Sqrt),
		"Sin":     each64(math.Sin),
		"Cos":     each64(math.Cos),
		"Tanh":    each64(math.Tanh),
		"Floor":   each64(math.Floor),
		"Round":   each64(math.RoundToEven),
		"Sigmoid": each(func(x, _, _ float32) float32 { return sigmoid(x) }),
		"SiLU":    each(func(x, _, _ float32) float32 { return x * sigmoid(x) }),
		"Sign":    each(func(x, _, _ float32) float32 { return choose(x > 0, 1, choose(x < 0, -1, x)) }),
		"Add":     each(func(a, b, _ float32) float32 { return a + b }),
		"Sub":     each(func(a, b, _ float32) float32 { return a - b }),
		"Mul":     each(func(a, b, _ float32) float32 { return a * b }),
		"Div":     each(func(a, b, _ float32) float32 { return a / b }),
		"Min":     each(func(a, b, _ float32) float32 { return min(a, b) }),
		"Max":     each(func(a, b, _ float32) float32 { return max(a, b) }),
		"Atan2":   each(func(y, x, _ float32) float32 { return float32(math.Atan2(float64(y), float64(x))) }),
		"Less":    each(func(a, b, _ float32) float32 { return choose(a < b, 1, 0) }),
		"Equal":   each(func(a, b, _ float32) float32 { return choose(a == b, 1, 0) }),
		"Where":   each(func(c, a, b float32) float32 { return choose(c != 0, a, b) }),
		"SiLUGrad": each(func(x, dy, _ float32) float32 {
			s := sigmoid(x)
			return dy * s * (1 + x*(1-s))
		}),
		MulAdd:     each(func(a, b, c float32) float32 { return c + a*b }),
		MulSub:     each(func(a, b, c float32) float32 { return c - a*b }),
		RowSum:     fold(0, func(sum, a, _ float64) float64 { return sum + a }),
		RowDot:     fold(0, func(sum, a, b float64) float64 { return sum + a*b }),
		RowMax:     fold(math.Inf(-1), func(most, a, _ float64) float64 { return max(most, a) }),
		RowMin:     fold(math.Inf(1), func(least, a, _ float64) float64 { return min(least, a) }),
		RowArgMin:  rowArgMin,
		Copy:       move,
		CopyNarrow: copyNarrow,
		Move:       move,
		Transpose:  move,
		Gather:     gather,
	},
}

func sigmoid(x float32) float32 { return float32(1 / (1 + math.Exp(-float64(x)))) }

func choose(condition bool, a, b float32) float32 {
	if condition {
		return a
	}
	return b
}

// at returns the element that lies so many bytes from p.
func at(p unsafe.Pointer, bytes int) *float32 { return (*float32)(unsafe.Add(p, bytes)) }

// Advance returns the operands as they are on turn i of the loop.
func (x *Axis) Advance(i int, y, a, b, c unsafe.Pointer) (_, _, _, _ unsafe.Pointer) {
	return unsafe.Add(y, i*x.Step[Y]), unsafe.Add(a, i*x.Step[A]), unsafe.Add(b, i*x.Step[B]), unsafe.Add(c, i*x.Step[C])
}

func each(f func(a, b, c float32) float32) Func {
	return func(n *Nest, y, a, b, c unsafe.Pointer) {
		step := n.Cols.Step
		for i := range n.Rows.N {
			y, a, b, c := n.Rows.Advance(i, y, a, b, c)
			for j := range n.Cols.N {
				*at(y, j*step[Y]) = f(*at(a, j*step[A]), *at(b, j*step[B]), *at(c, j*step[C]))
			}
		}
	}
}

func each64(f func(float64) float64) Func {
	return each(func(x, _, _ float32) float32 { return float32(f(float64(x))) })
}

func fold(start float64, f func(total, a, b float64) float64) Func {
	return func(n *Nest, y, a, b, c unsafe.Pointer) {
		for i := range n.Rows.N {
			y, a, b, _ := n.Rows.Advance(i, y, a, b, c)
			total := start
			for j := range n.Cols.N {
				total = f(total, float64(*at(a, j*n.Cols.Step[A])), float64(*at(b, j*n.Cols.Step[B])))
			}
			*at(y, 0) = float32(total)
		}
	}
}

func move(n *Nest, y, a, b, c unsafe.Pointer) {
	cols, to, from := n.Cols.N, n.Cols.Step[Y], n.Cols.Step[A]
	for i := range n.Rows.N {
		y, a, _, _ := n.Rows.Advance(i, y, a, b, c)
		for j := range cols {
			*at(y, j*to) = *at(a, j*from)
		}
	}
}

func copyNarrow(n *Nest, y, a, _, _ unsafe.Pointer) { narrowCopies[n.Cols.N](&n.Rows, y, a) }

var narrowCopies = [NarrowCols + 1]func(rows *Axis, y, a unsafe.Pointer){
	1: copyRows[[1]uint32], 2: copyRows[[2]uint32], 3: copyRows[[3]uint32], 4: copyRows[[4]uint32], 5: copyRows[[5]uint32], 6: copyRows[[6]uint32],
}

func copyRows[Row any](rows *Axis, y, a unsafe.Pointer) {
	to, from := rows.Step[Y], rows.Step[A]
	for i := range rows.N {
		*(*Row)(unsafe.Add(y, i*to)) = *(*Row)(unsafe.Add(a, i*from))
	}
}

func gather(n *Nest, y, a, b, c unsafe.Pointer) {
	for i := range n.Rows.N {
		y, _, b, _ := n.Rows.Advance(i, y, a, b, c)
		row, index := unsafe.Slice(at(y, 0), n.Cols.N), *at(b, 0)
		if index != index {
			for j := range row {
				row[j] = index
			}
			continue
		}
		k := int(min(max(index, 0), float32(n.Depth.N-1)))
		copy(row, unsafe.Slice(at(a, k*n.Depth.Step[A]), n.Cols.N))
	}
}

func rowArgMin(n *Nest, y, a, b, c unsafe.Pointer) {
	blocks := n.Cols.N / ArgMinBlock
	for i := range n.Rows.N {
		y, a, b, _ := n.Rows.Advance(i, y, a, b, c)
		row := unsafe.Slice(at(a, 0), n.Cols.N)
		best := 0
		if blocks > 0 {
			start := ArgMinBlock * argMin(unsafe.Slice(at(b, 0), blocks), 0, 0)
			best = argMin(row[:start+ArgMinBlock], start, start)
		}
		best = argMin(row, blocks*ArgMinBlock, best)
		*at(y, 0) = choose(row[best] == row[best], float32(best), row[best])
	}
}

// argMin returns the index of a NaN or else of the first least element, among x[best] and x[from:].
func argMin(x []float32, from, best int) int {
	for i := from; i < len(x); i++ {
		if x[i] < x[best] || x[i] != x[i] {
			best = i
		}
	}
	return best
}

// product is the portable Tile. Its sums are separate variables so that they stay in registers.
func product(n *Nest, y, a, b, c unsafe.Pointer) {
	depth, stepA, stepB := n.Depth.N, n.Depth.Step[A], n.Depth.Step[B]
	for i := range n.Rows.N {
		y, a, b, c := n.Rows.Advance(i, y, a, b, c)
		var s0, s1, s2, s3, s4, s5, s6, s7 float32
		for pass := range n.Passes.N {
			_, a, b, _ := n.Passes.Advance(pass, y, a, b, c)
			for k := range depth {
				x, w := *at(a, k*stepA), (*[portableLanes]float32)(unsafe.Add(b, k*stepB))
				s0, s1, s2, s3 = s0+x*w[0], s1+x*w[1], s2+x*w[2], s3+x*w[3]
				s4, s5, s6, s7 = s4+x*w[4], s5+x*w[5], s6+x*w[6], s7+x*w[7]
			}
		}
		sums := [portableLanes]float32{s0, s1, s2, s3, s4, s5, s6, s7}
		for j, sum := range sums[:n.Cols.N] {
			*at(y, j*n.Cols.Step[Y]) = sum + *at(c, j*n.Cols.Step[C])
		}
	}
}
