package train

import (
	"cmp"
	"fmt"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// rollouts trains latent dynamics to run free along paths of codes.
type rollouts struct {
	dynamics nets.Dynamics
	// A step spans stride rows, which is unit seconds.
	stride int
	unit   float64
	// train and validation have rows that begin with a code.
	train, validation *paths
	code              int
	// refine, if set, maps a row to a corrected code. It is learned with the dynamics, which so
	// teach the encoder to take out what they cannot predict.
	refine mapping
	// bend is the typical second difference of a code, in which errors are measured.
	bend float64
}

const (
	// correctionCost is what a correction adds to the loss, beside an error of the same size. It
	// keeps the codes near those that the decoder knows. The cost grows by shrinkGuard times the
	// error, or else shrinking all the codes would be a cheap way to shrink the errors.
	correctionCost = 0.005
	shrinkGuard    = 8
	// forecastSteps is the longest free run that scores a checkpoint, and lostError the error, in
	// spreads of a code, at which a forecast is half lost.
	forecastSteps = 48
	lostError     = 0.15
	// fewestRows is the shortest stretch that a rollout can be trained or scored on.
	fewestRows = 4
)

// newRollouts builds the job's kind of dynamics for codes, whose spread is about 1.
func newRollouts(j *job, train, validation *paths, width, depth int) (*rollouts, error) {
	r := &rollouts{train: train, validation: validation, code: train.rows.Width}
	if train.longest() < fewestRows || validation.longest() < fewestRows {
		return nil, fmt.Errorf("the recordings are too short to learn motion from: the longest training piece has %d rows or frames, the longest held-out one %d, and each needs %d",
			train.longest(), validation.longest(), fewestRows)
	}
	r.stride = chooseStride(train, validation)
	r.unit = float64(r.stride) * j.data.Train.Interval()
	r.bend = train.typicalDifference(2, r.stride)
	rates := rateColumns(j.data.Train.Outputs)
	r.dynamics = dynamicsKinds[cmp.Or(j.model.Dynamics, secondOrder)](j.rng, nets.Motion{
		Code: r.code, Inputs: train.inputs.Width, Pace: train.typicalDifference(1, r.stride),
		Width: cmp.Or(j.model.Width, width), Depth: depth, Whole: rates != nil, Rates: rates,
	})
	j.noteStride(r.stride)
	return r, nil
}

// noteStride tells the user if a step spans more than a row.
func (j *job) noteStride(stride int) {
	unit := "rows"
	if j.data.Train.HasFrames() {
		unit = "frames"
	}
	if stride > 1 {
		j.note(fmt.Sprintf("the motion is slow for its rate: one step of the dynamics spans %d %s", stride, unit))
	}
}

// reach is the most steps that a rollout on p can take, up to limit.
func (r *rollouts) reach(p *paths, limit int) int {
	// A long run keeps a choice of starts.
	return max(1, min(limit, p.steps(r.stride, r.dynamics.History())*3/4))
}

// codes gives the codes [L, B, code] in a window's rows, as they came and as corrected.
func (r *rollouts) codes(s *nets.Scope, w window) (given, corrected *graph.Node) {
	given = graph.Reshape(nets.Columns(w.rows, 0, r.code), len(w.dts), -1, r.code)
	if r.refine == nil {
		return given, given
	}
	return given, graph.ReshapeLike(r.refine(s, w.rows), given)
}

// misses runs free from the first of codes [L, B, code], and gives the distance [steps, B] from
// each of the rest of truth.
func (r *rollouts) misses(s *nets.Scope, w window, codes, truth *graph.Node) *graph.Node {
	history := r.dynamics.History()
	forecast := w.freeRun(s, r.dynamics, nets.Unstack(nets.Planes(codes, 0, history)))
	return nets.Norm(graph.Sub(graph.Stack(forecast, 0), nets.Planes(truth, history, len(w.dts))), 1e-4*r.bend)
}

// phase trains on rollouts of up to the given number of steps. The loss is the length of each
// error, not its square, over the number of steps that led to it.
func (r *rollouts) phase(horizon, batch, steps int) fit.Phase {
	horizon = r.reach(r.train, horizon)
	weights := make([]float32, horizon)
	for i := range weights {
		weights[i] = 1 / float32(i+1)
	}
	loss := func(s *nets.Scope, w window) *graph.Node {
		given, codes := r.codes(s, w)
		loss := graph.ReduceAllMean(graph.Mul(r.misses(s, w, codes, codes), s.Const(weights, horizon, 1)))
		if r.refine != nil {
			moved := graph.ReduceAllMean(nets.Norm(graph.Sub(codes, given), 0.01))
			cost := graph.AddScalar(graph.MulScalar(graph.StopGradient(loss), shrinkGuard), correctionCost)
			loss = graph.Add(loss, graph.Mul(moved, cost))
		}
		return graph.DivScalar(loss, r.bend)
	}
	return fit.Phase{Steps: steps, Batch: batch, Objective: func(samples int) fit.Objective {
		return r.train.windows(samples, r.dynamics.History()+horizon, r.stride, r.unit, loss)
	}}
}

// heldOut scores free runs on the validation paths: the share of the forecast that is lost, from
// 0 to 1. An error counts for no more once it is large, as chaos makes some so whatever the model.
func (r *rollouts) heldOut(live []*nets.Weight) (func() float64, error) {
	const samples, batches = 64, 8
	length := r.dynamics.History() + r.reach(r.validation, forecastSteps)
	return fit.MeanLoss(live, r.validation.windows(samples, length, r.stride, r.unit, func(s *nets.Scope, w window) *graph.Node {
		given, codes := r.codes(s, w)
		return graph.ReduceAllMean(lostShare(r.misses(s, w, codes, given), lostError))
	}), batches)
}

// learn runs task, which lacks only its score.
func (r *rollouts) learn(j *job, task fit.Task) (float64, error) {
	var err error
	if task.HeldOut, err = r.heldOut(task.Weights); err != nil {
		return 0, err
	}
	return j.fit(task)
}
