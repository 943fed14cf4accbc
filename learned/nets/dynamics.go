package nets

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"
)

// Dynamics moves a latent state through time. A state begins with the code of the observation
// that it stands for.
//
// Time is counted in a unit that training picks, about one integrator step long. A dt is [B, 1]
// or [1, 1]. An input is [B, U] and is held through its step; it is nil for an undriven system.
type Dynamics interface {
	// Weights lists what training changes.
	Weights() []*Weight
	// History is how many codes Start takes.
	History() int
	// Start is the state at the last of codes, which are [B, code], oldest first and dt apart.
	// inputs has the input that follows each code.
	Start(s *Scope, codes, inputs []*graph.Node, dt *graph.Node) *graph.Node
	// Step is the state dt later.
	Step(s *Scope, state, dt, input *graph.Node) *graph.Node
}

// Motion is what a dynamics model is built for.
type Motion struct {
	// Code and Inputs are the lengths of a code and of an input. Both have a spread of about 1.
	Code, Inputs int
	// Pace is how far a code typically moves in a unit of time.
	Pace float64
	// Width and Depth are those of a network's hidden layers.
	Width, Depth int
	// Whole says that a code is a whole state. Rates, if it is positions and their rates, lists the
	// coordinates that are the rates.
	Whole bool
	Rates []int
}

// widths are those of a network with the motion's hidden layers.
func (m Motion) widths(inputs, outputs int) []int {
	return slices.Concat([]int{inputs}, slices.Repeat([]int{m.Width}, m.Depth), []int{outputs})
}

// RK4 is one step of the classical Runge-Kutta method for x' = rate(x).
func RK4(rate func(x *graph.Node) *graph.Node, x, dt *graph.Node) *graph.Node {
	return timedRK4(func(x *graph.Node, _ float64) *graph.Node { return rate(x) }, x, dt)
}

// timedRK4 is RK4 for a rate that also depends on the share of the step that has passed.
func timedRK4(rate func(x *graph.Node, share float64) *graph.Node, x, dt *graph.Node) *graph.Node {
	half := graph.MulScalar(dt, 0.5)
	k1 := rate(x, 0)
	k2 := rate(advance(x, half, k1), 0.5)
	k3 := rate(advance(x, half, k2), 0.5)
	k4 := rate(advance(x, dt, k3), 1)
	middle := graph.Add(k2, k3)
	return advance(x, graph.MulScalar(dt, 1.0/6), graph.Add(graph.Add(k1, k4), graph.Add(middle, middle)))
}

// advance is x + dt·rate.
func advance(x, dt, rate *graph.Node) *graph.Node { return graph.Add(x, graph.Mul(dt, rate)) }
