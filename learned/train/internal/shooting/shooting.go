// Package shooting fits dynamics of few weights to the last digits. It minimises their simulation
// error over windows of a series by Levenberg–Marquardt, with a start of its own for each window.
// GoMLX differentiates one step, x ← f(x, u; w), and the chain rule carries that along the window:
//
//	S ← ∂f/∂x·S + [0 ∂f/∂w],  S = ∂x/∂(start, w).
package shooting

import (
	"context"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/internal/numeric/lsq"
	"github.com/doppel/doppel/learned/internal/tape"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// Problem is dynamics and the windows that they are to follow.
type Problem struct {
	Dynamics nets.Dynamics
	// Direct is the dynamics' feed-through, which is one of their weights. It may be nil.
	Direct *nets.Weight
	// Substeps is how many steps make a unit of time.
	Substeps int
	Series   *sequence.Series
	Windows  []sequence.Trace
	// Starts has the state at each window's first row. The first Free coordinates are fitted.
	Starts [][]float64
	Free   int
	// Earlier are the errors of an earlier fit, if there was one, which weigh the outputs.
	Earlier sequence.Errors
}

// Result is how well a problem was solved.
type Result struct {
	// Loss is the sum of the squares of the weighted errors. It is +Inf if a window blows up.
	Loss float64
	sequence.Errors
}

// Minimise takes up to so many steps, and leaves the weights and the starts at their best.
func (p *Problem) Minimise(ctx context.Context, steps int) (Result, error) {
	const tolerance = 2e-3
	if len(p.Windows) == 0 {
		return Result{Loss: math.Inf(1)}, nil
	}
	c, err := p.compile()
	if err != nil {
		return Result{}, err
	}
	solver := lsq.Shooting{NewSimulator: func() lsq.Simulator { return c.newSimulator().run }}
	for _, w := range c.weights {
		solver.Weights = append(solver.Weights, numeric.Doubles(w.Values)...)
	}
	for _, start := range p.Starts {
		solver.Starts = append(solver.Starts, start[:p.Free])
	}
	loss := solver.Minimise(ctx, steps, tolerance)

	sim := c.newSimulator()
	sim.tally = sequence.NewTally(len(p.Series.Outputs))
	for i, start := range solver.Starts {
		copy(p.Starts[i], start)
		sim.run(i, solver.Weights, start, nil)
	}
	rest := numeric.Singles(solver.Weights)
	for _, w := range c.weights {
		rest = rest[copy(w.Values, rest):]
	}
	return Result{loss, sim.tally.Errors()}, nil
}

// compiled is a problem with its tapes. Both take a state, dt, any input, and the weights. step gives
// the next state, and derive also gives, for each of its coordinates, the gradient by state and weights.
type compiled struct {
	*Problem
	step, derive *tape.Program
	weights      []*nets.Weight
	sizes, turns []float64
	// args counts those before the weights. direct is where the feed-through begins among the weights' values.
	args, direct int
}

func (p *Problem) compile() (*compiled, error) {
	n := len(p.Starts[0])
	c := &compiled{Problem: p, weights: p.Dynamics.Weights(), sizes: p.Series.Sizes(p.Earlier), turns: p.Series.Turns()}
	for _, w := range c.weights[:max(0, slices.Index(c.weights, p.Direct))] {
		c.direct += len(w.Values)
	}
	shapes := [][]int{{1, n}, {1, 1}}
	if inputs := len(p.Series.Inputs); inputs > 0 {
		shapes = append(shapes, []int{1, inputs})
	}
	c.args = len(shapes)
	for i, program := range []**tape.Program{&c.step, &c.derive} {
		recorded, err := fit.Record(c.weights, func(s *nets.Scope, args []*graph.Node) []*graph.Node {
			args = append(args[:c.args:c.args], nil)
			results := []*graph.Node{p.Dynamics.Step(s, args[0], args[1], args[2])}
			with := []*graph.Node{args[0]}
			for _, w := range c.weights {
				with = append(with, s.Node(w))
			}
			for k := range i * p.Free {
				gradients := autodiff.Gradient(graph.ReduceAllSum(nets.Columns(results[0], k, k+1)), with...)
				for g, gradient := range gradients {
					gradients[g] = graph.Reshape(gradient, -1)
				}
				results = append(results, nets.Join(gradients...))
			}
			return results
		}, shapes...)
		if err == nil {
			*program, err = tape.Compile(recorded)
		}
		if err != nil {
			return nil, err
		}
	}
	return c, nil
}
