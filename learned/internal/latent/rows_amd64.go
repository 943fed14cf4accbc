package latent

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX

// addRowsVector is addRows for at least one weight and four columns. It rounds each product, so the bits are those of the plain loop.
//
//go:noescape
func addRowsVector(dst, weights, rows []float64, stride int)

// addBlockVector is addRowsVector for blockRows rows of dst, which lie stride apart. Their weights lie pitch apart,
// and are skipped only where all are 0.
//
//go:noescape
func addBlockVector(dst, weights, rows []float64, columns, depth, pitch, stride int)
