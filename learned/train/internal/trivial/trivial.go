// Package trivial is the two forecasts that need no learning, the mean and the frozen row:
//
//	y(t) = ȳ  and  y(t) = y(0).
//
// They are the mean and naïve methods of Hyndman and Athanasopoulos, Forecasting: Principles and
// Practice. As contestants they keep the winner from being worse than either.
package trivial

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// The names of the two recipes.
const MeanName, FrozenName = "mean", "frozen"

// Mean answers the training mean, which a scaled row and a code both have at 0.
func Mean(t *recipe.Table) *recipe.Entry { return enter(t, MeanName, still{kept: 0}) }

// Frozen answers the last row seen.
func Frozen(t *recipe.Table) *recipe.Entry { return enter(t, FrozenName, still{kept: 1}) }

func enter(t *recipe.Table, name string, d still) *recipe.Entry {
	const noise, drift = 0.01, 1
	outputs := len(t.Series.Outputs)
	return t.Enter(t.NewModel(name, func(int) nets.Dynamics { return d }, t.Series.Unit, recipe.Same(noise, outputs), recipe.Same(drift, outputs)))
}

// still is y ← kept·y.
type still struct{ kept float64 }

func (still) Weights() []*nets.Weight { return nil }
func (still) History() int            { return 1 }

func (still) Start(_ *nets.Scope, codes, _ []*graph.Node, _ *graph.Node) *graph.Node { return codes[0] }

func (d still) Step(_ *nets.Scope, state, _, _ *graph.Node) *graph.Node {
	return graph.MulScalar(state, d.kept)
}
