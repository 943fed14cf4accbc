// Package dmd is dynamic mode decomposition with control (Proctor, Brunton and Kutz, arXiv:1409.6358):
//
//	z = Φᵀx,  z ← A z + B u + c,  x ≈ Φ z
//
// where x is a row, u the inputs, and Φ the leading singular vectors of the rows.
package dmd

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/mat"

	modes "github.com/doppel/doppel/learned/dmd"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/reduction"
)

const (
	// Name is the encoder's.
	Name = "dmd"
	// maxChosenRank is the highest rank that validation chooses among.
	maxChosenRank = 64
)

// Options are the settings of a DMD.
type Options struct {
	// Rank is the number of modes. By default validation error chooses.
	Rank int
	// Dynamics must be linear, or empty.
	Dynamics string
}

// Uses declares the settings that a DMD reads. Its rank is the key latent.
func (Options) Uses() recipe.Uses {
	return recipe.Uses{Dynamics: []string{dynamics.LinearKind}, Keys: []string{"latent"}}
}

// Fit is the recipe.
func Fit(j *recipe.Job, o Options) (*recipe.Model, error) {
	t, err := reduction.Read(j, o.Dynamics)
	if err != nil {
		return nil, err
	}
	if !t.Even {
		return nil, errors.New(`a DMD needs rows that are evenly spaced in time: for others, choose the encoder "linear-vae" with the dynamics "linear"`)
	}
	r, err := choose(j, t, o)
	if err != nil {
		return nil, err
	}
	m, err := r.Finish()
	if err != nil {
		return nil, err
	}
	return m.Sampled(), nil
}

// choose gives the DMD of the model's rank, or else of the best one.
func choose(j *recipe.Job, t *reduction.Snapshots, o Options) (best *reduction.Reduction, err error) {
	j.Announce("finding the dynamic modes")
	pairs, err := pairsOf(t)
	if err != nil {
		return nil, err
	}
	lowest, highest := 1, min(maxChosenRank, pairs.Rank())
	if rank := o.Rank; rank > pairs.Rank() {
		return nil, fmt.Errorf("latent is %d, but the snapshots have only %d modes", rank, pairs.Rank())
	} else if rank > 0 {
		lowest, highest = rank, rank
	}
	var least, heldOut float64
	for rank := lowest; rank <= highest; rank += 1 + rank/16 {
		model := pairs.Fit(rank)
		r := reduce(t, model)
		score, err := r.LongRun()
		if err != nil {
			return nil, err
		}
		// A mode that grows is harmless over a short held-out piece, and ruins a longer forecast.
		// So the error is charged with what the fastest would grow over a whole recording.
		growth := 1.0
		for _, factor := range model.Eigenvalues() {
			growth = max(growth, cmplx.Abs(factor))
		}
		if charged := score * math.Pow(growth, float64(min(t.Train.Longest(), 1000))); best == nil || charged < 0.95*least {
			best, least, heldOut = r, charged, score
		}
	}
	if lowest < highest {
		j.Note(fmt.Sprintf("DMD is best with %d modes (held-out error %.2g of the spread)", best.Code, heldOut))
	}
	return best, nil
}

// pairsOf gives the training rows, each with the next. A last input that is always 1 lets the map be
// affine, as it must be for rows whose mean has been taken out.
func pairsOf(t *reduction.Snapshots) (*modes.Snapshots, error) {
	const mostPairs, mostValues = 20_000, 8 << 20
	p := t.Train
	starts := numeric.Spaced(p.Starts(1), min(mostPairs, mostValues/p.Rows.Width))
	gather := func(width int, row func(start int) []float32) *mat.Dense {
		m := mat.NewDense(len(starts), width, nil)
		for i, start := range starts {
			m.SetRow(i, numeric.Doubles(row(start)))
		}
		return m
	}
	return modes.New(
		gather(p.Rows.Width, p.Rows.Row),
		gather(p.Rows.Width, func(start int) []float32 { return p.Rows.Row(start + 1) }),
		gather(p.Inputs.Width+1, func(start int) []float32 { return slices.Concat(p.Inputs.Row(start), []float32{1}) }),
	)
}

// reduce has the modes' amplitudes as its code, in a unit that keeps them near 1.
func reduce(t *reduction.Snapshots, model modes.Model) *reduction.Reduction {
	width, rank := model.Basis.Dims()
	unit := math.Sqrt(float64(width))
	var drive, step mat.Dense
	drive.Scale(1/unit, model.Drive)
	step.Stack(model.Advance, &drive)
	var reduced mat.Dense
	reduced.Mul(&step, model.Basis)
	inputs := rank + len(t.Header.Inputs)
	matrix := nets.WeightOf(reduced.Slice(0, inputs, 0, rank), 1)
	bias := &nets.Weight{Shape: []int{rank}, Values: nets.WeightOf(reduced.RowView(inputs), 1).Values}
	return &reduction.Reduction{
		Snapshots: t, EncoderName: Name, DynamicsName: dynamics.LinearKind, ManifoldName: reduction.FlatSpace(rank), Code: rank,
		Encode: nets.WeightOf(model.Basis, 1/unit).Apply, Decode: nets.WeightOf(model.Basis.T(), unit).Apply,
		Dynamics: dynamics.LinearMap{Dense: nets.Dense{Matrix: matrix, Bias: bias}}, Stride: 1, Discrete: true,
	}
}
