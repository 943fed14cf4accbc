// Package rollout trains a named kind of dynamics f on paths of codes z, by the error of free runs:
//
//	loss = mean over k of ‖fᵏ(z₀) − zₖ‖ / k
//
// for ever longer horizons. The codes may be an encoder's, or the rows of a table. Each kind's equation
// and reference are in package dynamics.
package rollout

import (
	"fmt"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// Learner trains latent dynamics to run free along paths of codes.
type Learner struct {
	Dynamics nets.Dynamics
	// A step spans Stride rows, which is Unit seconds.
	Stride int
	Unit   float64
	// Train and Validation have rows that begin with a code.
	Train, Validation *sequence.Paths
	Code              int
	// Refine, if set, maps a row to a corrected code. It is learned with the dynamics, which so
	// teach the encoder to take out what they cannot predict.
	Refine nets.Mapping
	// Curved says that corrected codes lie on a closed manifold. They cannot then shrink, so the
	// refiner is left free to straighten them.
	Curved bool
	// bend is the typical second difference of a code, in which errors are measured.
	bend float64
}

const (
	// correctionCost is what a correction adds to the loss, beside an error of the same size. It
	// keeps the codes near those that the decoder knows. The cost grows by shrinkGuard times the
	// error, or else shrinking all the codes would be a cheap way to shrink the errors.
	correctionCost = 0.005
	shrinkGuard    = 8
	// curvedShare is the share of that cost on a closed manifold.
	curvedShare = 0.1
)

// New builds a kind of dynamics for codes, whose spread is about 1.
func New(j *recipe.Job, train, validation *sequence.Paths, kind string, width, depth int) (*Learner, error) {
	r := &Learner{Train: train, Validation: validation, Code: train.Rows.Width}
	if train.Longest() < sequence.FewestRows || validation.Longest() < sequence.FewestRows {
		return nil, fmt.Errorf("the recordings are too short to learn motion from: the longest training piece has %d rows or frames, the longest held-out one %d, and each needs %d",
			train.Longest(), validation.Longest(), sequence.FewestRows)
	}
	if r.Stride = 1; !dynamics.Kinds[kind].OfFrames {
		r.Stride = min(sequence.ChooseStride(train, validation), train.FastStride())
	}
	r.Unit = float64(r.Stride) * j.Data.Train.Interval()
	r.bend = train.TypicalDifference(2, r.Stride)
	motion := train.Motion(r.Stride, width, depth)
	motion.Rates = rateColumns(j.Data.Train.Outputs)
	motion.Whole = motion.Rates != nil
	r.Dynamics = dynamics.Kinds[kind].New(j.Rand, motion)
	j.NoteStride(r.Stride)
	return r, nil
}

// reach is the most steps that a rollout on p can take, up to limit.
func (r *Learner) reach(p *sequence.Paths, limit int) int {
	// A long run keeps a choice of starts.
	return max(1, min(limit, p.Steps(r.Stride, r.Dynamics.History())*3/4))
}

// codes gives the codes [L, B, code] in a window's rows, as they came and as corrected.
func (r *Learner) codes(s *nets.Scope, w sequence.Window) (given, corrected *graph.Node) {
	given = graph.Reshape(nets.Columns(w.Rows, 0, r.Code), len(w.Dts), -1, r.Code)
	if r.Refine == nil {
		return given, given
	}
	return given, graph.ReshapeLike(r.Refine(s, w.Rows), given)
}

// misses runs free from the first of codes [L, B, code], and gives the distance [steps, B] from
// each of the rest of truth.
func (r *Learner) misses(s *nets.Scope, w sequence.Window, codes, truth *graph.Node) *graph.Node {
	history := r.Dynamics.History()
	forecast := w.FreeRun(s, r.Dynamics, nets.Unstack(nets.Planes(codes, 0, history)))
	return nets.Norm(graph.Sub(graph.Stack(forecast, 0), nets.Planes(truth, history, len(w.Dts))), 1e-4*r.bend)
}

// Phase trains on rollouts of up to the given number of steps. The loss is the length of each
// error, not its square, over the number of steps that led to it.
func (r *Learner) Phase(horizon, batch, steps int) fit.Phase {
	horizon = r.reach(r.Train, horizon)
	weights := make([]float32, horizon)
	for i := range weights {
		weights[i] = 1 / float32(i+1)
	}
	loss := func(s *nets.Scope, w sequence.Window) *graph.Node {
		given, codes := r.codes(s, w)
		loss := graph.ReduceAllMean(graph.Mul(r.misses(s, w, codes, codes), s.Const(weights, horizon, 1)))
		if r.Refine != nil {
			moved := graph.ReduceAllMean(nets.Norm(graph.Sub(codes, given), 0.01))
			cost := graph.AddScalar(graph.MulScalar(graph.StopGradient(loss), shrinkGuard), correctionCost)
			if r.Curved {
				cost = graph.MulScalar(cost, curvedShare)
			}
			loss = graph.Add(loss, graph.Mul(moved, cost))
		}
		return graph.DivScalar(loss, r.bend)
	}
	return fit.Phase{Steps: steps, Batch: batch, Objective: func(samples int) fit.Objective {
		return r.Train.Windows(samples, r.Dynamics.History()+horizon, r.Stride, r.Unit, loss)
	}}
}

// HeldOut scores free runs on the validation paths: the share of the forecast that is lost, from
// 0 to 1. An error counts for no more once it is large, as chaos makes some so whatever the model.
func (r *Learner) HeldOut(live []*nets.Weight) (func() float64, error) {
	const samples, batches = 64, 8
	length := r.Dynamics.History() + r.reach(r.Validation, recipe.ForecastSteps)
	return fit.MeanLoss(live, r.Validation.Windows(samples, length, r.Stride, r.Unit, func(s *nets.Scope, w sequence.Window) *graph.Node {
		given, codes := r.codes(s, w)
		if r.Curved {
			given = codes
		}
		return graph.ReduceAllMean(nets.LostShare(r.misses(s, w, codes, given), recipe.LostError))
	}), batches)
}

// Learn runs task, which lacks only its score.
func (r *Learner) Learn(j *recipe.Job, task fit.Task) (float64, error) {
	var err error
	if task.HeldOut, err = r.HeldOut(task.Weights); err != nil {
		return 0, err
	}
	return j.Fit(task)
}
