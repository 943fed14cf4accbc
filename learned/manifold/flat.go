package manifold

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

// Flat is Rⁿ.
type Flat int

func (f Flat) Dim() int               { return int(f) }
func (f Flat) Ambient() int           { return int(f) }
func (f Flat) Project(z, w []float64) { copy(z, w) }

func (f Flat) Jacobian([]float64) *mat.Dense {
	identity := mat.NewDense(int(f), int(f), nil)
	for i := range int(f) {
		identity.Set(i, i, 1)
	}
	return identity
}

// Sample draws from the standard normal distribution.
func (f Flat) Sample(z []float64, rng *rand.Rand) {
	for i := range z {
		z[i] = rng.NormFloat64()
	}
}
