// Package reduction is what the reduced-order models of wide tables share: their snapshots, their
// held-out score, and the making of a model from an encoder, dynamics and a decoder.
package reduction

import (
	"fmt"
	"math"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// Reduction is a model of snapshots by way of a short code, such as a VAE or a DMD.
type Reduction struct {
	*Snapshots
	EncoderName, DynamicsName, ManifoldName string
	Code                                    int
	// Curved says that codes must stay on a manifold other than Rⁿ.
	Curved bool
	// Encode maps features to codes, and Decode maps them back.
	Encode, Decode nets.Mapping
	// Dynamics is nil where nothing moves. One of its steps spans Stride rows.
	Dynamics nets.Dynamics
	Stride   int
	Discrete bool
}

// String names the parts, for a message.
func (r *Reduction) String() string {
	if r.Dynamics == nil {
		return fmt.Sprintf("%s on %s", r.EncoderName, r.ManifoldName)
	}
	return fmt.Sprintf("%s on %s with %s dynamics", r.EncoderName, r.ManifoldName, r.DynamicsName)
}

// Unit is the seconds in a step.
func (r *Reduction) Unit() float64 { return float64(r.Stride) * r.Header.Interval }

// History is how many rows start a forecast.
func (r *Reduction) History() int {
	if r.Dynamics == nil {
		return 1
	}
	return r.Dynamics.History()
}

// Reach is the most steps, up to limit, that follow a history in the longest stretch of p.
func (r *Reduction) Reach(p *sequence.Paths, limit int) int {
	if r.Dynamics == nil {
		return 0
	}
	return min(limit, p.Steps(r.Stride, r.History()))
}

// Forecast gives the codes that RE decodes, and the rows that they should give: those of the free
// run that follows a window's history, or with no dynamics the history's own. Both are [steps·B, n].
func (r *Reduction) Forecast(s *nets.Scope, w sequence.Window, history *graph.Node) (codes, truth *graph.Node) {
	if r.Dynamics == nil {
		return history, w.Rows
	}
	path := w.FreeRun(s, r.Dynamics, nets.Unstack(graph.Reshape(history, r.History(), -1, r.Code)))
	return graph.Concatenate(path, 0), nets.Planes(w.Rows, history.Shape().Dim(0), w.Rows.Shape().Dim(0))
}

// Opening is the rows of x [L·B, n] that belong to the history of the window.
func (r *Reduction) Opening(w sequence.Window, x *graph.Node) *graph.Node {
	return nets.Planes(x, 0, r.History()*x.Shape().Dim(0)/len(w.Dts))
}

// HeldOut scores free runs of up to steps on the validation data. It is the mean of weigh over the
// sizes of the errors, which are shares of the data's spread. A run that is lost counts for no more
// however far it goes.
func (r *Reduction) HeldOut(live []*nets.Weight, steps int, weigh nets.Mapping) (func() float64, error) {
	const samples, decodedRows, lost = 64, 4096, 10
	length := r.History() + r.Reach(r.Validation, steps)
	return fit.MeanLoss(live, r.Validation.Windows(samples, length, r.Stride, r.Unit(), func(s *nets.Scope, w sequence.Window) *graph.Node {
		codes, truth := r.Forecast(s, w, r.Encode(s, r.Opening(w, w.Rows)))
		misses := graph.DivScalar(nets.Norm(graph.Sub(r.Decode(s, codes), truth), 0), math.Sqrt(float64(r.Train.Rows.Width)))
		return graph.ReduceAllMean(weigh(s, nets.Capped(misses, s.Scalar(lost))))
	}), max(1, decodedRows/samples/length))
}

// exactError is an error, as a share of the spread, below which a model would only be fitting rounding.
const exactError = 1e-5

// LongRun scores the model over a span of time that does not depend on its kind, to choose among kinds.
// It is the geometric mean of the errors, which tells models apart even where all lose track in the end.
func (r *Reduction) LongRun() (float64, error) {
	const mostRows = 128
	heldOut, err := r.HeldOut(nil, max(1, min(mostRows, r.Validation.Longest()*4/5)/r.Stride), func(_ *nets.Scope, misses *graph.Node) *graph.Node {
		return graph.Log(graph.AddScalar(misses, exactError))
	})
	if err != nil {
		return 0, err
	}
	return math.Exp(heldOut()), nil
}

// Current is the model as it stands, not yet calibrated.
func (r *Reduction) Current() *recipe.Model {
	d := &recipe.Model{
		Header:   r.Header,
		Embed:    func(s *nets.Scope, rows *graph.Node) *graph.Node { return r.Encode(s, r.Angles().Features(s, rows)) },
		Decode:   func(s *nets.Scope, code *graph.Node) *graph.Node { return r.Angles().Rows(s, r.Decode(s, code)) },
		Dynamics: r.Dynamics,
		Unit:     r.Unit(),
	}
	h := &d.Header
	h.Encoder, h.Dynamics, h.Manifold, h.Code, h.Discrete = r.EncoderName, r.DynamicsName, r.ManifoldName, r.Code, r.Discrete
	return d
}

// Finish is the model, with the region and the filter that suit the trained model.
func (r *Reduction) Finish() (*recipe.Model, error) {
	d := r.Current()
	train, err := fit.Map(r.Encode, r.Train.Rows)
	if err != nil {
		return nil, err
	}
	if r.Dynamics != nil {
		validation, err := fit.Map(r.Encode, r.Validation.Rows)
		if err != nil {
			return nil, err
		}
		if !r.Curved {
			d.Codes = sequence.Codes(r.data, r.Train.With(train), r.Validation.With(validation))
		}
		if err := d.Calibrate(r.Train.With(train), r.Validation.With(validation), r.Stride); err != nil || d.Header.State > r.Code {
			return d, err
		}
	}
	// Every code is a state. Calibration's survey leaves out the ends of runs, which may be much of them.
	d.Region.Train = train
	return d, nil
}

// FlatSpace is the name of Rⁿ.
func FlatSpace(n int) string { return fmt.Sprint("R", n) }
