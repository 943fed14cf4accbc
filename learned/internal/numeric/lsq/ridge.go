package lsq

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/internal/parallel"
)

// Ridge regresses the last columns of a matrix on its first n, given its Gram matrix. It returns
// the weights [n, targets] that minimise ‖y − X w‖² + ridge·Σⱼ ‖xⱼ‖² wⱼ², so the ridge does not
// depend on units. They are nil if the data are not finite.
func Ridge(gram *mat.SymDense, n int, ridge float64) *mat.Dense {
	added := make([]float64, n)
	for j := range added {
		added[j] = ridge * gram.At(j, j)
	}
	return Penalised(gram, added)
}

// Penalised is [Ridge] with a penalty of its own, penalties[j]·wⱼ², on each weight.
func Penalised(gram *mat.SymDense, penalties []float64) *mat.Dense {
	n := len(penalties)
	l, ok := factorize(gram, penalties)
	if !ok {
		return nil
	}
	columns := NewColumns(gram.SymmetricDim()-n, n)
	for target, column := range columns {
		for j := range column {
			column[j] = gram.At(j, n+target)
		}
	}
	l.solve(columns)
	weights := mat.NewDense(n, len(columns), nil)
	for target, column := range columns {
		weights.SetCol(target, column)
	}
	return weights
}

// Residuals is Y − X·weights, as columns.
func Residuals(x, y [][]float64, weights *mat.Dense) [][]float64 {
	residuals := NewColumns(len(y), len(y[0]))
	parallel.Spans(len(y), 1+worthACore/4/(1+len(x)*len(y[0])), func(from, to int) {
		own := make([]float64, len(x))
		for k := from; k < to; k++ {
			floats.Scale(-1, mat.Col(own, k, weights))
			copy(residuals[k], y[k])
			AddProduct(residuals[k], x, own)
		}
	})
	return residuals
}
