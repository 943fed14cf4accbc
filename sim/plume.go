package sim

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
)

// Plume is the air behind a small heater in a wind. Its temperature T above that of the air upwind obeys
//
//	Tₜ = −U Tₓ − V Tᵧ + κ (Tₓₓ + Tᵧᵧ) + (Q + q) exp(−r²/2σ²)
//
// on 0 < x < 1.5 m and 0 < y < 1 m, with T = 0 just outside. U is the wind, the crosswind V is a
// parameter of each run, the boost q is an input, and r is the distance from the heater at
// (0.25 m, 0.5 m). The state is T at the centres of square cells, row by row from the top. A run starts
// from T = 0, once the heater has been on for its age in seconds, in a crosswind of its own.
//
// Central differences and the classical Runge–Kutta method solve it to second order in a cell's side.
type Plume struct {
	// Wind is U, Diffusivity κ, Heat Q and Radius σ.
	Wind        float64 `toml:"wind"`
	Diffusivity float64 `toml:"diffusivity"`
	Heat        float64 `toml:"heat"`
	Radius      float64 `toml:"radius"`
	// Rows is the number of cells from top to bottom.
	Rows int `toml:"rows"`
}

const (
	minPlumeRows, maxPlumeRows = 8, 512
	heaterX, heaterY           = 0.25, 0.5
	// maxPeclet is the greatest speed × side / κ at which central differences make no false ripples.
	maxPeclet = 2
)

func (p *Plume) Check() error {
	if err := cmp.Or(finite.check("wind", p.Wind), finite.check("heat", p.Heat), positive.check("diffusivity", p.Diffusivity), positive.check("radius", p.Radius)); err != nil {
		return err
	}
	if p.Rows < minPlumeRows || p.Rows > maxPlumeRows {
		return fmt.Errorf("rows is %d: give from %d to %d", p.Rows, minPlumeRows, maxPlumeRows)
	}
	return p.checkSpeed("wind", p.Wind)
}

func (p *Plume) checkSpeed(name string, speed float64) error {
	if most := maxPeclet * p.Diffusivity * float64(p.Rows); !(math.Abs(speed) <= most) {
		return fmt.Errorf("%s is %.3g m/s, and these cells resolve at most %.3g: give more rows or more diffusivity", name, speed, most)
	}
	return nil
}

func (p *Plume) across() int { return 3 * p.Rows / 2 }

func (p *Plume) Field() (Variable, []int) {
	return Variable{Name: "T", Unit: "K"}, []int{p.Rows, p.across()}
}

// Columns are T1, T2, ….
func (p *Plume) Columns() []Variable {
	field, _ := p.Field()
	return numbered(field, p.Rows*p.across())
}

func (p *Plume) Starts() []Variable {
	return []Variable{{Name: "age", Unit: "s"}, {Name: "earlier_crosswind", Unit: "m/s"}}
}

func (p *Plume) Inputs() []Variable {
	return []Variable{{Name: "boost", Unit: "K/s"}, {Name: "crosswind", Unit: "m/s", Parameter: true}}
}

// centre is where cell i lies.
func (p *Plume) centre(i int) (x, y float64) {
	n := float64(p.Rows)
	return (float64(i%p.across()) + 0.5) / n, 1 - (float64(i/p.across())+0.5)/n
}

// Begin leaves NaN in state if the start cannot be solved, so that the first step fails.
func (p *Plume) Begin(state, start []float64) {
	clear(state)
	if age := start[0]; age > 0 && p.NewStepper().Step(state, []float64{0, start[1]}, age) != nil {
		state[0] = math.NaN()
	}
}

func (p *Plume) NewStepper() Stepper {
	n := p.Rows * p.across()
	s := &plumeStepper{p, make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, p.across())}
	for i := range s.heater {
		x, y := p.centre(i)
		s.heater[i] = math.Exp(-((x-heaterX)*(x-heaterX) + (y-heaterY)*(y-heaterY)) / (2 * p.Radius * p.Radius))
	}
	return s
}

type plumeStepper struct {
	*Plume
	// heater is the source's shape, and outside a row of zeros.
	heater, stage, rate, outside []float64
}

func (s *plumeStepper) Step(state, input []float64, dt float64) error {
	const mostSteps = 50_000
	boost, crosswind := orZero(input, 0), orZero(input, 1)
	if err := cmp.Or(notNegative.check("dt", dt), finite.check("boost", boost), s.checkSpeed("crosswind", crosswind)); err != nil {
		return err
	}
	if floats.HasNaN(state) {
		return errors.New("the start cannot be solved: give a lesser age or earlier_crosswind")
	}
	// No mode decays faster than 8κ/side², and the method is stable up to 2.7 over that.
	steps := math.Ceil(dt * 4 * s.Diffusivity * float64(s.Rows*s.Rows))
	if steps > mostSteps {
		return fmt.Errorf("%.3g s take over %d steps on these cells: give fewer rows or a higher rate", dt, mostSteps)
	}
	for range int(steps) {
		// For a linear equation the method is its Taylor series to h⁴, here in Horner's form.
		copy(s.stage, state)
		for k := 4.0; k >= 1; k-- {
			s.rates(s.Heat+boost, crosswind)
			floats.AddScaledTo(s.stage, state, dt/steps/k, s.rate)
		}
		copy(state, s.stage)
	}
	return nil
}

// rates sets s.rate to Tₜ at s.stage.
func (s *plumeStepper) rates(heat, crosswind float64) {
	n, across := float64(s.Rows), s.across()
	spread, right, up := s.Diffusivity*n*n, s.Wind*n/2, crosswind*n/2
	row := func(i int) []float64 {
		if i < 0 || i == s.Rows {
			return s.outside
		}
		return s.stage[i*across:][:across]
	}
	for i := range s.Rows {
		above, here, below, west := row(i-1), row(i), row(i+1), 0.0
		for j, t := range here {
			s.rate[i*across+j] = (spread+right)*west + (spread-right)*orZero(here, j+1) +
				(spread+up)*below[j] + (spread-up)*above[j] - 4*spread*t + heat*s.heater[i*across+j]
			west = t
		}
	}
}
