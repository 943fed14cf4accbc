package rollout

import (
	"cmp"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// Options are the settings of named dynamics on a table.
type Options struct {
	// Dynamics is a key of [dynamics.Kinds].
	Dynamics string
	// Width is that of the network's hidden layers, or 0 for the default.
	Width int
}

// train learns a named kind of dynamics from a table. Those kinds know nothing of angles, so in
// their code an output that wraps is its sine, and its cosine follows the outputs.
func train(j *recipe.Job, o Options) (*recipe.Model, error) {
	const cost = 12
	j.Announce("finding the state")
	l, err := sequence.NewLog(j.Data)
	if err != nil {
		return nil, err
	}
	d := &recipe.Model{Header: j.Header(recipe.NoEncoder, o.Dynamics)}
	h := &d.Header
	for _, signal := range l.Signals {
		period := 0.0
		if signal.Wraps {
			period = signal.Period
		}
		h.Outputs = append(h.Outputs, signal.Channel(period))
	}
	angles := sequence.Angles(h.Outputs)
	h.Inputs, h.Code, d.Embed, d.Decode = l.Inputs, len(angles.Channels()), angles.Features, angles.Rows

	train, validation := l.Paths(j.Data.Train, *h), l.Paths(j.Data.Validation, *h)
	for _, p := range []*sequence.Paths{train, validation} {
		if p.Rows, err = fit.Map(d.Embed, p.Rows); err != nil {
			return nil, err
		}
	}
	r, err := New(j, train, validation, o.Dynamics, cmp.Or(o.Width, 64), 2)
	if err != nil {
		return nil, err
	}
	d.Dynamics, d.Unit = r.Dynamics, r.Unit
	j.Preview(func() *recipe.Model { current := *d; return &current })
	j.Expect(cost)
	if _, err := r.Learn(j, fit.Task{
		Stage: "learning the motion", Cost: cost, Weights: r.Dynamics.Weights(), Rate: 3e-3, Decay: 0.01,
		Phases: []fit.Phase{r.Phase(2, 128, 2000), r.Phase(8, 64, 1000), r.Phase(32, 32, 1000)},
	}); err != nil {
		return nil, err
	}
	return d, d.Calibrate(train, validation, r.Stride)
}

// rateColumns lists the outputs that are rates, in the order of their positions, if every other
// output has one among them.
func rateColumns(outputs []dataset.Column) (rates []int) {
	for i, c := range outputs {
		if c.RateOf != "" && slices.ContainsFunc(outputs, func(of dataset.Column) bool { return of.Name == c.RateOf && of.RateOf == "" }) {
			rates = append(rates, i)
		} else if !slices.ContainsFunc(outputs, func(rate dataset.Column) bool { return rate.RateOf == c.Name }) {
			return nil
		}
	}
	position := func(rate int) int {
		return slices.IndexFunc(outputs, func(c dataset.Column) bool { return c.Name == outputs[rate].RateOf })
	}
	slices.SortStableFunc(rates, func(a, b int) int { return position(a) - position(b) })
	return rates
}

// Fit enters such a network in the contest.
func Fit(j *recipe.Job, t *recipe.Table, o Options) (*recipe.Entry, error) {
	m, err := train(j, o)
	if err != nil {
		return nil, err
	}
	return t.Enter(m), nil
}
