//go:build !amd64

package lsq

func dots(sums *[9]float64, a, b *[3][]float64) { plainDots(sums, a, b) }

func combine(dst, weights []float64, x [][]float64, from int) { plainCombine(dst, weights, x, from) }

func widen(dst []float64, x []float32) { plainWiden(dst, x) }
