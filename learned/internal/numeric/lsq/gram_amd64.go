package lsq

import "golang.org/x/sys/cpu"

var hasFMA = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// dots sets sums[3i+j], which is 0, to a[i]·b[j].
func dots(sums *[9]float64, a, b *[3][]float64) {
	done := 0
	if hasFMA {
		done = len(a[0]) &^ 3
		dotsFMA(sums, a, b, done)
	}
	if done < len(a[0]) {
		addDots(sums, a, b, done)
	}
}

// dotsFMA is dots over the first rows, which are a multiple of 4.
//
//go:noescape
func dotsFMA(sums *[9]float64, a, b *[3][]float64, rows int)
