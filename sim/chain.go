package sim

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// MaxLinks is the most links that a chain may have.
const MaxLinks = 64

// Chain is a planar chain of uniform bars, the first turning about a fixed pivot.
//
// Joint i applies torqueᵢ − dampingᵢ·(ωᵢ − ωᵢ₋₁) to link i, and the opposite to link i−1.
// With Q the net torque on each link, and A and B as in [Chain.inertia], Lagrange's equations are
//
//	Σⱼ Aᵢⱼ cos(θᵢ−θⱼ) θⱼ″ = Qᵢ − g Bᵢ sin θᵢ − Σⱼ Aᵢⱼ sin(θᵢ−θⱼ) ωⱼ²
type Chain struct {
	Gravity float64   `toml:"gravity"`
	Lengths []float64 `toml:"lengths"`
	Masses  []float64 `toml:"masses"`
	// Widths add to a bar's inertia about its centre, m(L²+w²)/12. They default to 0.
	Widths []float64 `toml:"widths"`
	// JointDamping is in N·m·s/rad. It defaults to 0.
	JointDamping []float64 `toml:"joint_damping"`
	// Pivots are the distances from each link's near end to the point that it turns about,
	// by default 0.
	Pivots []float64 `toml:"pivots"`
	// Hinges are, for each link but the last, the distance from its near end to the point
	// that carries the next link, by default its length.
	Hinges []float64 `toml:"hinges"`
}

// Link is the shape of one bar. Distances run along the bar from its own pivot.
type Link struct {
	Near, Far float64 // the two ends
	Hinge     float64 // where the next link's pivot is
	Width     float64
}

// Link is the shape of link i.
func (c *Chain) Link(i int) Link {
	near := -orZero(c.Pivots, i)
	link := Link{Near: near, Far: near + c.Lengths[i], Width: orZero(c.Widths, i)}
	link.Hinge = link.Far
	if i < len(c.Hinges) {
		link.Hinge = near + c.Hinges[i]
	}
	return link
}

// Check implements [System].
func (c *Chain) Check() error {
	n := len(c.Lengths)
	if n == 0 || n > MaxLinks {
		return fmt.Errorf("lengths has %d numbers: give one for each link, from 1 to %d of them", n, MaxLinks)
	}
	return cmp.Or(
		finite.check("gravity", c.Gravity),
		positive.checkList("lengths", c.Lengths, n, "link"),
		positive.checkList("masses", c.Masses, n, "link"),
		notNegative.checkOptional("widths", c.Widths, n, "link"),
		notNegative.checkOptional("joint_damping", c.JointDamping, n, "joint"),
		finite.checkOptional("pivots", c.Pivots, n, "link"),
		finite.checkOptional("hinges", c.Hinges, n-1, "hinge"),
	)
}

// Columns are theta1…, then omega1….
func (c *Chain) Columns() []Variable {
	n := len(c.Lengths)
	return slices.Concat(numbered(Variable{Name: "theta", Unit: "rad", Angle: true}, n), numbered(Variable{Name: "omega", Unit: "rad/s"}, n))
}

// Starts are the columns.
func (c *Chain) Starts() []Variable { return c.Columns() }

// Inputs are torque1…, one for each joint.
func (c *Chain) Inputs() []Variable {
	return numbered(Variable{Name: "torque", Unit: "N·m"}, len(c.Lengths))
}

// Begin implements [Dynamic].
func (c *Chain) Begin(state, start []float64) { copy(state, start) }

// NewStepper implements [Dynamic].
func (c *Chain) NewStepper() Stepper { return newIntegrator(c) }

// Measures are energy, and reach: the distance from the fixed pivot to the last link's far end.
func (c *Chain) Measures() []Measure { return []Measure{{"energy", c.Energy}, {"reach", c.reach}} }

func (c *Chain) reach(state []float64) float64 {
	var x, y float64
	for i := range c.Lengths {
		sin, cos := math.Sincos(state[i])
		hinge := c.Link(i).Hinge
		x, y = x+hinge*sin, y+hinge*cos
	}
	return math.Hypot(x, y)
}

// centre is the distance from link i's pivot to its centre of mass, and the inertia about that centre.
func (c *Chain) centre(i int) (distance, inertia float64) {
	link := c.Link(i)
	return (link.Near + link.Far) / 2, c.Masses[i] * (c.Lengths[i]*c.Lengths[i] + link.Width*link.Width) / 12
}

// Energy implements [Mechanism].
func (c *Chain) Energy(state []float64) float64 {
	var energy, y, vx, vy float64 // the height and velocity are those of link i's pivot
	for i, mass := range c.Masses {
		sin, cos := math.Sincos(state[i])
		omega := state[len(c.Masses)+i]
		centre, inertia := c.centre(i)
		ux, uy := vx+centre*omega*cos, vy+centre*omega*sin
		energy += mass*(ux*ux+uy*uy)/2 + inertia*omega*omega/2 + mass*c.Gravity*(y-centre*cos)
		hinge := c.Link(i).Hinge
		y, vx, vy = y-hinge*cos, vx+hinge*omega*cos, vy+hinge*omega*sin
	}
	return energy
}

// inertia gives the constants of the equations of motion: A's lower triangle, n×n by rows, and B.
// With c the distance to a link's centre, I its inertia there, h the distance to its hinge
// and M the mass that it carries:
//
//	Bᵢ = mᵢcᵢ + Mᵢhᵢ    Aᵢᵢ = Iᵢ + mᵢcᵢ² + Mᵢhᵢ²    Aᵢⱼ = Bᵢhⱼ for j < i
func (c *Chain) inertia() (a, b []float64) {
	n := len(c.Lengths)
	a, b = make([]float64, n*n), make([]float64, n)
	carried := 0.0
	for i, mass := range slices.Backward(c.Masses) {
		centre, inertia := c.centre(i)
		hinge := c.Link(i).Hinge
		b[i] = mass*centre + carried*hinge
		a[i*n+i] = inertia + mass*centre*centre + carried*hinge*hinge
		for j := range i {
			a[i*n+j] = b[i] * c.Link(j).Hinge
		}
		carried += mass
	}
	return a, b
}

// NewAcceleration implements [Mechanism].
func (c *Chain) NewAcceleration() Acceleration {
	n := len(c.Lengths)
	a, b := c.inertia()
	mass, sin, cos := make([]float64, n*n), make([]float64, n), make([]float64, n)
	return func(dst, state, input []float64) {
		omega := state[n:]
		previousRate := 0.0
		for i := range n {
			sin[i], cos[i] = math.Sincos(state[i])
			torque := orZero(input, i) - orZero(c.JointDamping, i)*(omega[i]-previousRate)
			previousRate = omega[i]
			dst[i] = torque - c.Gravity*b[i]*sin[i]
			if i > 0 {
				dst[i-1] -= torque
			}
			mass[i*n+i] = a[i*n+i]
			for j := range i {
				mass[i*n+j] = a[i*n+j] * (cos[i]*cos[j] + sin[i]*sin[j])
				centrifugal := a[i*n+j] * (sin[i]*cos[j] - cos[i]*sin[j])
				dst[i] -= centrifugal * omega[j] * omega[j]
				dst[j] += centrifugal * omega[i] * omega[i]
			}
		}
		solveMass(dst[:n], mass)
	}
}
