package export

import (
	"fmt"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/field"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/tape"
)

// The most numbers in the modes of whole fields: as C, which a compiler must read, and as ONNX.
const mostModesInC, mostModesInONNX = 1 << 22, 1 << 27

func checkModes(m *format.Model, most int, target string) error {
	n := 0
	for _, b := range m.Bases {
		n += len(b.Modes) + len(b.Mean)
	}
	if n > most {
		return fmt.Errorf("the model's fields take %d numbers, and the limit for %s is %d: export some cells with --probe", n, target, most)
	}
	return nil
}

// wholeFields describes each field as if it were a column, to be checked as one.
func wholeFields(m *format.Model) (channels []format.Channel) {
	for _, b := range m.Bases {
		if b.Rank > 0 {
			channels = append(channels, format.Channel{Column: dataset.Column{Name: b.Name}, Offset: max(-b.Low, b.High), Scale: b.Scale})
		}
	}
	return channels
}

// modes is the constant [cells, rank], which shares the basis's memory.
func (c *converter) modes(b *field.Basis) int { return c.Floats([]int{len(b.Mean), b.Rank}, b.Modes) }

// project turns whole rows of outputs, and the inputs after them, into reduced ones. NaN stands for a cell's mean.
func (c *converter) project(rows int, m *format.Model) int {
	if m.Bases == nil {
		return rows
	}
	count, width := c.Shape(rows)[0], c.Shape(rows)[1]
	var parts []int
	if m.Columns() > 0 {
		parts = append(parts, c.Part(1, rows, 0, m.Columns()))
	}
	for _, b := range m.Bases {
		if b.Rank > 0 {
			centred := c.Map(tape.Sub, c.Part(1, rows, b.Offset, b.Offset+b.Len()), c.Const([]int{1, b.Len()}, b.Mean...))
			centred = c.Map(tape.Where, c.Map(tape.Equal, centred, centred), centred, c.Const([]int{1, 1}, 0))
			parts = append(parts, c.Scale(1/float64(b.Live), c.Op(tape.MatMul, []int{count, b.Rank}, []int{0, 0}, centred, c.modes(b))))
		}
	}
	if len(m.Inputs) > 0 {
		parts = append(parts, c.Part(1, rows, width-len(m.Inputs), width))
	}
	return c.Join(1, parts...)
}

// expand turns a reduced row of outputs into a whole one.
func (c *converter) expand(row int, m *format.Model) int {
	if m.Bases == nil {
		return row
	}
	var parts []int
	first := m.Columns()
	if first > 0 {
		parts = append(parts, c.Part(1, row, 0, first))
	}
	for _, b := range m.Bases {
		cells := c.Const([]int{1, b.Len()}, b.Mean...)
		if b.Rank > 0 {
			cells = c.Map(tape.Add, cells, c.Op(tape.MatMul, []int{1, b.Len()}, []int{0, 1}, c.Part(1, row, first, first+b.Rank), c.modes(b)))
		} else {
			// Every part of a result must have the batch's length.
			cells = c.Map(tape.Add, cells, c.Scale(0, c.Part(1, row, 0, 1)))
		}
		parts, first = append(parts, cells), first+b.Rank
	}
	return c.Join(1, parts...)
}

// OutputLen is the length of a whole row of outputs.
func (l *library) OutputLen() int { return l.Columns() + l.Bases.Cells() }

// Named are the outputs that are the recordings' own columns.
func (l *library) Named() []format.Channel { return l.Outputs[:l.Columns()] }
