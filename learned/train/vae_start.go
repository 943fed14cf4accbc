package train

import (
	"cmp"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// startVAE is a new VAE whose parts have been fitted one at a time: the encoder and decoder, to g if
// there is a guide, and then the dynamics. Beside dynamics that do not move yet, an encoder learns to
// hide the motion, and tears to do so.
func startVAE(j *job, t *snapshots, d design, g *guide) (*vae, error) {
	v, err := newVAE(j, t, d)
	if err != nil {
		return nil, err
	}
	// Decay moves from the start, and it is for the codes to suit it.
	free := t.moving && d.dynamicsKind != decayDynamics
	if g != nil || free {
		err = v.startCoders(j, g)
	}
	if err == nil && free {
		err = v.startDynamics(j)
	}
	return v, err
}

// warmUp runs a short task, scored on its own training data. Less effort does not shorten it.
func warmUp(j *job, stage string, weights []*nets.Weight, rate float64, objective func(samples int) fit.Objective) error {
	const steps, batch = 300, 64
	misfit, err := fit.MeanLoss(weights, objective(batch), 2)
	if err != nil {
		return err
	}
	_, err = j.fit(fit.Task{
		Stage: stage, Weights: weights, Rate: rate, HeldOut: misfit,
		Phases: []fit.Phase{{Steps: int(steps / min(1, max(1e-6, cmp.Or(j.trainer.Effort, 1)))), Batch: batch, Objective: objective}},
	})
	return err
}

// startCoders fits the encoder to the guide's codes and the decoder to its rows. With no guide they
// only learn to undo each other.
func (v *vae) startCoders(j *job, g *guide) error {
	tables := []*fit.Table{v.train.rows}
	if g != nil {
		tables = []*fit.Table{g.rows, g.codes}
	}
	weights := slices.Concat(v.encoder.Weights(), v.decoder.Weights())
	return warmUp(j, "starting the encoder", weights, 3e-3, func(samples int) fit.Objective {
		var feeds []fit.Feed
		for _, table := range tables {
			feeds = append(feeds, fit.Feed{Shape: []int{samples, table.Width}, Table: table})
		}
		return fit.Objective{
			Feeds: feeds,
			Draw:  drawTogether(tables[0].Len()),
			Loss: func(s *nets.Scope, feeds []*graph.Node) *graph.Node {
				rows, w := feeds[0], v.encoder.Apply(s, feeds[0])
				codes := w
				if g != nil {
					codes = v.space.Standard(s, feeds[1])
				}
				return graph.Add(meanSquare(graph.Sub(w, codes)), meanSquare(graph.Sub(v.decoder.Apply(s, codes), rows)))
			},
		}
	})
}

// startDynamics fits new dynamics to single steps between the present codes.
func (v *vae) startDynamics(j *job) error {
	codes, err := fit.Map(v.encode, v.train.rows)
	if err != nil {
		return err
	}
	standard, err := fit.Map(v.space.Standard, codes)
	if err != nil {
		return err
	}
	v.buildDynamics(j, v.train.with(standard))
	return warmUp(j, "starting the dynamics", v.dynamics.Weights(), 1e-2, func(samples int) fit.Objective {
		return v.train.with(codes).windows(samples, v.history()+1, v.stride, v.unit(), func(s *nets.Scope, w window) *graph.Node {
			forecast, truth := v.forecast(s, w, v.opening(w, w.rows))
			return meanSquare(graph.Sub(v.space.Standard(s, forecast), v.space.Standard(s, truth)))
		})
	})
}
