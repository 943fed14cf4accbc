package dynamics

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// Wrap takes the whole turns out of the first columns of x, so that an angle keeps its digits
// however far it goes. A column whose turn is 0 is left alone.
func Wrap(s *nets.Scope, x *graph.Node, turns []float64) *graph.Node {
	if !slices.ContainsFunc(turns, func(turn float64) bool { return turn != 0 }) {
		return x
	}
	periods, inverses := make([]float32, x.Shape().Dim(1)), make([]float32, x.Shape().Dim(1))
	for i, turn := range turns {
		if turn != 0 {
			periods[i], inverses[i] = float32(turn), float32(1/turn)
		}
	}
	return graph.Sub(x, graph.StopGradient(graph.Mul(graph.Round(graph.Mul(x, s.Row(inverses))), s.Row(periods))))
}
