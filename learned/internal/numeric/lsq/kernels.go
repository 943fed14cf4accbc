package lsq

import "gonum.org/v1/gonum/floats"

// These are the inner loops. Processors that have better ones use those, which check no lengths.

// plainDots sets sums[3i+j] to a[i]·b[j].
func plainDots(sums *[9]float64, a, b *[3][]float64) {
	for k := range sums {
		sums[k] = floats.Dot(a[k/3], b[k%3])
	}
}

// plainCombine adds Σⱼ weights[j]·x[j][from+i] to dst[i].
func plainCombine(dst, weights []float64, x [][]float64, from int) {
	for j, w := range weights {
		floats.AddScaled(dst, w, x[j][from:][:len(dst)])
	}
}

func plainWiden(dst []float64, x []float32) {
	for i, v := range x {
		dst[i] = float64(v)
	}
}

// Widen copies x to the start of dst.
func Widen(dst []float64, x []float32) { widen(dst[:len(x)], x) }

// AddProduct adds X·weights to dst. X may have more columns than there are weights.
func AddProduct(dst []float64, x [][]float64, weights []float64) {
	// So many rows of dst stay in the cache, and so many columns can be read ahead.
	const strip, group = 1024, 8
	for _, column := range x[:len(weights)] {
		if len(column) != len(dst) {
			panic("lsq: the columns differ in length")
		}
	}
	for from := 0; from < len(dst); from += strip {
		for j := 0; j < len(weights); j += group {
			combine(dst[from:min(from+strip, len(dst))], weights[j:min(j+group, len(weights))], x[j:], from)
		}
	}
}
