package numeric

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// LeadingAxes gives up to count orthonormal directions in which the rows of t have the largest
// sums of squares, the largest first. It is the randomised SVD of Halko, Martinsson and Tropp
// (arXiv:0909.4061), whose work grows only in proportion to the table's size.
func LeadingAxes(rng *rand.Rand, t *Table, count int) [][]float64 {
	const spare, passes = 12, 3
	basis := make([][]float64, min(count+spare, t.Width))
	for j := range basis {
		basis[j] = make([]float64, t.Width)
		for i := range basis[j] {
			basis[j][i] = rng.NormFloat64()
		}
	}
	// Each pass multiplies the basis by XᵀX, and the last also finds the rows' covariance within it.
	var covariance *mat.SymDense
	for pass := 0; pass <= passes && len(basis) > 0; pass++ {
		if basis = Orthonormal(basis); len(basis) == 0 {
			return nil
		}
		next, along := make([][]float64, len(basis)), make([]float64, len(basis))
		for j := range next {
			next[j] = make([]float64, t.Width)
		}
		covariance = mat.NewSymDense(len(basis), nil)
		for i := range t.Len() {
			row := Doubles(t.Row(i))
			for j, direction := range basis {
				if along[j] = floats.Dot(row, direction); pass < passes {
					floats.AddScaled(next[j], along[j], row)
				}
			}
			covariance.SymRankOne(covariance, 1, mat.NewVecDense(len(along), along))
		}
		if pass < passes {
			basis = next
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(covariance, true) {
		return nil
	}
	var turn mat.Dense
	eigen.VectorsTo(&turn)
	axes := make([][]float64, min(count, len(basis)))
	for k := range axes {
		axes[k] = make([]float64, t.Width)
		for j, direction := range basis {
			floats.AddScaled(axes[k], turn.At(j, len(basis)-1-k), direction)
		}
	}
	return axes
}

// Orthonormal is Gram–Schmidt, done twice for its digits. It drops a vector that adds nothing.
func Orthonormal(vectors [][]float64) (kept [][]float64) {
	for _, v := range vectors {
		size := math.Sqrt(floats.Dot(v, v))
		for range 2 {
			for _, earlier := range kept {
				floats.AddScaled(v, -floats.Dot(v, earlier), earlier)
			}
		}
		if left := math.Sqrt(floats.Dot(v, v)); left > 1e-13*size {
			floats.Scale(1/left, v)
			kept = append(kept, v)
		}
	}
	return kept
}
