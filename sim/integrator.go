package sim

import (
	"errors"
	"fmt"
	"math"
)

var (
	// ErrSingular is the error of a step across a collision or a blow-up.
	ErrSingular = errors.New("the motion is singular: a collision, or a state that grows without bound")
	// ErrTooFast is the error of a step that would take too long to integrate.
	ErrTooFast = fmt.Errorf("the motion is too fast or stiff to follow in %d steps: check the units, or shorten the interval", maxSteps)
)

const (
	// tolerance bounds each step's error in each variable, relative to 1 + its size.
	tolerance = 1e-10
	// maxSteps bounds the work of one call of Step.
	maxSteps = 50_000
	// shortestStep, as a share of the call's dt, is where the motion is taken to be singular.
	shortestStep = 1e-13
)

// The Runge-Kutta 5(4) pair of Dormand and Prince. The last stage is the fifth-order solution,
// so its slope is the next step's first.
var (
	stageWeights = [6][]float64{
		{1.0 / 5},
		{3.0 / 40, 9.0 / 40},
		{44.0 / 45, -56.0 / 15, 32.0 / 9},
		{19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
		{9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
		{35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84},
	}
	errorWeights = []float64{71.0 / 57600, 0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525, -1.0 / 40}
)

// integrator steps a Mechanism with error control. It carries nothing from one call to the
// next, so a step depends only on its arguments.
type integrator struct {
	accelerate    Acceleration
	inputs        int
	current, next []float64
	slopes        [7][]float64
}

func newIntegrator(m Mechanism) *integrator {
	n := len(m.Columns())
	g := &integrator{
		accelerate: m.NewAcceleration(), inputs: len(m.Inputs()),
		current: make([]float64, n), next: make([]float64, n),
	}
	for i := range g.slopes {
		g.slopes[i] = make([]float64, n)
	}
	return g
}

// Step implements [Stepper].
func (g *integrator) Step(state, input []float64, dt float64) error {
	if len(state) != len(g.current) || len(input) != 0 && len(input) != g.inputs {
		return fmt.Errorf("a step needs %d state values and %d inputs, and got %d and %d",
			len(g.current), g.inputs, len(state), len(input))
	}
	if err := notNegative.check("dt", dt); err != nil {
		return err
	}
	copy(g.current, state)
	g.slope(g.slopes[0], g.current, input)
	h, left := dt, dt
	for steps := 0; left > 0; steps++ {
		if steps == maxSteps {
			return ErrTooFast
		}
		if h < shortestStep*dt {
			return ErrSingular
		}
		taken := min(h, left)
		excess := g.try(input, taken)
		if excess <= 1 {
			left -= taken
			g.current, g.next = g.next, g.current
			g.slopes[0], g.slopes[6] = g.slopes[6], g.slopes[0]
		}
		h = taken * min(5, max(0.1, 0.9*math.Pow(excess, -0.2)))
	}
	copy(state, g.current)
	return nil
}

// try sets next to the state h seconds on, and returns its error as a multiple of the tolerance.
func (g *integrator) try(input []float64, h float64) float64 {
	for stage, weights := range stageWeights {
		for i, value := range g.current {
			g.next[i] = value + h*g.blend(weights, i)
		}
		g.slope(g.slopes[stage+1], g.next, input)
	}
	excess := 0.0
	for i, value := range g.current {
		excess = max(excess, math.Abs(h*g.blend(errorWeights, i))/(tolerance*(1+math.Abs(value))))
		if math.IsNaN(excess) || math.IsInf(g.next[i], 0) {
			return math.Inf(1)
		}
	}
	return excess
}

// blend is the weighted sum of the stages' slopes of variable i.
func (g *integrator) blend(weights []float64, i int) float64 {
	sum := 0.0
	for stage, weight := range weights {
		sum += weight * g.slopes[stage][i]
	}
	return sum
}

func (g *integrator) slope(dst, state, input []float64) {
	positions := len(state) / 2
	copy(dst, state[positions:])
	g.accelerate(dst[positions:], state, input)
}
