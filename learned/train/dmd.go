package train

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/dmd"
	"github.com/doppel/doppel/learned/nets"
)

const (
	dmdEncoder = "dmd"
	// maxChosenRank is the highest rank that validation chooses among.
	maxChosenRank = 64
)

func fitDMD(j *job) (*draft, error) {
	t, err := readSnapshots(j)
	if err != nil {
		return nil, err
	}
	if err := dmdSuits(j.model, t); err != nil {
		return nil, err
	}
	r, _, err := chooseDMD(j, t)
	if err != nil {
		return nil, err
	}
	return r.finish()
}

// dmdSuits says why the model cannot be a DMD of t, if it cannot.
func dmdSuits(model Model, t *snapshots) error {
	switch {
	case model.Manifold != "" || model.hasCloud():
		return errors.New(`a DMD has no manifold: give its rank as latent, or choose the encoder "vae"`)
	case model.Dynamics != "" && model.Dynamics != linearDynamics:
		return fmt.Errorf("dynamics is %q, but a DMD's are linear: leave dynamics out", model.Dynamics)
	case !t.even:
		return errors.New(`a DMD needs rows that are evenly spaced in time: for others, choose the encoder "linear-vae" with the dynamics "linear"`)
	}
	return nil
}

// chooseDMD gives the DMD of the model's rank or else of the best one, and its long-run error.
func chooseDMD(j *job, t *snapshots) (best *reduction, least float64, err error) {
	j.announce("finding the dynamic modes")
	pairs, err := t.pairs()
	if err != nil {
		return nil, 0, err
	}
	lowest, highest := 1, min(maxChosenRank, pairs.Rank())
	if rank := j.model.Latent; rank > pairs.Rank() {
		return nil, 0, fmt.Errorf("latent is %d, but the snapshots have only %d modes", rank, pairs.Rank())
	} else if rank > 0 {
		lowest, highest = rank, rank
	}
	for rank := lowest; rank <= highest; rank += 1 + rank/16 {
		model := pairs.Fit(rank)
		r := t.dmdReduction(model)
		score, err := r.longRun()
		if err != nil {
			return nil, 0, err
		}
		// A mode that grows is harmless over a short held-out piece, and ruins a longer forecast.
		// So the error is charged with what the fastest would grow over a whole recording.
		growth := 1.0
		for _, factor := range model.Eigenvalues() {
			growth = max(growth, cmplx.Abs(factor))
		}
		if charged := score * math.Pow(growth, float64(min(t.train.longest(), 1000))); best == nil || charged < 0.95*least {
			best, least = r, charged
		}
	}
	if least, err = best.longRun(); err == nil && lowest < highest {
		j.note(fmt.Sprintf("DMD is best with %d modes (held-out error %.2g of the spread)", best.code, least))
	}
	return best, least, err
}

// pairs are the training rows, each with the next. A last input that is always 1 lets the map be
// affine, as it must be for rows whose mean has been taken out.
func (t *snapshots) pairs() (*dmd.Snapshots, error) {
	const mostPairs, mostValues = 20_000, 8 << 20
	p := t.train
	starts := spaced(p.starts(1), min(mostPairs, mostValues/p.rows.Width))
	gather := func(width int, row func(start int) []float32) *mat.Dense {
		m := mat.NewDense(len(starts), width, nil)
		for i, start := range starts {
			m.SetRow(i, doubles(row(start)))
		}
		return m
	}
	return dmd.New(
		gather(p.rows.Width, p.rows.Row),
		gather(p.rows.Width, func(start int) []float32 { return p.rows.Row(start + 1) }),
		gather(p.inputs.Width+1, func(start int) []float32 { return slices.Concat(p.inputs.Row(start), []float32{1}) }),
	)
}

// dmdReduction has the modes' amplitudes as its code, in a unit that keeps them near 1.
func (t *snapshots) dmdReduction(model dmd.Model) *reduction {
	width, rank := model.Basis.Dims()
	unit := math.Sqrt(float64(width))
	var drive, step mat.Dense
	drive.Scale(1/unit, model.Drive)
	step.Stack(model.Advance, &drive)
	var reduced mat.Dense
	reduced.Mul(&step, model.Basis)
	inputs := rank + len(t.header.Inputs)
	matrix := weightOf(reduced.Slice(0, inputs, 0, rank), 1)
	bias := &nets.Weight{Shape: []int{rank}, Values: weightOf(reduced.RowView(inputs), 1).Values}
	times := func(w *nets.Weight) mapping {
		return func(s *nets.Scope, x *graph.Node) *graph.Node { return graph.MatMul(x, s.Node(w)) }
	}
	return &reduction{
		snapshots: t, encoderName: dmdEncoder, dynamicsName: linearDynamics, manifoldName: flatSpace(rank), code: rank,
		encode: times(weightOf(model.Basis, 1/unit)), decode: times(weightOf(model.Basis.T(), unit)),
		dynamics: nets.LinearMap{Dense: nets.Dense{Matrix: matrix, Bias: bias}}, stride: 1, discrete: true,
	}
}
