// Package lsq solves least-squares problems in float64: ridge regression, stepwise selection, and
// Levenberg–Marquardt with multiple shooting. A matrix of data is a list of its columns.
package lsq

import (
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/internal/parallel"
)

// NewColumns is count columns of zeros, in one block of memory.
func NewColumns(count, rows int) [][]float64 {
	// Columns a power of two apart would all fall in the same lines of the cache.
	pitch := (rows+7)&^7 | 8
	values, columns := make([]float64, count*pitch), make([][]float64, count)
	for j := range columns {
		columns[j] = values[j*pitch:][:rows:rows]
	}
	return columns
}

// Gram is XᵀX.
func Gram(x [][]float64) *mat.SymDense {
	gram := mat.NewSymDense(len(x), nil)
	AddGram(gram, x)
	return gram
}

// These cut loops into jobs, and are in multiplications. A job of worthACore takes a few times as long as
// waking a core does, and a miss is what a number that is not in the cache costs.
const worthACore, miss = 1 << 18, 30

// AddGram adds XᵀX to gram. It is most of the work of every fit here.
func AddGram(gram *mat.SymDense, x [][]float64) {
	const strip = 512 // rows that stay in the cache
	raw, n, rows := gram.RawSymmetric(), len(x), len(x[0])
	for from := 0; from < rows; from += strip {
		to := min(from+strip, rows)
		parallel.Spans(n, 3*(1+worthACore/(3*n*(to-from))), func(first, end int) {
			var sums [9]float64
			for i := first; i < end; i += 3 {
				a := three(x, i, from, to)
				for j := i; j < n; j += 3 {
					b := three(x, j, from, to)
					dots(&sums, &a, &b)
					addBlock(raw, i, j, &sums)
				}
			}
		})
	}
}

// Dots sets dst[i][offset+j] to x[i]·y[j].
func Dots(dst [][]float64, offset int, x, y [][]float64) {
	var sums [9]float64
	for i := 0; i < len(x); i += 3 {
		a := three(x, i, 0, len(x[0]))
		for j := 0; j < len(y); j += 3 {
			b := three(y, j, 0, len(x[0]))
			dots(&sums, &a, &b)
			for k, row := range dst[i:min(i+3, len(x))] {
				copy(row[offset+j:offset+len(y)], sums[3*k:][:3])
			}
		}
	}
}

// three is some rows of three columns from the first. The last column stands in for any beyond it.
func three(x [][]float64, first, from, to int) [3][]float64 {
	last := len(x) - 1
	return [3][]float64{x[first][from:to], x[min(first+1, last)][from:to], x[min(first+2, last)][from:to]}
}

// addBlock adds a 3×3 block at row i and column j, as far as it lies in the upper triangle.
func addBlock(m blas64.Symmetric, i, j int, block *[9]float64) {
	if i < j && j+3 <= m.N {
		for k := range 3 {
			row := m.Data[(i+k)*m.Stride+j:][:3]
			row[0], row[1], row[2] = row[0]+block[3*k], row[1]+block[3*k+1], row[2]+block[3*k+2]
		}
		return
	}
	for k, v := range block {
		if row, column := i+k/3, j+k%3; row <= column && column < m.N {
			m.Data[row*m.Stride+column] += v
		}
	}
}
