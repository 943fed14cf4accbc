package keypoints

import (
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/footage"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// decoderCost is the cost of learnDecoder.
const decoderCost = 1.5

// repaint is the misfit of a sample's frames when they are painted from codes, which has a row
// for every frame of the sample's set.
func (m *cpae) repaint(a *footage.Sample, codes *numeric.Table, samples int) fit.Objective {
	c := newPixelLoss(m.painter, a)
	return fit.Objective{
		Feeds: []fit.Feed{{Shape: []int{samples, codes.Width}, Table: codes}, c.feed(samples)},
		Draw: func(rng *rand.Rand, _ float64, slots []fit.Slot) {
			for b := range samples {
				frame := rng.IntN(len(a.Rows))
				slots[0].Rows[b] = a.Rows[frame]
				c.draw(rng, slots[1].Values, b, frame)
			}
		},
		Loss: func(s *nets.Scope, feeds []*graph.Node) *graph.Node {
			return c.misfit(s, m.place(s, feeds[0]), feeds[1])
		},
	}
}

// learnDecoder fits the lift and the painter to the final codes.
func (m *cpae) learnDecoder(j *recipe.Job, train, validation *numeric.Table) error {
	weights := slices.Concat(m.lift.Weights(), m.painter.Weights())
	heldOut, err := fit.MeanLoss(weights, m.repaint(m.footage.Validation, validation, 16), 24)
	if err != nil {
		return err
	}
	m.misfit, err = j.Fit(fit.Task{
		Stage: "learning to draw", Cost: decoderCost, Weights: weights, Rate: 4e-3, HeldOut: heldOut,
		Phases: []fit.Phase{{Steps: 2500, Batch: 24, Objective: func(samples int) fit.Objective {
			return m.repaint(m.footage.Train, train, samples)
		}}},
	})
	return err
}
