package manifold

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// principalComponents gives up to count coordinates for each row, widest first, with mean 0 and
// covariance I. It is nil if the rows are all the same.
func principalComponents(rows [][]float64, count int) *mat.Dense {
	return whiten(mat.NewDense(len(rows), len(rows[0]), slices.Concat(rows...)), count)
}

// whiten is principalComponents for a matrix, which it centres in place.
func whiten(x *mat.Dense, count int) *mat.Dense {
	rows, columns := x.Dims()
	for j := range columns {
		column := mat.Col(nil, j, x)
		floats.AddConst(-stat.Mean(column, nil), column)
		x.SetCol(j, column)
	}
	var svd mat.SVD
	svd.Factorize(x, mat.SVDThinU)
	count = min(count, svd.Rank(1e-9))
	if count == 0 {
		return nil
	}
	var u, white mat.Dense
	svd.UTo(&u)
	white.Scale(math.Sqrt(float64(rows)), u.Slice(0, rows, 0, count))
	return &white
}

// eigenmap gives the count smoothest functions on the graph that joins each row to its neighbours
// (Belkin and Niyogi's Laplacian eigenmap), smoothest first, with mean 0 and covariance I. They
// depend on distances along the data's surface, not on how it is bent.
func eigenmap(rows [][]float64, count int, rng *rand.Rand) *mat.Dense {
	links := make([][]int, len(rows))
	for i, near := range nearestOthers(rows) {
		for _, j := range near {
			links[i], links[j] = append(links[i], j), append(links[j], i)
		}
	}
	// Subspace iteration: diffusion damps rough functions fastest, and whitening keeps the others apart.
	f := mat.NewDense(len(rows), count+4, nil)
	Flat(0).Sample(f.RawMatrix().Data, rng)
	for round := 0; round < 32 && f != nil; round++ {
		for range 32 {
			f = diffuse(f, links)
		}
		f = whiten(f, count+4)
	}
	if f == nil {
		return nil
	}
	_, found := f.Dims()
	return f.Slice(0, len(rows), 0, min(count, found)).(*mat.Dense)
}

// diffuse replaces each row of f by the mean of itself and the rows that it is linked to.
func diffuse(f *mat.Dense, links [][]int) *mat.Dense {
	next := mat.DenseCopyOf(f)
	for i, linked := range links {
		for _, j := range linked {
			floats.Add(next.RawRowView(i), f.RawRowView(j))
		}
		floats.Scale(1/float64(1+len(linked)), next.RawRowView(i))
	}
	return next
}
