//go:build !amd64

package latent

const hasVectors = false

func addRowsVector(_, _, _ []float64, _ int) { panic("there are no vector instructions") }
