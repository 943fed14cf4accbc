package latent

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX

// addRowsVector is addRows for at least one weight. It rounds each product, so the bits are those of the plain loop.
//
//go:noescape
func addRowsVector(dst, weights, rows []float64, stride int)
