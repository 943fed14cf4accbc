package sim

import (
	"fmt"
	"math"
	"strconv"
)

// Burgers is the viscous Burgers equation uₜ = −u uₓ + ν uₓₓ, periodic on [0, 1). Its state is u at
// x = i/Points. A run starts from
//
//	u₀ = α sin 2πx + (1 − α) cos³ 2πx
//
// once that has flowed for its age in seconds. An age below zero counts as zero, so that a spread
// about zero starts half of the runs at u₀ itself.
type Burgers struct {
	// Nu is the viscosity ν.
	Nu     float64 `toml:"nu"`
	Points int     `toml:"points"`
}

const (
	minBurgersPoints, maxBurgersPoints = 16, 4096
	// minShockPoints is the least ν × Points. A shock between u = ±1 is about 4ν wide.
	minShockPoints = 0.5
)

func (b *Burgers) Check() error {
	if err := positive.check("nu", b.Nu); err != nil {
		return err
	}
	if b.Points < minBurgersPoints || b.Points > maxBurgersPoints {
		return fmt.Errorf("points is %d: give from %d to %d", b.Points, minBurgersPoints, maxBurgersPoints)
	}
	if least := 1 / (2 * math.Pi * maxPotential); b.Nu < least {
		return fmt.Errorf("nu is %v: give at least %.1g", b.Nu, least)
	}
	if b.Nu*float64(b.Points) < minShockPoints {
		return fmt.Errorf("points is %d: give at least %.0f, to resolve a shock at nu = %v", b.Points, math.Ceil(minShockPoints/b.Nu), b.Nu)
	}
	return nil
}

// Columns are u000, u001, ….
func (b *Burgers) Columns() []Variable {
	digits := max(3, len(strconv.Itoa(b.Points-1)))
	columns := make([]Variable, b.Points)
	for i := range columns {
		columns[i].Name = fmt.Sprintf("u%0*d", digits, i)
	}
	return columns
}

func (b *Burgers) Starts() []Variable { return []Variable{{Name: "alpha"}, {Name: "age", Unit: "s"}} }
func (b *Burgers) Inputs() []Variable { return nil }

// Begin leaves NaN in state if the start is too violent to solve, so that the first step fails.
func (b *Burgers) Begin(state, start []float64) {
	alpha, age := start[0], start[1]
	for i := range state {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(b.Points))
		state[i] = alpha*sin + (1-alpha)*cos*cos*cos
	}
	if age > 0 && b.NewStepper().Step(state, nil, age) != nil {
		state[0] = math.NaN()
	}
}

// NewStepper gives a stepper that is exact for any dt, from any field that the points resolve.
func (b *Burgers) NewStepper() Stepper { return newColeHopf(b) }

// Potential is φ = exp(−∫₀ˣ u dx / 2ν) at n ≥ Points evenly spaced x, for a field u of mean zero.
// It obeys the heat equation φₜ = ν φₓₓ, and u = −2ν φₓ/φ.
func (b *Burgers) Potential(u []float64, n int) []float64 {
	c := newColeHopf(b)
	c.refine(u, n, 0)
	first := c.logPhi[0]
	for i, v := range c.logPhi {
		c.logPhi[i] = math.Exp(v - first)
	}
	return c.logPhi
}
