package lsq

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/internal/parallel"
)

// cholesky is the rows of L in A = L Lᵀ. Unlike gonum's, it passes over a column that adds
// nothing to those before it, whose unknown is then 0.
type cholesky [][]float64

// factorize factors the leading block of a, with more added to its diagonal. It reports whether
// all was finite.
//
// Row i of L is L⁻¹ times the start of A's column i. That is found for a panel of columns at a
// time: in the panel's own rows one after another, and then in all the rows below at once.
func factorize(a *mat.SymDense, added []float64) (cholesky, bool) {
	const dependent, panel = 1e-14, 24
	n := len(added)
	raw, l := a.RawSymmetric(), cholesky(NewColumns(n, n))
	l.fill(func(row []float64) {
		for j := range row {
			row[j] = raw.Data[j*raw.Stride+len(row)-1]
		}
	})
	for from := 0; from < n; from += panel {
		to := min(from+panel, n)
		for i := from; i < to; i++ {
			row := l[i]
			l[:i].forward(row, from)
			own := row[i] + added[i]
			left := own - floats.Dot(row[:i], row[:i])
			if math.IsNaN(left) || math.IsInf(left, 0) {
				return nil, false
			}
			if row[i] = math.Inf(1); left > dependent*own {
				row[i] = math.Sqrt(left)
			}
		}
		l[:to].forwardAll(l[to:], from)
	}
	return l, true
}

// fill calls write with each row as far as the diagonal. It is for copies that turn a matrix, which miss the cache.
func (l cholesky) fill(write func(row []float64)) {
	parallel.Spans(len(l), 1+worthACore/(miss*(1+len(l))), func(from, to int) {
		for i := from; i < to; i++ {
			write(l[i][:i+1])
		}
	})
}

// forward replaces the start of b by L⁻¹b, given that the numbers before from are done.
func (l cholesky) forward(b []float64, from int) {
	for i := from; i < len(l); i++ {
		b[i] = (b[i] - floats.Dot(l[i][:i], b[:i])) / l[i][i]
	}
}

// forwardAll is forward for each of some columns.
func (l cholesky) forwardAll(columns [][]float64, from int) {
	// A division costs about as much as this many multiplications.
	const division = 100
	n := len(l)
	if len(columns) == 0 || from == n {
		return
	}
	parallel.Spans(len(columns), 3*(1+worthACore/(3*(n-from)*(n+division))), func(first, end int) {
		var sums [9]float64
		for i := from; i < n; i += 3 {
			rows := three(l, i, 0, i)
			for c := first; c < end; c += 3 {
				done := three(columns[:end], c, 0, i)
				dots(&sums, &done, &rows)
				for k, b := range columns[c:min(c+3, end)] {
					for j := i; j < min(i+3, n); j++ {
						left := b[j] - sums[3*k+j-i]
						for m := i; m < j; m++ {
							left -= l[j][m] * b[m]
						}
						b[j] = left / l[j][j]
					}
				}
			}
		}
	})
}

// backward replaces b by L⁻ᵀb.
func (l cholesky) backward(b []float64) []float64 {
	for i := len(l) - 1; i >= 0; i-- {
		b[i] /= l[i][i]
		floats.AddScaled(b[:i], -b[i], l[i][:i])
	}
	return b
}

// solve replaces each column b by A⁻¹b.
func (l cholesky) solve(columns [][]float64) {
	const fewest = 8 // columns that pay for a copy of L
	if len(columns) < fewest {
		for _, b := range columns {
			l.forward(b, 0)
			l.backward(b)
		}
		return
	}
	// With its rows and its columns in reverse, Lᵀ is a lower triangle too.
	last := len(l) - 1
	turned := cholesky(NewColumns(len(l), len(l)))
	turned.fill(func(row []float64) {
		for j := range row {
			row[j] = l[last-j][len(l)-len(row)]
		}
	})
	for _, triangle := range []cholesky{l, turned} {
		triangle.forwardAll(columns, 0)
		for _, b := range columns {
			slices.Reverse(b)
		}
	}
}
