// Package dynamics holds the named kinds of [nets.Dynamics], one a file, and their integrators.
package dynamics

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// Motion is what a dynamics model is built for.
type Motion struct {
	// Code and Inputs are the lengths of a code and of an input. Both have a spread of about 1.
	Code, Inputs int
	// Pace is how far a code typically moves in a unit of time.
	Pace float64
	// Width and Depth are those of a network's hidden layers.
	Width, Depth int
	// Whole says that a code is a whole state. Rates, if it is positions and their rates, lists the
	// coordinates that are the rates, in the order of their positions.
	Whole bool
	Rates []int
}

// widths are those of a network with the motion's hidden layers.
func (m Motion) widths(inputs, outputs int) []int {
	return slices.Concat([]int{inputs}, slices.Repeat([]int{m.Width}, m.Depth), []int{outputs})
}

// RK4 is one step of the classical Runge-Kutta method for x' = rate(x).
func RK4(rate func(x *graph.Node) *graph.Node, x, dt *graph.Node) *graph.Node {
	return TimedRK4(func(x *graph.Node, _ float64) *graph.Node { return rate(x) }, x, dt)
}

// TimedRK4 is RK4 for a rate that also depends on the share of the step that has passed.
func TimedRK4(rate func(x *graph.Node, share float64) *graph.Node, x, dt *graph.Node) *graph.Node {
	half := graph.MulScalar(dt, 0.5)
	k1 := rate(x, 0)
	k2 := rate(nets.Advance(x, half, k1), 0.5)
	k3 := rate(nets.Advance(x, half, k2), 0.5)
	k4 := rate(nets.Advance(x, dt, k3), 1)
	middle := graph.Add(k2, k3)
	return nets.Advance(x, graph.MulScalar(dt, 1.0/6), graph.Add(graph.Add(k1, k4), graph.Add(middle, middle)))
}
