package network

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// system is a core with its corrections.
type system struct {
	recipe.Core
	design
	// lags counts the states that have been added to the core.
	lags int
	// g corrects the step and h the output. Either may be nil.
	g, h *correction
	// original lists the weights of the core and then of the corrections, and weights has what this
	// system puts in the place of each.
	original, weights []*nets.Weight
}

func newSystem(rng *rand.Rand, core recipe.Core, inputs int, d design) system {
	s, units := system{Core: core, design: d, original: slices.Clone(core.Weights)}, d.units
	if d.motion {
		s.g = newCorrection(rng, d.shape, core.Size+s.driven(inputs), units, len(core.Paces))
		s.original, units = append(s.original, s.g.weights()...), (units+1)/2
	}
	// Where x is made of the outputs, they need no correction.
	if core.Latent {
		if !core.Direct {
			inputs = 0
		}
		s.h = newCorrection(rng, d.shape, core.Size+inputs, units, core.Agree.Shape[0])
		s.original = append(s.original, s.h.weights()...)
	}
	s.weights = s.original
	return s.clone()
}

// driven counts what moves x, in a table with so many inputs.
func (s system) driven(inputs int) int { return cmp.Or(len(s.Line.Taps), inputs) }

func (s system) clone() system {
	s.weights = slices.Clone(s.weights)
	for i, w := range s.weights {
		s.weights[i] = w.Clone()
	}
	return s
}

// bound is the scope in which the core and the corrections have this system's weights.
func (s system) bound(scope *nets.Scope) *nets.Scope {
	nodes := make([]*graph.Node, len(s.weights))
	for i, w := range s.weights {
		nodes[i] = scope.Node(w)
	}
	return nets.NewScope(scope.Graph, s.original, nodes)
}

func (s system) step(scope *nets.Scope, x, _, v *graph.Node) *graph.Node {
	scope, moved := s.bound(scope), len(s.Paces)
	next := s.Step(scope, x, v)
	if s.g == nil {
		return next
	}
	corrected := graph.Add(nets.Columns(next, 0, moved), graph.Mul(s.g.apply(scope, nets.Join(x, driving(s.Core, v))), scope.Row(numeric.Singles(s.Paces))))
	if moved == s.Size {
		return corrected
	}
	return nets.Join(corrected, nets.Columns(next, moved, s.Size))
}

func (s system) output(scope *nets.Scope, x, v *graph.Node) *graph.Node {
	scope = s.bound(scope)
	y := s.Output(scope, x, v)
	if s.h == nil {
		return y
	}
	if s.Direct {
		x = nets.Join(x, nets.Columns(v, len(s.Line.Taps), v.Shape().Dim(1)))
	}
	return graph.Add(y, s.h.apply(scope, x))
}
