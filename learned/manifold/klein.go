package manifold

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

// Klein is the Klein bottle in R⁴, with A > B > 0:
//
//	z = ((A + B cos u₂) cos u₁, (A + B cos u₂) sin u₁, B sin u₂ cos(u₁/2), B sin u₂ sin(u₁/2))
//
// Its seam joins (u₁ + 2π, u₂) to (u₁, −u₂).
//
// Each u₁ picks a circle of radius B, and the nearest point of a circle has a closed form. So the
// nearest point of the bottle needs a search in u₁ alone, for the maximum of
//
//	f(u₁) = A r + B √((r − A)² + h²),  r = w₁ cos u₁ + w₂ sin u₁,  h = w₃ cos(u₁/2) + w₄ sin(u₁/2).
type Klein struct{ A, B float64 }

func (Klein) Dim() int     { return 2 }
func (Klein) Ambient() int { return 4 }

// Point sets z to the point at (u₁, u₂).
func (k Klein) Point(z []float64, u1, u2 float64) {
	sin2, cos2 := math.Sincos(u2)
	t := newTurn(u1)
	radius, height := k.A+k.B*cos2, k.B*sin2
	z[0], z[1], z[2], z[3] = radius*t.cos, radius*t.sin, height*t.halfCos, height*t.halfSin
}

// turn is a value of u₁ with its sines and cosines.
type turn struct{ angle, sin, cos, halfSin, halfCos float64 }

func newTurn(u1 float64) turn {
	s, c := math.Sincos(u1 / 2)
	return turn{u1, 2 * s * c, c*c - s*s, s, c}
}

// plane gives r and h, the coordinates of w in the plane of the circle at this u₁.
func (t turn) plane(w []float64) (r, h float64) {
	return w[0]*t.cos + w[1]*t.sin, w[2]*t.halfCos + w[3]*t.halfSin
}

// KleinSeeds is how many evenly spaced values of u₁ are tried before Newton's method.
const KleinSeeds = 64

const seedSpacing = 2 * math.Pi / KleinSeeds

var seedTurns = func() (turns [KleinSeeds]turn) {
	for i := range turns {
		turns[i] = newTurn(seedSpacing * float64(i))
	}
	return turns
}()

// nearness is f(u₁).
func (k Klein) nearness(t turn, w []float64) float64 {
	r, h := t.plane(w)
	return k.A*r + k.B*math.Sqrt((r-k.A)*(r-k.A)+h*h)
}

// Angles gives the parameters of the point nearest to w, with u₁ in [0, 2π) and u₂ in [−π, π].
func (k Klein) Angles(w []float64) (u1, u2 float64) {
	var f [KleinSeeds]float64
	for i, t := range seedTurns {
		f[i] = k.nearness(t, w)
	}
	best := math.Inf(-1)
	for i, t := range seedTurns {
		if f[i] < f[(i+1)%KleinSeeds] || f[i] < f[(i+KleinSeeds-1)%KleinSeeds] {
			continue
		}
		if t = k.climb(t, w); k.nearness(t, w) > best {
			best, u1 = k.nearness(t, w), t.angle
		}
	}
	u1 = math.Mod(u1+2*math.Pi, 2*math.Pi)
	r, h := newTurn(u1).plane(w)
	return u1, math.Atan2(h, r-k.A)
}

// climb follows Newton's method from t to the nearby maximum of f.
func (k Klein) climb(t turn, w []float64) turn {
	for range 20 {
		r, h := t.plane(w)
		dr, dh := w[1]*t.cos-w[0]*t.sin, (w[3]*t.halfCos-w[2]*t.halfSin)/2
		p := r - k.A
		rho := max(math.Sqrt(p*p+h*h), CentreRadius)
		dRho := (p*dr + h*dh) / rho
		slope := k.A*dr + k.B*dRho
		bend := k.A*r - k.B*(dr*dr-p*r+dh*dh-h*h/4-dRho*dRho)/rho // −f″
		step := max(-seedSpacing, min(seedSpacing, slope/max(bend, LeastCurvature)))
		t = newTurn(t.angle + step)
		if math.Abs(step) < 1e-7 { // Convergence is quadratic: what is left is below 1e-13.
			break
		}
	}
	return t
}

func (k Klein) Project(z, w []float64) {
	u1, u2 := k.Angles(w)
	k.Point(z, u1, u2)
}

func (k Klein) Jacobian(w []float64) *mat.Dense {
	u1, u2 := k.Angles(w)
	t := newTurn(u1)
	sin2, cos2 := math.Sincos(u2)
	s, c := k.B*sin2, k.B*cos2
	r := k.A + c
	// The Taylor series of the surface about the nearest point is a chart that is exact there.
	chart := Chart{Dim: 2, Terms: [][]float64{
		{r * t.cos, r * t.sin, s * t.halfCos, s * t.halfSin},
		{-r * t.sin, r * t.cos, -s * t.halfSin / 2, s * t.halfCos / 2},
		{-s * t.cos, -s * t.sin, c * t.halfCos, c * t.halfSin},
		{-r * t.cos, -r * t.sin, -s * t.halfCos / 4, -s * t.halfSin / 4},
		{s * t.sin, -s * t.cos, -c * t.halfSin / 2, c * t.halfCos / 2},
		{-c * t.cos, -c * t.sin, -s * t.halfCos, -s * t.halfSin},
	}}
	return chart.jacobian(coordinates{}, w)
}

// Sample is uniform in u₁ and u₂.
func (k Klein) Sample(z []float64, rng *rand.Rand) {
	k.Point(z, 2*math.Pi*rng.Float64(), 2*math.Pi*rng.Float64())
}
