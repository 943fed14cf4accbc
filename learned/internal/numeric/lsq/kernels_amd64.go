package lsq

import "golang.org/x/sys/cpu"

var hasFMA = cpu.X86.HasAVX2 && cpu.X86.HasFMA

func dots(sums *[9]float64, a, b *[3][]float64) {
	if hasFMA {
		dotsFMA(sums, a, b)
	} else {
		plainDots(sums, a, b)
	}
}

func combine(dst, weights []float64, x [][]float64, from int) {
	if hasFMA {
		combineFMA(dst, weights, x, from)
	} else {
		plainCombine(dst, weights, x, from)
	}
}

func widen(dst []float64, x []float32) {
	done := 0
	if hasFMA {
		done = len(x) &^ 3
		widenAVX(dst, x[:done])
	}
	plainWiden(dst[done:], x[done:])
}

//go:noescape
func dotsFMA(sums *[9]float64, a, b *[3][]float64)

// combineFMA needs at least one weight.
//
//go:noescape
func combineFMA(dst, weights []float64, x [][]float64, from int)

// widenAVX needs a multiple of 4 numbers.
//
//go:noescape
func widenAVX(dst []float64, x []float32)
