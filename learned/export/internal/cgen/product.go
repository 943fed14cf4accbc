package cgen

import (
	"fmt"

	"github.com/doppel/doppel/learned/internal/tape"
)

const (
	// panelWidth is how many columns of a product are summed at once. Their sums fill four
	// AVX-512 or eight AVX2 registers, enough to hide the latency of a multiply-add.
	panelWidth = 64
	// lanes is the floats in the widest vector. A panel of constants is padded to a multiple.
	lanes = 16
)

// panel is the columns from first up to first+columns of a product's right-hand matrices,
// repeated count times to the right. The sums of width columns are taken; any beyond columns
// are padding.
type panel struct {
	first, columns, width, count int
	// Element (k, j) of repeat p of matrix m is at b[start + m·matrix + p·repeat + k·row + j·column].
	start, matrix, repeat, row, column int
}

// panels splits the second operand, taken as matrices of the given size, and returns a pointer
// to it. A constant is laid out anew so that each panel is read from start to end.
func (s step) panels(matrices, rows, columns int, swapped bool) (string, []panel) {
	row, column := columns, 1
	if swapped {
		row, column = 1, rows
	}
	values := s.operandValues(1)
	var panels []panel
	var packed []float32
	for first := 0; first < columns; {
		n := min(panelWidth, columns-first)
		p := panel{first, n, n, (columns - first) / n, first * column, rows * columns, n * column, row, column}
		if values != nil {
			packed, p = pack(packed, values, p, matrices, rows)
		}
		panels = append(panels, p)
		first += n * p.count
	}
	if values == nil {
		return s.operand(1), panels
	}
	return s.f.unit.constant(packed), panels
}

// pack appends a panel's values to packed, and says where they then are.
func pack(packed, values []float32, from panel, matrices, rows int) ([]float32, panel) {
	to := from
	to.width = roundUp(from.columns, lanes)
	to.start, to.column, to.row, to.repeat = len(packed), 1, to.width, rows*to.width
	to.matrix = to.count * to.repeat
	packed = append(packed, make([]float32, matrices*to.matrix)...)
	for m := range matrices {
		for p := range from.count {
			for k := range rows {
				for j := range from.columns {
					packed[to.at(m, p, k, j)] = values[from.at(m, p, k, j)]
				}
			}
		}
	}
	return packed, to
}

func (p panel) at(matrix, repeat, k, j int) int {
	return p.start + matrix*p.matrix + repeat*p.repeat + k*p.row + j*p.column
}

// sum writes the code that computes the panel's columns of the row of results at z, given the
// counter m of matrices. terms writes loops that call addRow for each row k of the matrix, with
// the element that multiplies it.
func (p panel) sum(b *block, m counter, terms func(addRow func(element, k string))) {
	// Whole vectors of sums stay in registers, where a compiler would leave floats in memory.
	kind, count, hint := "float", fmt.Sprint(p.width), ""
	if p.column == 1 && p.width%lanes == 0 {
		kind, count, hint = "Vector", count+" / LANES", "UNROLL "
	}
	each := fmt.Sprintf("%sfor (long j = 0; j < %s; j++)", hint, count)
	repeat := []counter{{"p", p.count}}
	write := func() {
		b.line("%s sum[%s], done[%[2]s];", kind, count)
		b.line("%s sum[j] = (%s){0};", each, kind)
		terms(func(element, k string) {
			b.line("const float factor = %s;", element)
			b.line("const %[1]s *row = (const %[1]s *)(b + %[2]s + %[3]d * (%[4]s));", kind,
				index(p.start, append([]counter{m}, repeat...), p.matrix, p.repeat), p.row, k)
			b.line("%s sum[j] += factor * row[%s];", each, index(0, []counter{{"j", p.width}}, p.column))
		})
		b.line("%s done[j] = sum[j];", each)
		b.line("memcpy(z + %s, done, %d * sizeof(float));", index(p.first, repeat, p.columns), p.columns)
	}
	if p.count == 1 {
		b.scope("", write)
	} else {
		b.loop(repeat, write)
	}
}

func matMul(s step) {
	rank := len(s.Shape)
	rows, columns := s.Shape[rank-2], s.Shape[rank-1]
	depth := s.operandShape(0)[rank-1-s.Attr[0]]
	m, i, k := counter{"m", tape.Size(s.Shape[:rank-2])}, counter{"i", rows}, counter{"k", depth}
	element := "a[" + index(0, []counter{m, i, k}, rows*depth, depth, 1) + "]"
	if s.Attr[0] == 1 {
		element = "a[" + index(0, []counter{m, i, k}, rows*depth, 1, rows) + "]"
	}
	matrix, panels := s.panels(m.count, depth, columns, s.Attr[1] == 1)

	var b block
	b.loop([]counter{m, i}, func() {
		b.line("float *z = y + %s;", index(0, []counter{m, i}, rows*columns, columns))
		for _, p := range panels {
			p.sum(&b, m, func(addRow func(element, k string)) {
				b.loop([]counter{k}, func() { addRow(element, index(0, []counter{k}, 1)) })
			})
		}
	})
	s.call(&b, s.result, s.operand(0), matrix)
}

// conv treats the kernel as a matrix with a row for each element of a window. Each row of a
// window, less what lies in the padding, is one run of elements in both image and kernel.
func conv(s step) {
	images, kernel := s.operandShape(0), s.operandShape(1)
	height, width, channels := images[1], images[2], images[3]
	pixels := []counter{{"n", s.Shape[0]}, {"v", s.Shape[1]}, {"u", s.Shape[2]}}
	matrix, panels := s.panels(1, tape.Size(kernel[:3]), kernel[3], false)
	element := fmt.Sprintf("x[%d * (top + r) + %d * left + k]", width*channels, channels)
	row := fmt.Sprintf("%d * r + k", kernel[1]*channels)

	var b block
	b.loop(pixels, func() {
		b.line("const float *x = a + %s;", index(0, pixels[:1], height*width*channels))
		b.line("float *z = y + %s;", index(0, pixels, tape.Strides(s.Shape)...))
		b.line("const long top = %s, left = %s;", index(-s.Attr[2], pixels[1:2], s.Attr[0]), index(-s.Attr[3], pixels[2:], s.Attr[1]))
		b.line("const long r0 = clamp(-top, %[1]d), r1 = clamp(%[2]d - top, %[1]d);", kernel[0], height)
		b.line("const long k0 = %[3]d * clamp(-left, %[1]d), k1 = %[3]d * clamp(%[2]d - left, %[1]d);", kernel[1], width, channels)
		for _, p := range panels {
			p.sum(&b, counter{count: 1}, func(addRow func(element, k string)) {
				b.scope("for (long r = r0; r < r1; r++) ", func() {
					b.scope("for (long k = k0; k < k1; k++) ", func() {
						addRow(element, row)
					})
				})
			})
		}
	})
	s.call(&b, s.result, s.operand(0), matrix)
}
