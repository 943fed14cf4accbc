package fit

import (
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
)

// DrawTogether draws the same random rows, of the given number, for every feed.
func DrawTogether(rows int) func(*rand.Rand, float64, []Slot) {
	return func(rng *rand.Rand, _ float64, slots []Slot) {
		for i := range slots[0].Rows {
			slots[0].Rows[i] = int32(rng.IntN(rows))
		}
		for _, slot := range slots[1:] {
			copy(slot.Rows, slots[0].Rows)
		}
	}
}

// RowsOf is the objective whose loss is over random rows [B, width] of t.
func RowsOf(t *numeric.Table, samples int, loss nets.Mapping) Objective {
	return Objective{
		Feeds: []Feed{{Shape: []int{samples, t.Width}, Table: t}},
		Draw:  DrawTogether(t.Len()),
		Loss:  func(s *nets.Scope, feeds []*graph.Node) *graph.Node { return loss(s, feeds[0]) },
	}
}
