package sim

import (
	"cmp"
	"math"
)

// TwoBody is two point masses in the plane, with potential −G m₁ m₂ / distance. y points up.
type TwoBody struct {
	G      float64   `toml:"G"`
	Masses []float64 `toml:"masses"`
	// Centred begins each run with the centre of mass at rest at the origin.
	Centred bool `toml:"centred"`
}

// Check implements [System].
func (t *TwoBody) Check() error {
	return cmp.Or(positive.check("G", t.G), positive.checkList("masses", t.Masses, 2, "body"))
}

// Columns are x1, y1, x2, y2 and their rates.
func (t *TwoBody) Columns() []Variable {
	return []Variable{
		{Name: "x1", Unit: "m"}, {Name: "y1", Unit: "m"}, {Name: "x2", Unit: "m"}, {Name: "y2", Unit: "m"},
		{Name: "vx1", Unit: "m/s"}, {Name: "vy1", Unit: "m/s"}, {Name: "vx2", Unit: "m/s"}, {Name: "vy2", Unit: "m/s"},
	}
}

// Starts are the columns.
func (t *TwoBody) Starts() []Variable { return t.Columns() }

// Inputs are none.
func (t *TwoBody) Inputs() []Variable { return nil }

// Begin implements [Dynamic].
func (t *TwoBody) Begin(state, start []float64) {
	copy(state, start)
	if !t.Centred {
		return
	}
	for _, i := range [...]int{0, 1, 4, 5} { // x1, y1, vx1, vy1; body 2's are two further on
		centre := (t.Masses[0]*state[i] + t.Masses[1]*state[i+2]) / (t.Masses[0] + t.Masses[1])
		state[i] -= centre
		state[i+2] -= centre
	}
}

// Circle sets the velocities in state to those of a circular orbit about a centre of mass at rest,
// turning the way that the bodies already do.
func (t *TwoBody) Circle(state []float64) {
	total := t.Masses[0] + t.Masses[1]
	x, y := state[2]-state[0], state[3]-state[1]
	omega := math.Copysign(math.Sqrt(t.G*total/math.Pow(separation(state), 3)), angularMomentum(state))
	first, second := -omega*t.Masses[1]/total, omega*t.Masses[0]/total
	state[4], state[5], state[6], state[7] = -first*y, first*x, -second*y, second*x
}

// NewStepper implements [Dynamic].
func (t *TwoBody) NewStepper() Stepper { return newIntegrator(t) }

// Measures are energy; reach, the further body's distance from the origin; the bodies' separation;
// and pericentre and apocentre, the least and greatest separation of their orbit.
func (t *TwoBody) Measures() []Measure {
	reach := func(state []float64) float64 {
		return max(math.Hypot(state[0], state[1]), math.Hypot(state[2], state[3]))
	}
	return []Measure{
		{"energy", t.Energy}, {"reach", reach}, {"separation", separation},
		{"pericentre", func(state []float64) float64 { near, _ := t.apsides(state); return near }},
		{"apocentre", func(state []float64) float64 { _, far := t.apsides(state); return far }},
	}
}

// apsides are the least and greatest separation; the greatest is infinite where the orbit is not bound.
// With μ = G(m₁+m₂), and h and ε the specific angular momentum and energy of the relative motion,
// the eccentricity is e = √(1 + 2εh²/μ²), the least h²/μ(1+e) and the greatest −μ(1+e)/2ε.
func (t *TwoBody) apsides(state []float64) (near, far float64) {
	mu, h := t.G*(t.Masses[0]+t.Masses[1]), angularMomentum(state)
	speed := math.Hypot(state[6]-state[4], state[7]-state[5])
	energy := speed*speed/2 - mu/separation(state)
	e := math.Sqrt(max(0, 1+2*energy*h*h/(mu*mu)))
	return h * h / (mu * (1 + e)), mu * (1 + e) / max(0, -2*energy)
}

// angularMomentum is that of body 2 about body 1, for each unit of mass.
func angularMomentum(state []float64) float64 {
	return (state[2]-state[0])*(state[7]-state[5]) - (state[3]-state[1])*(state[6]-state[4])
}

func separation(state []float64) float64 { return math.Hypot(state[2]-state[0], state[3]-state[1]) }

// Energy implements [Mechanism].
func (t *TwoBody) Energy(state []float64) float64 {
	m1, m2, v := t.Masses[0], t.Masses[1], state[4:]
	return (m1*(v[0]*v[0]+v[1]*v[1])+m2*(v[2]*v[2]+v[3]*v[3]))/2 - t.G*m1*m2/separation(state)
}

// NewAcceleration implements [Mechanism].
func (t *TwoBody) NewAcceleration() Acceleration {
	return func(dst, state, _ []float64) {
		x, y, r := state[2]-state[0], state[3]-state[1], separation(state)
		pull := t.G / (r * r * r)
		dst[0], dst[1] = pull*t.Masses[1]*x, pull*t.Masses[1]*y
		dst[2], dst[3] = -pull*t.Masses[0]*x, -pull*t.Masses[0]*y
	}
}
