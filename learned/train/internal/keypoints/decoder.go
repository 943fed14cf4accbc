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
const decoderCost = 2

// repaint is the misfit of a sample's frames when they are painted from codes, which has a row
// for every frame of the sample's set.
func (m *Coder) repaint(a *footage.Sample, codes *numeric.Table, samples int) fit.Objective {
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

// learnDecoder fits the lift and the painter to the codes, and then finds the marks and their textures.
func (m *Coder) learnDecoder(j *recipe.Job, train, validation *numeric.Table, moving *numeric.Table) error {
	if err := m.learnToDraw(j, slices.Concat(m.lift.Weights(), m.painter.Weights()), 2500, train, validation); err != nil {
		return err
	}
	var placed [2]*numeric.Table
	for i, codes := range []*numeric.Table{m.footage.Train.Pick(train), m.footage.Validation.Pick(validation)} {
		var err error
		if placed[i], err = fit.Map(m.place, codes); err != nil {
			return err
		}
	}
	for k := range m.options.Keypoints {
		m.marks = append(m.marks, keypoint(k, placed[0].Width))
	}
	if m.marks == nil {
		m.marks = findMarks(placed[0], moving)
	}
	m.header.Keypoints = len(m.marks)
	return m.findTextures(placed[0], placed[1])
}

// learnToDraw fits some of the decoder's weights to codes, and finds the cover of the painter that results.
func (m *Coder) learnToDraw(j *recipe.Job, weights []*nets.Weight, steps int, train, validation *numeric.Table) error {
	heldOut, err := fit.MeanLoss(weights, m.repaint(m.footage.Validation, validation, 16), 24)
	if err != nil {
		return err
	}
	m.misfit, err = j.Fit(fit.Task{
		Stage: "learning to draw", Cost: decoderCost * float64(steps) / 2500, Weights: weights, Rate: 4e-3, HeldOut: heldOut,
		Phases: []fit.Phase{{Steps: steps, Batch: 24, Shards: 8, Objective: func(samples int) fit.Objective {
			return m.repaint(m.footage.Train, train, samples)
		}}},
	})
	if err != nil {
		return err
	}
	poses, err := fit.Map(m.place, train)
	if err == nil {
		m.painter.Cover, err = findCover(m.painter, poses)
	}
	return err
}

// draw maps one code to its picture.
func (m *Coder) draw(s *nets.Scope, code *graph.Node) *graph.Node {
	keypoints := m.place(s, code)
	picture := m.painter.Picture(s, keypoints)
	for _, t := range m.textures {
		picture = graph.ClipScalar(graph.Add(picture, t.Apply(s, m.footage.Backdrop, keypoints)), 0, 1)
	}
	return picture
}
