package manifold

import (
	"math"
	"slices"
)

// Surface is a manifold that two angles describe, so that it can be drawn.
type Surface interface {
	// Angles gives the angles of the point nearest to w, in radians.
	Angles(w []float64) (u1, u2 float64)
	// Point sets z to the point at those angles.
	Point(z []float64, u1, u2 float64)
}

// Surface gives the angles of a torus (one for each circle), a sphere (longitude, then latitude) or
// a Klein bottle. It is nil for any other product.
func (p Product) Surface() Surface {
	switch {
	case slices.Equal(p, named["torus"]):
		return torusAngles{}
	case slices.Equal(p, named["sphere"]):
		return sphereAngles{}
	case len(p) == 1:
		surface, _ := p[0].(Surface)
		return surface
	}
	return nil
}

type torusAngles struct{}

func (torusAngles) Angles(w []float64) (u1, u2 float64) {
	return math.Atan2(w[1], w[0]), math.Atan2(w[3], w[2])
}

func (torusAngles) Point(z []float64, u1, u2 float64) {
	z[1], z[0] = math.Sincos(u1)
	z[3], z[2] = math.Sincos(u2)
}

type sphereAngles struct{}

func (sphereAngles) Angles(w []float64) (u1, u2 float64) {
	return math.Atan2(w[1], w[0]), math.Atan2(w[2], math.Hypot(w[0], w[1]))
}

func (sphereAngles) Point(z []float64, u1, u2 float64) {
	z[0], z[1], z[2] = math.Cos(u2)*math.Cos(u1), math.Cos(u2)*math.Sin(u1), math.Sin(u2)
}
