package train

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// Tapes work in float32, and gonum and package manifold in float64. These carry numbers between them.

func doubles(values []float32) []float64 {
	converted := make([]float64, len(values))
	for i, x := range values {
		converted[i] = float64(x)
	}
	return converted
}

// matrixOf copies t, which must have some rows.
func matrixOf(t *fit.Table) *mat.Dense { return mat.NewDense(t.Len(), t.Width, doubles(t.Floats)) }

func doubleRows(t *fit.Table) [][]float64 {
	return slices.Collect(slices.Chunk(doubles(t.Floats), t.Width))
}

func singleRows(rows [][]float64) *fit.Table {
	return &fit.Table{Width: len(rows[0]), Floats: nets.Singles(slices.Concat(rows...))}
}

// weightOf is factor × m.
func weightOf(m mat.Matrix, factor float64) *nets.Weight {
	rows, columns := m.Dims()
	w := nets.Zeros(rows, columns)
	for i := range w.Values {
		w.Values[i] = float32(factor * m.At(i/columns, i%columns))
	}
	return w
}
