package convae

import (
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/rollout"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// triedPeriods are the candidates for how many steps apart the second autoencoder is used.
var triedPeriods = []int{4, 8, 16}

// redraw decodes codes and encodes the frames again.
func (m *flatModel) redraw(s *nets.Scope, codes *graph.Node) *graph.Node {
	return m.encode(s, m.draw(s, codes))
}

// checkHybridSize refuses, before any training, a scheme that a model file could not hold. Its
// Jacobian runs both convolutional networks for every coordinate of the state.
func (m *flatModel) checkHybridSize(j *recipe.Job) error {
	scheme := dynamics.NewHybrid(j.Rand, dynamics.Motion{Code: m.header.Code, Inputs: len(m.header.Inputs), Pace: 1, Width: 1, Depth: 1})
	scheme.Redraw = m.redraw
	untrained := *m
	untrained.motion = &rollout.Learner{Dynamics: scheme, Unit: m.header.Interval}
	if _, err := untrained.model().Sampled().Build(); err != nil {
		return fmt.Errorf("the hybrid scheme is too large, so lower latent or channels: %w", err)
	}
	return nil
}

// completeHybrid adds the second autoencoder to a scheme whose predictor is trained, calibrates its
// model, and then makes it go by way of frames, which is too slow to calibrate with.
func (m *flatModel) completeHybrid(j *recipe.Job, d *recipe.Model, scheme *dynamics.Hybrid) error {
	if err := m.learnProjection(j, scheme); err != nil {
		return err
	}
	periods := triedPeriods
	if m.options.Period > 0 {
		periods = []int{m.options.Period}
	}
	best, least := periods[0], math.Inf(1)
	for _, scheme.Period = range periods {
		heldOut, err := m.motion.HeldOut(nil)
		if err != nil {
			return err
		}
		if score := heldOut(); score < least {
			best, least = scheme.Period, score
		}
	}
	scheme.Period = best
	j.Note(fmt.Sprintf("every %d steps the state passes through %d dimensions", best, len(scheme.Squeeze[len(scheme.Squeeze)-1].Bias.Values)))
	if err := d.Calibrate(m.motion.Train, m.motion.Validation, 1); err != nil {
		return err
	}
	// A longer history would have to be filtered through the frames' Jacobian.
	d.Header.History, scheme.Redraw = d.Header.MinHistory, m.redraw
	return nil
}

// learnProjection fits the second autoencoder to the pairs of codes along the paths.
func (m *flatModel) learnProjection(j *recipe.Job, scheme *dynamics.Hybrid) error {
	const width, steps, batch = 96, 3000, 128
	r, bottleneck := m.motion, m.options.Bottleneck
	if bottleneck == 0 {
		// A pose has as many velocities as it has dimensions.
		bottleneck = 2 * int(math.Round(numeric.Dimension(r.Train.Rows)))
	}
	scheme.Squeeze = nets.NewMLP(j.Rand, 2*r.Code, width, width, bottleneck)
	scheme.Expand = nets.NewMLP(j.Rand, bottleneck, width, width, 2*r.Code)
	objective := func(p *sequence.Paths, samples int) fit.Objective {
		return p.Windows(samples, 2, 1, r.Unit, func(s *nets.Scope, w sequence.Window) *graph.Node {
			pair := scheme.Pair(scheme.Start(s, nets.Unstack(graph.Reshape(w.Rows, 2, samples, -1)), nil, nil))
			return graph.ReduceAllMean(nets.Norm(graph.Sub(scheme.Project(s, pair), pair), 1e-3))
		})
	}
	weights := slices.Concat(scheme.Squeeze.Weights(), scheme.Expand.Weights())
	heldOut, err := fit.MeanLoss(weights, objective(r.Validation, batch), 8)
	if err != nil {
		return err
	}
	_, err = j.Fit(fit.Task{
		Stage: "learning the state variables", Weights: weights, Rate: 3e-3, HeldOut: heldOut,
		Phases: []fit.Phase{{Steps: steps, Batch: batch, Objective: func(samples int) fit.Objective { return objective(r.Train, samples) }}},
	})
	return err
}

// Needed says whether a kind of dynamics runs only on this recipe's networks.
func Needed(kind string) bool { return kind == dynamics.HybridKind }
