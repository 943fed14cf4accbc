package train

import (
	"math"

	"github.com/doppel/doppel/learned/train/internal/fit"
)

// thin is a copy of at most count rows of t, evenly spaced.
func thin(t *fit.Table, count int) *fit.Table {
	count = min(count, t.Len())
	thinned := &fit.Table{Width: t.Width}
	for i := range count {
		thinned.Floats = append(thinned.Floats, t.Row(i*t.Len()/count)...)
	}
	return thinned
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

// nearest is the row of t that is closest to point, and its distance.
func nearest(t *fit.Table, point []float32) (int, float64) {
	best, least := 0, float32(math.Inf(1))
	for i := range t.Len() {
		if d := squaredDistance(t.Row(i), point); d < least {
			best, least = i, d
		}
	}
	return best, math.Sqrt(float64(least))
}

func squaredDistance(a, b []float32) float32 {
	var sum float32
	for i, x := range a {
		sum += (x - b[i]) * (x - b[i])
	}
	return sum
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
