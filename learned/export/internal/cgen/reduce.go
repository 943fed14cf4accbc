package cgen

import "github.com/doppel/doppel/learned/internal/tape"

// alongAxis calls a kernel that runs body for each line of the first operand along an axis. In
// body, x points to the line's elements, which are stride apart, and k is free to count them.
// The line's results go to z.
func (s step) alongAxis(axis int, body func(b *block, k []counter, stride int)) {
	shape := s.operandShape(0)
	length, stride := shape[axis], tape.Size(shape[axis+1:])
	lines := []counter{{"i", tape.Size(shape[:axis])}, {"j", stride}}
	var b block
	b.loop(lines, func() {
		b.line("const float *x = a + %s;", index(0, lines, length*stride, 1))
		b.line("float *z = y + %s;", index(0, lines, s.Shape[axis]*stride, 1))
		body(&b, []counter{{"k", length}}, stride)
	})
	s.call(&b, s.result, s.operand(0))
}

// reduceSum adds in double, since a running float sum over a whole picture loses several digits.
func reduceSum(s step) {
	s.alongAxis(s.Attr[0], func(b *block, k []counter, stride int) {
		b.line("double sum = 0;")
		b.loop(k, func() { b.line("sum += x[%s];", index(0, k, stride)) })
		b.line("*z = (float)sum;")
	})
}

func reduceMax(s step) {
	s.alongAxis(s.Attr[0], func(b *block, k []counter, stride int) {
		b.line("*z = greatest(x, %d, %d);", k[0].count, stride)
	})
}

func argMin(s step) {
	s.alongAxis(len(s.Shape)-1, func(b *block, k []counter, _ int) {
		b.line("*z = index_of_least(x, %d);", k[0].count)
	})
}

func softmax(s step) {
	s.alongAxis(len(s.Shape)-1, func(b *block, k []counter, _ int) {
		b.line("softmax(z, x, %d);", k[0].count)
	})
}

func gather(s step) {
	table := s.operandShape(0)
	rows := []counter{{"i", s.Shape[0]}}
	var b block
	b.loop(rows, func() {
		b.line("pick_row(y + %s, a, %d, %d, b[%s]);", index(0, rows, table[1]), table[0], table[1], index(0, rows, 1))
	})
	s.call(&b, s.result, s.operand(0), s.operand(1))
}
