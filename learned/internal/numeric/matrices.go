package numeric

import (
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Tapes work in float32, and gonum and package manifold in float64. These carry numbers between them.

// Doubles widens values.
func Doubles(values []float32) []float64 {
	converted := make([]float64, len(values))
	for i, x := range values {
		converted[i] = float64(x)
	}
	return converted
}

// MatrixOf copies t, which must have some rows.
func MatrixOf(t *Table) *mat.Dense { return mat.NewDense(t.Len(), t.Width, Doubles(t.Floats)) }

// DoubleRows copies t's rows.
func DoubleRows(t *Table) [][]float64 {
	return slices.Collect(slices.Chunk(Doubles(t.Floats), t.Width))
}

// SingleRows is a table of rows, of which there must be some.
func SingleRows(rows [][]float64) *Table {
	return &Table{Width: len(rows[0]), Floats: Singles(slices.Concat(rows...))}
}

// Singles rounds values to the precision of weights.
func Singles[T int | float64](values []T) []float32 {
	converted := make([]float32, len(values))
	for i, v := range values {
		converted[i] = float32(v)
	}
	return converted
}
