// Package lsq solves least-squares problems in float64: ridge regression, stepwise selection, and
// Levenberg–Marquardt with multiple shooting. A matrix of data is a list of its columns.
package lsq

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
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

// AddGram adds XᵀX to gram. It is most of the work of every fit here.
func AddGram(gram *mat.SymDense, x [][]float64) {
	const strip = 512 // rows that stay in the cache
	raw, n, rows := gram.RawSymmetric(), len(x), len(x[0])
	for from := 0; from < rows; from += strip {
		to := min(from+strip, rows)
		three := func(first int) [3][]float64 {
			return [3][]float64{x[first][from:to], x[min(first+1, n-1)][from:to], x[min(first+2, n-1)][from:to]}
		}
		for i := 0; i < n; i += 3 {
			a := three(i)
			for j := i; j < n; j += 3 {
				b := three(j)
				var sums [9]float64
				dots(&sums, &a, &b)
				for k, sum := range sums {
					if row, column := i+k/3, j+k%3; row <= column && column < n {
						raw.Data[row*raw.Stride+column] += sum
					}
				}
			}
		}
	}
}

// addDots adds a[i]·b[j], from row from on, to sums[3i+j].
func addDots(sums *[9]float64, a, b *[3][]float64, from int) {
	for k := range sums {
		sums[k] += floats.Dot(a[k/3][from:], b[k%3][from:])
	}
}
