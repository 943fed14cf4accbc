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

// Problem is a state-space model and the windows that it is to follow.
type Problem struct {
	// Step gives the state dt later, and Output the scaled row at a state, with the present input.
	Step   func(s *nets.Scope, state, dt, input *graph.Node) *graph.Node
	Output nets.Driven
	// Weights are what is fitted. Penalties, unless it is nil, weighs the sum of the squares of each.
	Weights   []*nets.Weight
	Penalties []float64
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
	const tolerance = 5e-4
	if len(p.Windows) == 0 {
		return Result{Loss: math.Inf(1)}, nil
	}
	c, err := p.compile()
	if err != nil {
		return Result{}, err
	}
	solver := c.solver()
	loss := solver.Minimise(ctx, steps, tolerance)

	sim := c.newSimulator()
	sim.tally = sequence.NewTally(len(p.Series.Outputs))
	for i, start := range solver.Starts {
		copy(p.Starts[i], start)
		sim.run(i, solver.Weights, start, nil)
	}
	rest := numeric.Singles(solver.Weights)
	for _, w := range c.Weights {
		rest = rest[copy(w.Values, rest):]
	}
	return Result{loss, sim.tally.Errors()}, nil
}

// Regression fits the starts alone, and then gives [lsq.Shooting.Regression] with the number of rows. It is
// nil if a window blows up.
func (p Problem) Regression(ctx context.Context) (columns [][]float64, rows int) {
	const startSteps = 4
	starts := p
	starts.Weights = nil
	if result, err := starts.Minimise(ctx, startSteps); err != nil || math.IsInf(result.Loss, 1) {
		return nil, 0
	}
	c, err := p.compile()
	if err != nil {
		return nil, 0
	}
	return c.solver().Regression(), sequence.Rows(p.Windows)
}

// compiled is a problem with its tapes. Both take a state, dt, any input, and the weights. step gives
// the next state and the present row. derive also gives the gradient, by the state and the weights,
// of each free coordinate of that state and then of each output.
type compiled struct {
	*Problem
	step, derive *tape.Program
	sizes, turns []float64
	// args counts those before the weights.
	args int
}

// solver starts from the problem's weights and starts as they are.
func (c *compiled) solver() *lsq.Shooting {
	solver := &lsq.Shooting{NewSimulator: func() lsq.Simulator { return c.newSimulator().run }}
	for i, w := range c.Weights {
		solver.Weights = append(solver.Weights, numeric.Doubles(w.Values)...)
		if c.Penalties != nil {
			solver.Penalties = append(solver.Penalties, slices.Repeat(c.Penalties[i:i+1], len(w.Values))...)
		}
	}
	for _, start := range c.Starts {
		solver.Starts = append(solver.Starts, start[:c.Free])
	}
	return solver
}

func (p *Problem) compile() (*compiled, error) {
	c := &compiled{Problem: p, sizes: p.Series.Sizes(p.Earlier), turns: p.Series.Turns()}
	shapes := [][]int{{1, len(p.Starts[0])}, {1, 1}}
	if inputs := len(p.Windows[0].Inputs); inputs > 0 {
		shapes = append(shapes, []int{1, inputs})
	}
	c.args = len(shapes)
	for _, program := range []**tape.Program{&c.step, &c.derive} {
		recorded, err := fit.Record(p.Weights, func(s *nets.Scope, args []*graph.Node) []*graph.Node {
			args = append(args[:c.args:c.args], nil)
			results := []*graph.Node{p.Step(s, args[0], args[1], args[2]), p.Output(s, args[0], args[2])}
			if program == &c.step {
				return results
			}
			with := []*graph.Node{args[0]}
			for _, w := range p.Weights {
				with = append(with, s.Node(w))
			}
			for i, count := range []int{p.Free, len(p.Series.Outputs)} {
				for k := range count {
					gradients := autodiff.Gradient(graph.ReduceAllSum(nets.Columns(results[i], k, k+1)), with...)
					for g, gradient := range gradients {
						gradients[g] = graph.Reshape(gradient, -1)
					}
					results = append(results, nets.Join(gradients...))
				}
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
