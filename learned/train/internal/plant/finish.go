package plant

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/region"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// model is the plant as a model, whose code is a scaled row.
func (o *observer) model(job *recipe.Job) *recipe.Model {
	d := &recipe.Model{Header: job.Header(recipe.NoEncoder, Name), Embed: nets.Unchanged, Decode: nets.Unchanged, Dynamics: Ensemble{o.plant}, Unit: o.Unit}
	h := &d.Header
	h.Outputs, h.Inputs, h.Code, h.MaxStep = o.outputs, o.Inputs, len(o.outputs), o.Unit/float64(o.plant.Substeps)
	var floors, ceilings []float32
	saturates := false
	for j, signal := range o.Signals {
		c := &o.outputs[j]
		floors, ceilings = append(floors, max(c.ToTape(signal.Floor), -math.MaxFloat32)), append(ceilings, min(c.ToTape(signal.Ceiling), math.MaxFloat32))
		saturates = saturates || signal.Limited()
		h.Filter.Periods = append(h.Filter.Periods, min(c.Period, o.roles[j].turn())/c.Scale)
	}
	if saturates {
		d.Decode = func(s *nets.Scope, code *graph.Node) *graph.Node {
			return graph.Clip(code, s.Row(floors), s.Row(ceilings))
		}
	}
	return d
}

// finish calibrates the ensemble of trained plants of one structure.
func finish(j *recipe.Job, members []trained) (*recipe.Model, error) {
	o := members[0]
	d := o.model(j)
	var ensemble Ensemble
	for _, m := range members {
		ensemble = append(ensemble, m.plant)
		d.Header.MaxStep = min(d.Header.MaxStep, o.Unit/float64(m.plant.Substeps))
		if o.hidden == 0 {
			continue
		}
		states, err := m.fitStart()
		if err != nil {
			return nil, err
		}
		if d.Unseen += o.hidden; d.Followed == nil {
			d.Followed = states
		} else {
			d.Followed = numeric.SideBySide(d.Followed, states, o.plant.Shared())
		}
	}
	d.Dynamics, d.Header.Parts = ensemble, ensemble.Parts()
	train, validation := o.Paths(j.Data.Train, d.Header), o.Paths(j.Data.Validation, d.Header)
	if err := d.Calibrate(train, validation, o.Stride); err != nil {
		return nil, err
	}
	return d, nil
}

// fitStart samples the states that the observer finds on the training tracks, and fits the
// plant's own guess of the hidden coordinates to them.
func (o *observer) fitStart() (states *numeric.Table, err error) {
	w := window{burnIn: o.scored.burnIn}
	at, n := o.layout(), len(o.states)
	length := o.plant.History() + w.burnIn
	starts := numeric.Spaced(sequence.SoundStarts(o.Tracks[:o.TrainTracks], 2, w.burnIn), region.Samples/2)
	windows := &numeric.Table{Width: length * at.end, Floats: make([]float32, len(starts)*length*at.end)}
	for i, start := range starts {
		o.write(windows.Row(i), 0, 1, start)
	}
	tabulate := func(pick func(s *nets.Scope, state, input *graph.Node) *graph.Node) *numeric.Table {
		var t *numeric.Table
		if err == nil {
			t, err = fit.Map(func(s *nets.Scope, rows *graph.Node) *graph.Node {
				state, _, _ := o.run(s, graph.Transpose(graph.Reshape(rows, -1, length, at.end), 0, 1), w)
				last := (length - 1) * at.end
				return pick(s, state, trailing(nets.Columns(rows, 0, last+at.rise), last+at.input))
			}, windows)
		}
		return t
	}
	states = tabulate(func(_ *nets.Scope, state, _ *graph.Node) *graph.Node { return state })
	hidden := tabulate(func(_ *nets.Scope, state, _ *graph.Node) *graph.Node { return trailing(state, n-o.hidden) })
	visible := tabulate(func(s *nets.Scope, state, input *graph.Node) *graph.Node {
		return o.plant.Visible(s, nets.Columns(state, 0, o.plant.Code), input)
	})
	if err == nil {
		numeric.Regress(o.plant.Hidden.Matrix.Values, o.plant.Hidden.Bias.Values, visible, hidden)
	}
	return states, err
}
