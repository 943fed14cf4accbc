package train

import (
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// draft is the plant as a model, whose code is a scaled row.
func (o *observer) draft() *draft {
	d := &draft{header: o.job.header(noEncoder, "plant"), embed: identity, decode: identity, dynamics: nets.Committee{o.plant}, unit: o.unit}
	h := &d.header
	h.Outputs, h.Inputs, h.Code, h.MaxStep = o.outputs, o.inputs, len(o.outputs), o.unit/float64(o.plant.Substeps)
	var floors, ceilings []float32
	saturates := false
	for j, g := range o.gauges {
		c := &o.outputs[j]
		floors, ceilings = append(floors, max(c.ToTape(g.floor), -math.MaxFloat32)), append(ceilings, min(c.ToTape(g.ceiling), math.MaxFloat32))
		saturates = saturates || g.limited()
		h.Filter.Periods = append(h.Filter.Periods, min(c.Period, o.readings[j].turn())/c.Scale)
	}
	if saturates {
		d.decode = func(s *nets.Scope, code *graph.Node) *graph.Node {
			return graph.Clip(code, s.Row(floors), s.Row(ceilings))
		}
	}
	return d
}

// finish drafts and calibrates the committee of trained plants of one structure.
func finish(members []*observer) (*draft, error) {
	o := members[0]
	o.job.announce("calibrating")
	d := o.draft()
	var committee nets.Committee
	for _, m := range members {
		committee = append(committee, m.plant)
		d.header.MaxStep = min(d.header.MaxStep, o.unit/float64(m.plant.Substeps))
		if o.hidden == 0 {
			continue
		}
		states, err := m.teachStart()
		if err != nil {
			return nil, err
		}
		if d.unseen += o.hidden; d.followed == nil {
			d.followed = states
		} else {
			d.followed = sideBySide(d.followed, states, o.plant.Shared())
		}
	}
	d.dynamics = committee
	train, validation := o.paths(o.job.data.Train, d.header), o.paths(o.job.data.Validation, d.header)
	if err := d.calibrate(train, validation, o.stride); err != nil {
		return nil, err
	}
	if h := d.header; h.State > h.Code {
		seconds := float64(h.History-1) * h.Interval
		o.job.note(fmt.Sprintf("a start needs %d of the latest rows, and is best from %d (%.3g s)", h.MinHistory, h.History, seconds))
	}
	return d, nil
}

// teachStart samples the states that the observer finds on the training tracks, and fits the
// plant's own guess of the hidden coordinates to them.
func (o *observer) teachStart() (states *fit.Table, err error) {
	c := course{warm: o.exam.warm}
	at, n := o.layout(), len(o.states)
	length := o.plant.History() + c.warm
	starts := spaced(soundStarts(o.tracks[:o.trainTracks], 2, c.warm), regionSamples/2)
	windows := &fit.Table{Width: length * at.end, Floats: make([]float32, len(starts)*length*at.end)}
	for i, start := range starts {
		o.write(windows.Row(i), 0, 1, start)
	}
	tabulate := func(pick func(s *nets.Scope, state, input *graph.Node) *graph.Node) *fit.Table {
		var t *fit.Table
		if err == nil {
			t, err = fit.Map(func(s *nets.Scope, rows *graph.Node) *graph.Node {
				state, _, _ := o.run(s, graph.Transpose(graph.Reshape(rows, -1, length, at.end), 0, 1), c)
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
		regress(o.plant.Hidden, visible, hidden)
	}
	return states, err
}

// paths is a sample of a set at the usual interval, with short gaps filled in and rows scaled.
func (l *logs) paths(set dataset.Set, h format.Header) *paths {
	const steps = 128
	if p := l.pathsOf(set, h, steps); p.longest() >= fewestRows {
		return p
	}
	// A column that is seldom measured is known only within pieces as long as training's.
	return l.pathsOf(set, h, trackSteps)
}

// pathsOf takes that sample in pieces of up to the given number of steps.
func (l *logs) pathsOf(set dataset.Set, h format.Header, steps int) *paths {
	tracks := newTracks(set, l.interval, steps*l.stride, 1, max(trackKnots, 4*steps*l.stride))
	runs := knownRuns(tracks, math.Pow(float64(2*l.stride), 2))
	if set.With(runs).Len() < set.With(knownRuns(tracks, math.MaxFloat64)).Len()*3/4 {
		runs = knownRuns(tracks, math.MaxFloat64)
	}
	rows := &fit.Table{Width: len(h.Outputs)}
	for _, run := range runs {
		channels := slices.Clone(h.Outputs)
		for j, period := range h.Filter.Periods {
			if c := &channels[j]; period > 0 {
				c.Offset += c.Period * math.Round((run.Outputs.Row(0)[j]-c.Offset)/c.Period)
			}
		}
		rows.Floats = appendScaled(rows.Floats, run.Outputs, channels)
	}
	return newPaths(set.With(runs), rows, h)
}
