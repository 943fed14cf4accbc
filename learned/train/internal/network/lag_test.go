package network

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

func TestALagChangesNothingAndFollowsTheInput(t *testing.T) {
	const rate, z, u = 0.25, 0.8, 2.0
	rng := rand.New(rand.NewPCG(1, 2))
	step, output := nets.NewDense(rng, 3, 2, 1), nets.NewDense(rng, 2, 1, 1)
	s := newSystem(rng, recipe.Core{
		Step:    func(s *nets.Scope, x, v *graph.Node) *graph.Node { return step.Apply(s, nets.Join(x, v)) },
		Output:  func(s *nets.Scope, x, _ *graph.Node) *graph.Node { return output.Apply(s, x) },
		Weights: slices.Concat(step.Weights(), output.Weights()), Size: 2, Free: 2, Paces: []float64{0.5, 0.1}, Latent: true, Agree: nets.Zeros(1, 2),
	}, 1, design{sigmoid, 4, true})
	for _, w := range s.weights {
		w.Values = nets.Normal(rng, 1, w.Shape...).Values
	}
	// run gives the output and then the next x.
	run := func(s system, x ...float64) []float64 {
		return recipetest.MapRows(t, func(scope *nets.Scope, row *graph.Node) *graph.Node {
			x, v := nets.Columns(row, 0, s.Size), nets.Columns(row, s.Size, s.Size+1)
			return nets.Join(s.output(scope, x, v), s.step(scope, x, nil, v))
		}, [][]float64{append(x, u)})[0]
	}
	before, after := run(s, 0.3, -0.6), run(s.withLag(rng, 1, rate), 0.3, -0.6, z)
	for i, want := range before {
		recipetest.WantNear(t, "what the system gave before", after[i], want, 1e-5)
	}
	recipetest.WantNear(t, "the input's part in the lag", math.Abs(after[3]-(1-rate)*z), rate*u, 1e-5)
}
