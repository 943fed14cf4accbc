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

func TestProductsOfEveryShape(t *testing.T) {
	const depth, pitch, stride = 7, 9, 30
	a, b := make([]float64, 10*pitch), make([]float64, depth*stride)
	for i := range a {
		// Some rows and some columns are all 0.
		if i/pitch%5 != 1 && i%pitch%3 != 0 {
			a[i] = float64(i%11 - 4)
		}
	}
	for i := range b {
		b[i] = float64(i * i % 17)
	}
	for rows := range 10 {
		for columns := range stride {
			sums := slices.Repeat([]float64{7}, 10*stride)
			product{dst: sums, a: a, b: b, rows: rows, depth: depth, columns: columns, pitch: pitch, stride: stride}.add()
			for at, sum := range sums {
				i, j, want := at/stride, at%stride, 7.0
				for k := 0; k < depth && i < rows && j < columns; k++ {
					want += a[i*pitch+k] * b[k*stride+j]
				}
				if sum != want {
					t.Fatalf("in a product of %d×%d, sum (%d, %d) is %v, not %v", rows, columns, i, j, sum, want)
				}
			}
		}
	}
}
