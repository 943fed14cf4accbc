package plant

import (
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

func TestEnsembleMovesAtItsMembersMeanRate(t *testing.T) {
	// Member k has y′ = k·h and h′ = 0, with an h of its own.
	var ensemble Ensemble
	for k := range 2 {
		free := Coordinate{Pace: 1, Low: -100, High: 100}
		p := NewPlant([]Coordinate{free, free}, 1, 0, 1)
		p.Sum.Matrix.Values[2] = float32(k + 1)
		ensemble = append(ensemble, p)
	}
	step, err := fit.Compile(nil, func(s *nets.Scope, args []*graph.Node) []*graph.Node {
		return []*graph.Node{ensemble.Step(s, args[0], s.Row([]float32{1}), nil)}
	}, []int{1, 3})
	if err != nil {
		t.Fatal(err)
	}
	next := step.Call([]float32{0, 3, 5})
	for i, want := range []float64{(1*3 + 2*5) / 2.0, 3, 5} {
		recipetest.WantNear(t, "a coordinate", float64(next[i]), want, 1e-5)
	}
}
