package numeric

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned/internal/numeric/lsq"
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
		along := Along(t, basis)
		if pass < passes {
			basis = sumsOfRows(t, along)
		} else {
			covariance = lsq.Gram(along)
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(covariance, true) {
		return nil
	}
	var turn mat.Dense
	eigen.VectorsTo(&turn)
	axes := lsq.NewColumns(min(count, len(basis)), t.Width)
	parallel.For(len(axes), func(k int) { lsq.AddProduct(axes[k], basis, mat.Col(nil, len(basis)-1-k, &turn)) })
	return axes
}

// blockRows is how many rows of a table a core widens and multiplies at a time.
const blockRows = 24

// widened copies the rows of t from from on into a block, as far as there are any, and gives those.
func widened(block [][]float64, t *Table, from, firstColumn, endColumn int) [][]float64 {
	block = block[:min(len(block), t.Len()-from)]
	for i := range block {
		block[i] = block[i][:endColumn-firstColumn]
		lsq.Widen(block[i], t.Row(from + i)[firstColumn:endColumn])
	}
	return block
}

// Along is the dot products of t's rows with some directions, as a column for each direction.
func Along(t *Table, directions [][]float64) [][]float64 {
	columns := lsq.NewColumns(len(directions), t.Len())
	newBlock := func() [][]float64 { return lsq.NewColumns(blockRows, t.Width) }
	parallel.With((t.Len()+blockRows-1)/blockRows, newBlock, func(block [][]float64, i int) {
		lsq.Dots(columns, i*blockRows, directions, widened(block, t, i*blockRows, 0, t.Width))
	})
	return columns
}

// sumsOfRows is a weighted sum of t's rows for each column of weights.
func sumsOfRows(t *Table, weights [][]float64) [][]float64 {
	const strip = 64 // of the table's columns
	sums := lsq.NewColumns(len(weights), t.Width)
	parallel.Spans(t.Width, strip, func(first, end int) {
		block := lsq.NewColumns(blockRows, strip)
		for from := 0; from < t.Len(); from += blockRows {
			rows := widened(block, t, from, first, end)
			for j, sum := range sums {
				lsq.AddProduct(sum[first:end], rows, weights[j][from:][:len(rows)])
			}
		}
	})
	return sums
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
