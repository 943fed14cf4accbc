//go:build !amd64

package lsq

func dots(sums *[9]float64, a, b *[3][]float64) { addDots(sums, a, b, 0) }
