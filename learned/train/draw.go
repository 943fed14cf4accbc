package train

import (
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// drawTogether draws the same random rows, of the given number, for every feed.
func drawTogether(rows int) func(*rand.Rand, float64, []fit.Slot) {
	return func(rng *rand.Rand, _ float64, slots []fit.Slot) {
		for i := range slots[0].Rows {
			slots[0].Rows[i] = int32(rng.IntN(rows))
		}
		for _, slot := range slots[1:] {
			copy(slot.Rows, slots[0].Rows)
		}
	}
}

// rowsOf is the objective whose loss is over random rows [B, width] of t.
func rowsOf(t *fit.Table, samples int, loss mapping) fit.Objective {
	return fit.Objective{
		Feeds: []fit.Feed{{Shape: []int{samples, t.Width}, Table: t}},
		Draw:  drawTogether(t.Len()),
		Loss:  func(s *nets.Scope, feeds []*graph.Node) *graph.Node { return loss(s, feeds[0]) },
	}
}
