package vae

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/reduction"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// startVAE is a new VAE whose parts have been fitted one at a time: the encoder and decoder, to a if
// there is an alignment, and then the dynamics. Beside dynamics that do not move yet, an encoder learns to
// hide the motion, and tears to do so.
func startVAE(j *recipe.Job, t *reduction.Snapshots, d design, a *alignment) (*Autoencoder, error) {
	v, err := newVAE(j, t, d)
	if err != nil {
		return nil, err
	}
	// Decay moves from the start, and it is for the codes to suit it.
	free := t.Moving && d.dynamicsKind != dynamics.DecayKind
	if a != nil || free {
		err = v.startCoders(j, a)
	}
	if err == nil && free {
		err = v.startDynamics(j)
	}
	return v, err
}

// warmUp runs a short task, scored on its own training data. Less effort does not shorten it.
func warmUp(j *recipe.Job, stage string, weights []*nets.Weight, rate float64, objective func(samples int) fit.Objective) error {
	const steps, batch = 300, 64
	misfit, err := fit.MeanLoss(weights, objective(batch), 2)
	if err != nil {
		return err
	}
	_, err = j.Fit(fit.Task{
		Stage: stage, Weights: weights, Rate: rate, HeldOut: misfit,
		Phases: []fit.Phase{{Steps: int(steps / min(1, max(1e-6, j.Effort()))), Batch: batch, Objective: objective}},
	})
	return err
}

// startCoders fits the encoder to the alignment's codes and the decoder to its rows. With no alignment they
// only learn to undo each other.
func (v *Autoencoder) startCoders(j *recipe.Job, a *alignment) error {
	tables := []*numeric.Table{v.Train.Rows}
	if a != nil {
		tables = []*numeric.Table{a.rows, a.codes}
	}
	weights := slices.Concat(v.encoder.Weights(), v.decoder.Weights())
	return warmUp(j, "starting the encoder", weights, 3e-3, func(samples int) fit.Objective {
		var feeds []fit.Feed
		for _, table := range tables {
			feeds = append(feeds, fit.Feed{Shape: []int{samples, table.Width}, Table: table})
		}
		return fit.Objective{
			Feeds: feeds,
			Draw:  fit.DrawTogether(tables[0].Len()),
			Loss: func(s *nets.Scope, feeds []*graph.Node) *graph.Node {
				rows, w := feeds[0], v.encoder.Apply(s, feeds[0])
				codes := w
				if a != nil {
					codes = v.Space.Standard(s, feeds[1])
				}
				return graph.Add(nets.MeanSquare(graph.Sub(w, codes)), nets.MeanSquare(graph.Sub(v.decoder.Apply(s, codes), rows)))
			},
		}
	})
}

// startDynamics fits new dynamics to single steps between the present codes.
func (v *Autoencoder) startDynamics(j *recipe.Job) error {
	codes, err := fit.Map(v.Encode, v.Train.Rows)
	if err != nil {
		return err
	}
	standard, err := fit.Map(v.Space.Standard, codes)
	if err != nil {
		return err
	}
	v.buildDynamics(j, v.Train.With(standard))
	return warmUp(j, "starting the dynamics", v.Dynamics.Weights(), 1e-2, func(samples int) fit.Objective {
		return v.Train.With(codes).Windows(samples, v.History()+1, v.Stride, v.Unit(), func(s *nets.Scope, w sequence.Window) *graph.Node {
			forecast, truth := v.Forecast(s, w, v.Opening(w, w.Rows))
			return nets.MeanSquare(graph.Sub(v.Space.Standard(s, forecast), v.Space.Standard(s, truth)))
		})
	})
}
