package latent

import (
	"math"
	"slices"
	"testing"
)

func TestAddRowsOfEveryLength(t *testing.T) {
	const stride = 50
	weights := []float64{0, 2, 0, math.Copysign(0, -1), -3, 0}
	rows := slices.Repeat([]float64{math.NaN()}, len(weights)*stride)
	for i := range stride {
		rows[stride+i], rows[4*stride+i] = float64(i), float64(i*i)
	}
	for length := range stride {
		sums := slices.Repeat([]float64{7}, stride)
		addRows(sums[:length], weights, rows, stride)
		for i, sum := range sums {
			if want := float64(7 + 2*i - 3*i*i); i < length && sum != want || i >= length && sum != 7 {
				t.Fatalf("with a length of %d, sum %d is %v", length, i, sum)
			}
		}
	}
}
