package train

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// learnEnlarger fits the enlarger to some pictures and their own thumbnails.
func (m *flatModel) learnEnlarger(j *job) error {
	const pictures, steps, batch = 256, 400, 2
	weights, size := m.enlarger.Weights(), m.footage.backdrop.Size
	if len(weights) == 0 {
		return nil
	}
	objective := func(t *fit.Table, samples int) fit.Objective {
		return rowsOf(t, samples, func(s *nets.Scope, rows *graph.Node) *graph.Node {
			truth := levels(graph.Reshape(rows, samples, size.Y, size.X, 3))
			miss := graph.Sub(m.enlarger.Apply(s, m.foreground(s, truth)), truth)
			return meanSquare(graph.DivScalar(miss, m.footage.backdrop.Contrast))
		})
	}
	train, err := m.footage.readPictures(j.data.Train, pictures)
	if err != nil {
		return err
	}
	validation, err := m.footage.readPictures(j.data.Validation, pictures/8)
	if err != nil {
		return err
	}
	heldOut, err := fit.MeanLoss(weights, objective(validation, batch), 8)
	if err != nil {
		return err
	}
	_, err = j.fit(fit.Task{
		Stage: "learning to enlarge", Weights: weights, Rate: 2e-2, HeldOut: heldOut,
		Phases: []fit.Phase{{Steps: steps, Batch: batch, Objective: func(samples int) fit.Objective { return objective(train, samples) }}},
	})
	return err
}

// readPictures reads up to about count of a set's pictures, evenly spaced, as bytes.
func (f *footage) readPictures(set dataset.Set, count int) (*fit.Table, error) {
	every, seen := set.Len()/count+1, -1
	all, total := reels(set, func(r int) []int {
		return slices.DeleteFunc(dataset.Range(0, set.Runs[r].Len()), func(int) bool {
			seen++
			return seen%every != 0
		})
	})
	t := &fit.Table{Width: f.framing.PictureLen(), Bytes: make([]uint8, total*f.framing.PictureLen())}
	return t, f.scan("reading the frames", all, func(i int, picture []float32) {
		for k, x := range picture {
			t.Bytes[i*t.Width+k] = toByte(x)
		}
	})
}
