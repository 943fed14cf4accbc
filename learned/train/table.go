package train

import (
	"math"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// spaced is at most count of the items, evenly spaced.
func spaced[T any](items []T, count int) []T {
	chosen := make([]T, min(count, len(items)))
	for i := range chosen {
		chosen[i] = items[i*len(items)/len(chosen)]
	}
	return chosen
}

// pickRows is a copy of the given rows of t.
func pickRows(t *fit.Table, rows []int) *fit.Table {
	picked := &fit.Table{Width: t.Width}
	for _, row := range rows {
		picked.Floats = append(picked.Floats, t.Row(row)...)
	}
	return picked
}

// thin is a copy of at most count rows of t, evenly spaced.
func thin(t *fit.Table, count int) *fit.Table {
	return pickRows(t, spaced(dataset.Range(0, t.Len()), count))
}

// sideBySide has each row of a, followed by the same row of b from a first column on.
func sideBySide(a, b *fit.Table, first int) *fit.Table {
	joined := &fit.Table{Width: a.Width + b.Width - first}
	for i := range b.Len() {
		joined.Floats = append(append(joined.Floats, a.Row(i)...), b.Row(i)[first:]...)
	}
	return joined
}

// moments gives the mean and the standard deviation of each column of t.
func moments(t *fit.Table) (mean, spread []float32) {
	sums, squares := make([]float64, t.Width), make([]float64, t.Width)
	for i := range t.Len() {
		for j, x := range t.Row(i) {
			sums[j] += float64(x)
			squares[j] += float64(x) * float64(x)
		}
	}
	n := float64(t.Len())
	for j, sum := range sums {
		mean = append(mean, float32(sum/n))
		spread = append(spread, float32(math.Sqrt(max(0, squares[j]/n-sum*sum/(n*n)))))
	}
	return mean, spread
}

// scaleColumns multiplies each column of t by its factor.
func scaleColumns(t *fit.Table, factors []float32) {
	for i := range t.Floats {
		t.Floats[i] *= factors[i%t.Width]
	}
}

// typical is the mean length of t's rows, over the square root of its width: the size of a
// typical value, with little weight on outliers.
func typical(t *fit.Table) float64 {
	sum, origin := 0.0, make([]float32, t.Width)
	for i := range t.Len() {
		sum += math.Sqrt(float64(squaredDistance(t.Row(i), origin)) / float64(t.Width))
	}
	return sum / float64(t.Len())
}

// typicalOfColumns is the mean absolute value of each of t's columns, scaled to equal the
// standard deviation for Gaussian noise.
func typicalOfColumns(t *fit.Table) []float64 {
	sizes := make([]float64, t.Width)
	for i, x := range t.Floats {
		sizes[i%t.Width] += math.Sqrt(math.Pi/2) * math.Abs(float64(x)) / float64(t.Len())
	}
	return sizes
}
