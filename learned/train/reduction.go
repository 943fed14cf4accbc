package train

import (
	"fmt"
	"math"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// reduction is a model of snapshots by way of a short code, such as a VAE or a DMD.
type reduction struct {
	*snapshots
	encoderName, dynamicsName, manifoldName string
	code                                    int
	// encode maps features to codes, and decode maps them back.
	encode, decode mapping
	// dynamics is nil where nothing moves. One of its steps spans stride rows.
	dynamics nets.Dynamics
	stride   int
	discrete bool
}

func (r *reduction) String() string {
	if r.dynamics == nil {
		return fmt.Sprintf("%s on %s", r.encoderName, r.manifoldName)
	}
	return fmt.Sprintf("%s on %s with %s dynamics", r.encoderName, r.manifoldName, r.dynamicsName)
}

// unit is the seconds in a step.
func (r *reduction) unit() float64 { return float64(r.stride) * r.header.Interval }

// history is how many rows start a forecast.
func (r *reduction) history() int {
	if r.dynamics == nil {
		return 1
	}
	return r.dynamics.History()
}

// reach is the most steps, up to limit, that follow a history in the longest stretch of p.
func (r *reduction) reach(p *paths, limit int) int {
	if r.dynamics == nil {
		return 0
	}
	return min(limit, p.steps(r.stride, r.history()))
}

// forecast gives the codes that RE decodes, and the rows that they should give: those of the free
// run that follows a window's history, or with no dynamics the history's own. Both are [steps·B, n].
func (r *reduction) forecast(s *nets.Scope, w window, history *graph.Node) (codes, truth *graph.Node) {
	if r.dynamics == nil {
		return history, w.rows
	}
	path := w.freeRun(s, r.dynamics, nets.Unstack(graph.Reshape(history, r.history(), -1, r.code)))
	return graph.Concatenate(path, 0), nets.Planes(w.rows, history.Shape().Dim(0), w.rows.Shape().Dim(0))
}

// opening is the rows of x [L·B, n] that belong to the history of the window.
func (r *reduction) opening(w window, x *graph.Node) *graph.Node {
	return nets.Planes(x, 0, r.history()*x.Shape().Dim(0)/len(w.dts))
}

// heldOut scores free runs of up to steps on the validation data. It is the mean of weigh over the
// sizes of the errors, which are shares of the data's spread. A run that is lost counts for no more
// however far it goes.
func (r *reduction) heldOut(live []*nets.Weight, steps int, weigh mapping) (func() float64, error) {
	const samples, decodedRows, lost = 64, 4096, 10
	length := r.history() + r.reach(r.validation, steps)
	return fit.MeanLoss(live, r.validation.windows(samples, length, r.stride, r.unit(), func(s *nets.Scope, w window) *graph.Node {
		codes, truth := r.forecast(s, w, r.encode(s, r.opening(w, w.rows)))
		misses := graph.DivScalar(nets.Norm(graph.Sub(r.decode(s, codes), truth), 0), math.Sqrt(float64(r.train.rows.Width)))
		return graph.ReduceAllMean(weigh(s, capped(misses, s.Scalar(lost))))
	}), max(1, decodedRows/samples/length))
}

// exactError is an error, as a share of the spread, below which a model would only be fitting rounding.
const exactError = 1e-5

// longRun scores the model over a span of time that does not depend on its kind, to choose among kinds.
// It is the geometric mean of the errors, which tells models apart even where all lose track in the end.
func (r *reduction) longRun() (float64, error) {
	const mostRows = 128
	heldOut, err := r.heldOut(nil, max(1, min(mostRows, r.validation.longest()*4/5)/r.stride), func(_ *nets.Scope, misses *graph.Node) *graph.Node {
		return graph.Log(graph.AddScalar(misses, exactError))
	})
	if err != nil {
		return 0, err
	}
	return math.Exp(heldOut()), nil
}

func (r *reduction) draft() *draft {
	d := &draft{
		header:   r.header,
		embed:    func(s *nets.Scope, rows *graph.Node) *graph.Node { return r.encode(s, r.features(s, rows)) },
		decode:   func(s *nets.Scope, code *graph.Node) *graph.Node { return r.outputs(r.decode(s, code)) },
		dynamics: r.dynamics,
		unit:     r.unit(),
	}
	h := &d.header
	h.Encoder, h.Dynamics, h.Manifold, h.Code, h.Discrete = r.encoderName, r.dynamicsName, r.manifoldName, r.code, r.discrete
	return d
}

// finish is the draft, with the region and the filter that suit the trained model.
func (r *reduction) finish() (*draft, error) {
	d := r.draft()
	train, err := fit.Map(r.encode, r.train.rows)
	if err != nil {
		return nil, err
	}
	if r.dynamics != nil {
		validation, err := fit.Map(r.encode, r.validation.rows)
		if err != nil {
			return nil, err
		}
		if err := d.calibrate(r.train.with(train), r.validation.with(validation), r.stride); err != nil || d.header.State > r.code {
			return d, err
		}
	}
	// Every code is a state. Calibration's survey leaves out the ends of runs, which may be much of them.
	d.region, err = newRegion(train, nil)
	return d, err
}
