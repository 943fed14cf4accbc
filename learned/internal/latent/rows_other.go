//go:build !amd64

package latent

const hasVectors = false

func addRowsVector(_, _, _ []float64, _ int) { panic("there are no vector instructions") }

func addBlockVector(_, _, _ []float64, _, _, _, _ int) { panic("there are no vector instructions") }
