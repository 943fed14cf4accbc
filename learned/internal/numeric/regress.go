package numeric

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// Regress sets matrix [x.Width, y.Width] and bias to map x to y by ridge regression, and gives the typical error of each of
// y's columns. It fits again with less weight on the rows that it misses by far, such as knocks.
// The ridge is in proportion to the error, as a prior of unit spread on each weight makes it.
func Regress(matrix, bias []float32, x, y *Table) []float64 {
	const rounds, outlying = 5, 3
	rows, width := x.Len(), x.Width+1
	errors := slices.Repeat([]float64{0.3}, y.Width)
	if rows == 0 {
		return errors
	}
	weights := slices.Repeat([]float64{1}, rows)
	a, b := mat.NewDense(rows, width, nil), mat.NewDense(rows, y.Width, nil)
	for range rounds {
		for i, w := range weights {
			for j, v := range x.Row(i) {
				a.Set(i, j, w*float64(v))
			}
			for j, v := range y.Row(i) {
				b.Set(i, j, w*float64(v))
			}
			a.Set(i, x.Width, w)
		}
		var normal, projected, solution, missed mat.Dense
		normal.Mul(a.T(), a)
		projected.Mul(a.T(), b)
		for j := range width {
			normal.Set(j, j, normal.At(j, j)+10*math.Pow(stat.Mean(errors, nil), 2)+1e-7*float64(rows))
		}
		if solution.Solve(&normal, &projected) != nil {
			break
		}
		for i, v := range solution.RawMatrix().Data {
			if i < len(matrix) {
				matrix[i] = float32(v)
			} else {
				bias[i-len(matrix)] = float32(v)
			}
		}
		missed.Mul(a, &solution)
		missed.Sub(&missed, b)
		clear(errors)
		misses := make([]float64, rows)
		for i, w := range weights {
			for j, e := range missed.RawRowView(i) {
				errors[j] += math.Abs(e/w) / float64(rows)
				misses[i] += math.Abs(e / w)
			}
		}
		usual := max(outlying*slices.Sorted(slices.Values(misses))[rows/2], stat.Mean(misses, nil), 1e-12)
		for i, miss := range misses {
			weights[i] = min(1, usual/miss)
		}
	}
	return errors
}
