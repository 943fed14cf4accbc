package score

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/frame"
)

// misfit sums the errors of reconstructions x̂ of samples x.
type misfit struct {
	mse, errorNorm, truthNorm average
}

func (m *misfit) add(mse, errorNorm, truthNorm float64) {
	m.mse.add(mse)
	m.errorNorm.add(errorNorm)
	m.truthNorm.add(truthNorm)
}

func (m *misfit) merge(other misfit) {
	m.mse.merge(other.mse)
	m.errorNorm.merge(other.errorNorm)
	m.truthNorm.merge(other.truthNorm)
}

func (m misfit) scores() *Scores {
	return &Scores{MSE: Number(m.mse.value()), RelativeError: new(Number(m.errorNorm.sum / m.truthNorm.sum))}
}

// reconstructed is what one run's reconstructions came to.
type reconstructed struct {
	model, mean misfit
	path        latentPath
	trace       *Trace
}

// reconstruct scores a model with no dynamics on encoding and decoding each row or frame.
func (e *evaluation) reconstruct(ctx context.Context, set dataset.Set) (*Report, error) {
	if !e.info.HasFrames() && e.quantities == nil {
		// Nothing here is held to ε, and the MSE is a share of the mean's on these rows.
		e.ruler = newRuler(set.Runs, e.baselines.MeanRow, e.ruler.periods, len(e.info.Outputs) > WidestTable)
	}
	runs := make([]reconstructed, len(set.Runs))
	err := inParallel(ctx, len(runs), func(ctx context.Context, i int) error {
		runs[i].trace = newTrace(i, set.Runs[i])
		score := e.reconstructRows
		if e.info.HasFrames() {
			score = e.reconstructFrames
		}
		if err := score(ctx, &runs[i], set.Runs[i]); err != nil {
			return fmt.Errorf("%s: %w", set.Runs[i].Name, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	r := &Report{Kind: Reconstruction, Runs: len(runs), Noise: e.baselines.Noise}
	var model, mean misfit
	for _, run := range runs {
		model.merge(run.model)
		mean.merge(run.mean)
		r.Continuity = max(r.Continuity, Number(run.path.continuity()))
		if run.trace != nil {
			r.Traces = append(r.Traces, run.trace)
		}
	}
	if r.Rows = model.errorNorm.count; r.Rows == 0 {
		return nil, errors.New("every row has a gap, so none can be encoded")
	}
	r.Model, r.Mean = model.scores(), mean.scores()
	return r, nil
}

func (r *reconstructed) note(run dataset.Run, i int, truth, decoded, code []float64) {
	if run.Times != nil {
		r.path.add(run.Times[i], code)
	}
	if r.trace.wants(i) {
		r.trace.add(truth, decoded, code, nil)
	}
}

func (e *evaluation) reconstructRows(ctx context.Context, r *reconstructed, run dataset.Run) error {
	twin := e.model.NewTwin()
	decoded, code := make([]float64, len(e.info.Outputs)), make([]float64, e.info.State)
	for i := range run.Len() {
		truth := run.Outputs.Row(i)
		if !complete(truth) {
			continue
		}
		if err := twin.Reset(truth); err != nil {
			return err
		}
		if err := errors.Join(ctx.Err(), twin.State(code), twin.Output(decoded)); err != nil {
			return err
		}
		add := func(m *misfit, guess []float64) {
			guess, truth := withRests(guess, run, i)
			squares := 0.0
			for j, v := range truth {
				squares += math.Pow(difference(guess[j], v, e.ruler.periods[j]), 2)
			}
			m.add(e.ruler.measure(guess, truth, nil), math.Sqrt(squares), floats.Norm(truth, 2))
		}
		add(&r.model, decoded)
		add(&r.mean, e.baselines.MeanRow)
		r.note(run, i, truth, decoded, code)
	}
	return nil
}

func (e *evaluation) reconstructFrames(ctx context.Context, r *reconstructed, run dataset.Run) error {
	scorer, black, code := e.newFrameScorer(), e.newFrame(), make([]float64, e.info.Code)
	// A frame's norm is proportional to the root of its mean square.
	add := func(m *misfit, mse float64, truth *image.RGBA) {
		m.add(mse, math.Sqrt(mse), math.Sqrt(PixelMSE(truth, black)))
	}
	i := 0
	for truth, err := range e.model.Steadied(run.Frames).Read(dataset.Range(0, run.Len())) {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if err := scorer.twin.EmbedFrame(code, frame.Steady{RGBA: truth}); err != nil {
			return err
		}
		add(&r.model, scorer.error(code, truth), truth)
		add(&r.mean, PixelMSE(e.baselines.meanFrame, truth), truth)
		r.note(run, i, nil, nil, code)
		i++
	}
	return nil
}
