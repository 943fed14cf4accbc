package statespace

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// cores are the solutions of low order that were met on the way, and the chosen one. A linear system
// spends states on mimicking a nonlinearity, which a network then does not need.
func (s *search) cores(chosen *solution, fit outputError) (cores []recipe.Core) {
	const highestOrder, most, little = 12, 4, 1.5
	least := min(2, chosen.outputs+chosen.inputs, chosen.order())
	all := slices.DeleteFunc(slices.Clone(s.climbed), func(c *solution) bool {
		return c.order() < max(least, min(chosen.outputs, chosen.order())) || c.order() == chosen.order() || (longest(c.line) > 0) != (longest(chosen.line) > 0)
	})
	all = slices.CompactFunc(all, func(a, b *solution) bool { return a.order() == b.order() })
	// A dead time that does little may only stand in for a lag.
	if i := slices.IndexFunc(s.climbed, func(c *solution) bool {
		return longest(chosen.line) > 0 && longest(c.line) == 0 && c.order() == chosen.order() && floats.Sum(c.Total) < little*floats.Sum(s.sameOrder(chosen).Total)
	}); i >= 0 {
		all = slices.Insert(all, 0, s.climbed[i])
	}
	for _, c := range append(all[:min(len(all), most-1)], chosen) {
		if c.order() <= highestOrder {
			own := *c
			own.system = c.reshaped(func(next *system) { next.direct = chosen.direct })
			cores = append(cores, own.core(fit, s.table.Interval()/fit.series.Unit))
		}
	}
	return cores
}

// sameOrder is the first solution of the climb with the order of a chosen one. Unlike that, it was fitted as all the others were.
func (s *search) sameOrder(chosen *solution) *solution {
	return s.climbed[max(0, slices.IndexFunc(s.climbed, func(c *solution) bool { return c.order() == chosen.order() }))]
}

// core is the system sampled, with dense matrices. A start's rows are dt units apart.
func (s *solution) core(fit outputError, dt float64) recipe.Core {
	// A sampled model sees only the mean of an input over a step, which no feed-through could follow.
	stride := max(1, fit.series.Stride/2)
	if s.direct {
		stride = 1
	}
	if longest(s.line) > 0 {
		stride = min(stride, int(s.line.Tick))
	}
	n, taps := s.order(), len(s.line.Taps)
	var change mat.Dense
	change.Augment(s.matrices(func(pole complex128) (f, g complex128) {
		f, g, _ = hold(pole, float64(stride))
		return f - 1, g
	}))
	step, graphs := affine(&change), [2]*modal{newModal(s, nil, 1, dt), newModal(s, nil, 2, dt)}
	output, direct := graphs[0].output, graphs[0].direct

	c := recipe.Core{
		Name: s.describe(fit.series), Weights: slices.Concat(step.Weights(), output.Weights()), Line: s.line, Stride: stride, Direct: s.direct,
		Size: n, Free: n, Paces: make([]float64, n), Latent: graphs[0].hidden > 0, Agree: graphs[0].agree,
		Step: func(scope *nets.Scope, x, v *graph.Node) *graph.Node {
			if v != nil {
				v = nets.Columns(v, 0, taps)
			}
			return graph.Add(x, step.Apply(scope, nets.Join(x, v)))
		},
		Output: func(scope *nets.Scope, x, v *graph.Node) *graph.Node {
			if direct == nil {
				return output.Apply(scope, x)
			}
			return graph.Add(output.Apply(scope, x), graph.MatMul(nets.Columns(v, taps, taps+s.inputs), scope.Node(direct)))
		},
		Start: func(scope *nets.Scope, codes, inputs []*graph.Node, _ *graph.Node) *graph.Node {
			return graphs[len(codes)-1].modes(scope, codes, inputs)
		},
	}
	c.Line.Tick /= float64(stride)
	if direct != nil {
		c.Weights = append(c.Weights, direct)
	}
	for _, m := range s.modes {
		copy(c.Paces[m.at:], recipe.Same(math.Min(1, s.rates[m.at]*float64(stride)), m.size))
	}
	c.Windows = func(series *sequence.Series, rows int) (windows []sequence.Trace, starts [][]float64) {
		grid := *series.Grid(stride)
		for _, t := range grid.Traces {
			for k := range t.Times {
				t.Times[k] *= float64(stride)
			}
		}
		fit := fit
		fit.series, fit.rows, fit.work = &grid, rows, 1e15
		fit.length, fit.skipped = min(fit.length/stride, rows), fit.skipped/stride
		begun := fit.begin(s.system, s.system)
		if begun == nil {
			return nil, nil
		}
		for _, w := range begun.windows {
			// The constant is no input, and times count in steps.
			w.Inputs, w.Times = slices.Delete(slices.Clone(w.Inputs), taps, taps+1), slices.Clone(w.Times)
			for k := range w.Times {
				w.Times[k] = float64(k)
			}
			windows = append(windows, w.Trace)
		}
		return windows, begun.shooting.Starts
	}
	return c
}
