package train

import (
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// triedPeriods are the candidates for how many steps apart the second autoencoder is used.
var triedPeriods = []int{4, 8, 16}

// redraw decodes codes and encodes the frames again.
func (m *flatModel) redraw(s *nets.Scope, codes *graph.Node) *graph.Node {
	return m.encode(s, m.draw(s, codes))
}

// checkHybridSize refuses, before any training, a scheme that a model file could not hold. Its
// Jacobian runs both convolutional networks for every coordinate of the state.
func (m *flatModel) checkHybridSize(j *job) error {
	scheme := nets.NewHybrid(j.rng, nets.Motion{Code: m.header.Code, Inputs: len(m.header.Inputs), Pace: 1, Width: 1, Depth: 1})
	scheme.Redraw = m.redraw
	untrained := *m
	untrained.motion = &rollouts{dynamics: scheme, unit: m.header.Interval}
	if _, err := untrained.draft().model(); err != nil {
		return fmt.Errorf("the hybrid scheme is too large, so lower latent or channels: %w", err)
	}
	return nil
}

// completeHybrid adds the second autoencoder to a scheme whose predictor is trained, calibrates its
// draft, and then makes it go by way of frames, which is too slow to calibrate with.
func (m *flatModel) completeHybrid(j *job, d *draft, scheme *nets.Hybrid) error {
	if err := m.learnProjection(j, scheme); err != nil {
		return err
	}
	periods := triedPeriods
	if j.model.Period > 0 {
		periods = []int{j.model.Period}
	}
	best, least := periods[0], math.Inf(1)
	for _, scheme.Period = range periods {
		heldOut, err := m.motion.heldOut(nil)
		if err != nil {
			return err
		}
		if score := heldOut(); score < least {
			best, least = scheme.Period, score
		}
	}
	scheme.Period = best
	j.note(fmt.Sprintf("every %d steps the state passes through %d dimensions", best, len(scheme.Squeeze[len(scheme.Squeeze)-1].Bias.Values)))
	if err := d.calibrate(m.motion.train, m.motion.validation, 1); err != nil {
		return err
	}
	// A longer history would have to be filtered through the frames' Jacobian.
	d.header.History, scheme.Redraw = d.header.MinHistory, m.redraw
	return nil
}

// learnProjection fits the second autoencoder to the pairs of codes along the paths.
func (m *flatModel) learnProjection(j *job, scheme *nets.Hybrid) error {
	const width, steps, batch = 96, 3000, 128
	r, bottleneck := m.motion, j.model.Bottleneck
	if bottleneck == 0 {
		// A pose has as many velocities as it has dimensions.
		bottleneck = 2 * intrinsicDimension(r.train.rows)
	}
	scheme.Squeeze = nets.NewMLP(j.rng, 2*r.code, width, width, bottleneck)
	scheme.Expand = nets.NewMLP(j.rng, bottleneck, width, width, 2*r.code)
	objective := func(p *paths, samples int) fit.Objective {
		return p.windows(samples, 2, 1, r.unit, func(s *nets.Scope, w window) *graph.Node {
			pair := scheme.Pair(scheme.Start(s, nets.Unstack(graph.Reshape(w.rows, 2, samples, -1)), nil, nil))
			return graph.ReduceAllMean(nets.Norm(graph.Sub(scheme.Project(s, pair), pair), 1e-3))
		})
	}
	weights := slices.Concat(scheme.Squeeze.Weights(), scheme.Expand.Weights())
	heldOut, err := fit.MeanLoss(weights, objective(r.validation, batch), 8)
	if err != nil {
		return err
	}
	_, err = j.fit(fit.Task{
		Stage: "learning the state variables", Weights: weights, Rate: 3e-3, HeldOut: heldOut,
		Phases: []fit.Phase{{Steps: steps, Batch: batch, Objective: func(samples int) fit.Objective { return objective(r.train, samples) }}},
	})
	return err
}

// intrinsicDimension is Levina and Bickel's estimate of the dimension of the surface on which
// points lie: the inverse of the mean of log(rₖ/rᵢ), where rᵢ is the distance to a point's i'th
// nearest neighbour.
func intrinsicDimension(points *fit.Table) int {
	const samples, neighbours = 1000, 20
	points = thin(points, samples)
	sum, count := 0.0, 0.0
	for i := range points.Len() {
		var squares []float64
		for k := range points.Len() {
			if d := squaredDistance(points.Row(i), points.Row(k)); d > 0 {
				squares = append(squares, float64(d))
			}
		}
		slices.Sort(squares)
		for k, last := 0, min(neighbours, len(squares))-1; k < last; k++ {
			sum, count = sum+math.Log(squares[last]/squares[k])/2, count+1
		}
	}
	if !(sum > 0) {
		return 1
	}
	return int(max(1, min(float64(points.Width), math.Round(count/sum))))
}
