package lsq

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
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
	weights, column := mat.NewDense(n, gram.SymmetricDim()-n, nil), make([]float64, n)
	for target := range gram.SymmetricDim() - n {
		for j := range column {
			column[j] = gram.At(j, n+target)
		}
		weights.SetCol(target, l.backward(l.forward(column)))
	}
	return weights
}

// cholesky is the rows of L in A = L Lᵀ. Unlike gonum's, it passes over a column that adds
// nothing to those before it, whose unknown is then 0.
type cholesky [][]float64

// factorize factors the leading block of a, with more added to its diagonal. It reports whether
// all was finite.
func factorize(a *mat.SymDense, added []float64) (cholesky, bool) {
	const dependent = 1e-14
	raw, l := a.RawSymmetric(), cholesky(NewColumns(len(added), len(added)))
	for i, row := range l {
		for j := range i {
			row[j] = raw.Data[j*raw.Stride+i]
		}
		l[:i].forward(row[:i])
		own := raw.Data[i*raw.Stride+i] + added[i]
		left := own - floats.Dot(row[:i], row[:i])
		if math.IsNaN(left) || math.IsInf(left, 0) {
			return nil, false
		}
		if row[i] = math.Inf(1); left > dependent*own {
			row[i] = math.Sqrt(left)
		}
	}
	return l, true
}

// forward replaces b by L⁻¹b.
func (l cholesky) forward(b []float64) []float64 {
	for i, row := range l {
		b[i] = (b[i] - floats.Dot(row[:i], b[:i])) / row[i]
	}
	return b
}

// backward replaces b by L⁻ᵀb.
func (l cholesky) backward(b []float64) []float64 {
	for i := len(l) - 1; i >= 0; i-- {
		b[i] /= l[i][i]
		floats.AddScaled(b[:i], -b[i], l[i][:i])
	}
	return b
}
