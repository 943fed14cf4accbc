package manifold

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Sphere is the unit sphere Sⁿ in Rⁿ⁺¹. Sphere(1) is the circle.
type Sphere int

// CentreRadius is the distance from the centre of a sphere within which no direction is
// preferred. Points that near to it project to (1, 0, …).
const CentreRadius = 1e-6

func (s Sphere) Dim() int     { return int(s) }
func (s Sphere) Ambient() int { return int(s) + 1 }

// Project sets z = w/‖w‖.
func (s Sphere) Project(z, w []float64) {
	if norm := floats.Norm(w, 2); norm > CentreRadius {
		floats.ScaleTo(z, 1/norm, w)
		return
	}
	clear(z)
	z[0] = 1
}

// Jacobian is (I − z zᵀ)/‖w‖.
func (s Sphere) Jacobian(w []float64) *mat.Dense {
	z := mat.NewVecDense(len(w), nil)
	s.Project(z.RawVector().Data, w)
	jacobian := Flat(len(w)).Jacobian(w)
	jacobian.RankOne(jacobian, -1, z, z)
	jacobian.Scale(1/max(floats.Norm(w, 2), CentreRadius), jacobian)
	return jacobian
}

func (s Sphere) Sample(z []float64, rng *rand.Rand) {
	w := make([]float64, len(z))
	Flat(len(w)).Sample(w, rng)
	s.Project(z, w)
}
