package sim

import (
	"cmp"
	"math"
)

// Elastic is the elastic double pendulum: a massless spring arm of length r = RestLength + z at
// angle a, with a uniform bar hinged by its end to the tip, at angle b.
// With L the bar's length, w its width, C = L cos(a−b) and S = L sin(a−b):
//
//	r² a″ + (rC/2) b″                    = −(rS/2) b′² − 2r a′z′ − g r sin a
//	(rC/2) a″ + (L²/3 + w²/12) b″ + (S/2) z″ = (rS/2) a′² − C a′z′ − (gL/2) sin b
//	(S/2) b″ + z″                        = r a′² + (C/2) b′² + g cos a − (k/m) z
type Elastic struct {
	Gravity    float64 `toml:"gravity"`
	RestLength float64 `toml:"rest_length"`
	// Stiffness is the spring's k, in N/m.
	Stiffness float64 `toml:"stiffness"`
	// Length, Width and Mass are the bar's.
	Length float64 `toml:"length"`
	Width  float64 `toml:"width"`
	Mass   float64 `toml:"mass"`
}

// Check implements [System].
func (e *Elastic) Check() error {
	return cmp.Or(
		finite.check("gravity", e.Gravity),
		positive.check("rest_length", e.RestLength),
		positive.check("stiffness", e.Stiffness),
		positive.check("length", e.Length),
		notNegative.check("width", e.Width),
		positive.check("mass", e.Mass),
	)
}

// Columns are a, b, z and their rates.
func (e *Elastic) Columns() []Variable {
	return []Variable{
		{Name: "a", Unit: "rad", Angle: true}, {Name: "b", Unit: "rad", Angle: true}, {Name: "z", Unit: "m"},
		{Name: "a_rate", Unit: "rad/s"}, {Name: "b_rate", Unit: "rad/s"}, {Name: "z_rate", Unit: "m/s"},
	}
}

// Starts are the columns.
func (e *Elastic) Starts() []Variable { return e.Columns() }

// Inputs are none.
func (e *Elastic) Inputs() []Variable { return nil }

// Begin implements [Dynamic].
func (e *Elastic) Begin(state, start []float64) { copy(state, start) }

// NewStepper implements [Dynamic].
func (e *Elastic) NewStepper() Stepper { return newIntegrator(e) }

// Measures are energy, and reach: the distance from the fixed pivot to the bar's far end.
func (e *Elastic) Measures() []Measure { return []Measure{{"energy", e.Energy}, {"reach", e.reach}} }

func (e *Elastic) reach(state []float64) float64 {
	sin, cos := math.Sincos(state[0] - state[1])
	return math.Hypot(e.RestLength+state[2]+e.Length*cos, e.Length*sin)
}

// gyration is the bar's inertia about its hinge, for each unit of mass.
func (e *Elastic) gyration() float64 { return e.Length*e.Length/3 + e.Width*e.Width/12 }

// Energy implements [Mechanism].
func (e *Elastic) Energy(state []float64) float64 {
	a, b, z, da, db, dz := state[0], state[1], state[2], state[3], state[4], state[5]
	r := e.RestLength + z
	sin, cos := math.Sincos(a - b)
	kinetic := (r*r*da*da + e.gyration()*db*db + dz*dz + e.Length*db*(r*cos*da+sin*dz)) / 2
	height := -r*math.Cos(a) - e.Length/2*math.Cos(b)
	return e.Mass*(kinetic+e.Gravity*height) + e.Stiffness*z*z/2
}

// NewAcceleration implements [Mechanism].
func (e *Elastic) NewAcceleration() Acceleration {
	return func(dst, state, _ []float64) {
		z, da, db, dz := state[2], state[3], state[4], state[5]
		sinA, cosA := math.Sincos(state[0])
		sinB, cosB := math.Sincos(state[1])
		r, g := e.RestLength+z, e.Gravity
		c, s := e.Length*(cosA*cosB+sinA*sinB), e.Length*(sinA*cosB-cosA*sinB)
		dst[0] = -r*s/2*db*db - 2*r*da*dz - g*r*sinA
		dst[1] = r*s/2*da*da - c*da*dz - g*e.Length/2*sinB
		dst[2] = r*da*da + c/2*db*db + g*cosA - e.Stiffness/e.Mass*z
		solveMass(dst[:3], []float64{
			r * r, 0, 0,
			r * c / 2, e.gyration(), 0,
			0, s / 2, 1,
		})
	}
}
