package fit

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/internal/nets"
)

// iterateBasis takes one step of orthogonal iteration, which leads the rows of basis to the
// eigenvectors of the symmetric matrix covariance. Unlike a fresh decomposition, it keeps each
// row near where it was, so that what the optimizer has learned about that row stays true.
func iterateBasis(basis, covariance *nets.Weight) {
	n := basis.Shape[0]
	q, c := square(basis), square(covariance)
	trace := 0.0
	for i := range n {
		trace += c.Data[i*n+i]
	}
	if !(trace > 0) {
		return
	}
	// Adding a little of the old basis keeps the rows independent where covariance is singular.
	const shift = 1e-6
	next := square(basis)
	blas64.Gemm(blas.NoTrans, blas.NoTrans, 1/trace, q, c, shift, next)

	for i := range n {
		row := next.Data[i*n:][:n]
		for j := range i {
			done := next.Data[j*n:][:n]
			floats.AddScaled(row, -floats.Dot(row, done), done)
		}
		floats.Scale(1/floats.Norm(row, 2), row)
	}
	for i, v := range next.Data {
		basis.Values[i] = float32(v)
	}
}

func square(w *nets.Weight) blas64.General {
	n := w.Shape[0]
	m := blas64.General{Rows: n, Cols: n, Stride: n, Data: make([]float64, n*n)}
	for i, v := range w.Values {
		m.Data[i] = float64(v)
	}
	return m
}
