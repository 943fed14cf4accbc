package testmodel

import (
	"math"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/field"
	"github.com/doppel/doppel/learned/internal/format"
)

// Masked is the cell of [InField]'s field that has no value.
const Masked = 5

// InField makes the last rank outputs of a model the components of a field "u" of so many rows
// and columns. Its mean is 300, and mode k is a cosine of k + 1 half waves along its other cells.
func InField(m *format.Model, rank, rows, columns int) *format.Model {
	first, cells := len(m.Outputs)-rank, rows*columns
	b := &field.Basis{
		Field: dataset.Field{Name: "u", Shape: []int{rows, columns}, Offset: first}, Rank: rank, Live: cells - 1,
		Scale: 2, Low: 250, High: 350, Mean: make([]float64, cells), Modes: field.NewModes(cells, rank),
	}
	for cell, live := 0, 0.5; cell < cells; cell++ {
		if b.Mean[cell] = math.NaN(); cell != Masked {
			for k := range rank {
				b.At(cell)[k] = float32(math.Sqrt2 * math.Cos(math.Pi*float64(k+1)*live/float64(b.Live)))
			}
			b.Mean[cell], live = 300, live+1
		}
	}
	m.Bases = field.Bases{b}
	for k, column := range m.Bases.Columns() {
		m.Outputs[first+k].Column = column
	}
	return m
}
