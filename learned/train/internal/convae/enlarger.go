package convae

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/footage"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// learnEnlarger fits the enlarger to some pictures and their own thumbnails.
func (m *flatModel) learnEnlarger(j *recipe.Job) error {
	const pictures, steps, batch = 256, 400, 2
	weights, size := m.enlarger.Weights(), m.footage.Backdrop.Size
	if len(weights) == 0 {
		return nil
	}
	objective := func(t *numeric.Table, samples int) fit.Objective {
		return fit.RowsOf(t, samples, func(s *nets.Scope, rows *graph.Node) *graph.Node {
			truth := footage.Levels(graph.Reshape(rows, samples, size.Y, size.X, 3))
			miss := graph.Sub(m.enlarger.Apply(s, m.foreground(s, truth)), truth)
			return nets.MeanSquare(graph.DivScalar(miss, m.footage.Backdrop.Contrast))
		})
	}
	train, err := m.footage.ReadPictures(m.footage.Train, pictures)
	if err != nil {
		return err
	}
	validation, err := m.footage.ReadPictures(m.footage.Validation, pictures/8)
	if err != nil {
		return err
	}
	heldOut, err := fit.MeanLoss(weights, objective(validation, batch), 8)
	if err != nil {
		return err
	}
	_, err = j.Fit(fit.Task{
		Stage: "learning to enlarge", Weights: weights, Rate: 2e-2, HeldOut: heldOut,
		Phases: []fit.Phase{{Steps: steps, Batch: batch, Objective: func(samples int) fit.Objective { return objective(train, samples) }}},
	})
	return err
}
