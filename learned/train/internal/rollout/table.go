package rollout

import (
	"cmp"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets"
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

// Fit learns a named kind of dynamics from a table. Those kinds know nothing of angles, so in
// their code an output that wraps is its sine, and its cosine follows the outputs.
func Fit(j *recipe.Job, o Options) (*recipe.Model, error) {
	const cost = 12
	j.Announce("finding the state")
	l, err := sequence.NewLog(j.Data)
	if err != nil {
		return nil, err
	}
	d := &recipe.Model{Header: j.Header(recipe.NoEncoder, o.Dynamics)}
	h := &d.Header
	h.Inputs, h.Code = l.Inputs, len(l.Signals)
	// radians has those in one unit of each output that wraps, and 0 for any other.
	radians := make([]float64, len(l.Signals))
	for i, g := range l.Signals {
		h.Outputs = append(h.Outputs, g.Channel(0))
		if g.Wraps {
			h.Outputs[i] = g.Channel(g.Period)
			radians[i] = 2 * math.Pi * h.Outputs[i].Scale / g.Period
			h.Code++
		}
	}
	d.Embed = func(_ *nets.Scope, rows *graph.Node) *graph.Node {
		var code, cosines []*graph.Node
		for i, r := range radians {
			x := nets.Columns(rows, i, i+1)
			if r > 0 {
				angle := graph.MulScalar(x, r)
				x, cosines = graph.DivScalar(graph.Sin(angle), r), append(cosines, graph.DivScalar(graph.AddScalar(graph.Cos(angle), -1), r))
			}
			code = append(code, x)
		}
		return nets.Join(append(code, cosines...)...)
	}
	d.Decode = func(_ *nets.Scope, code *graph.Node) *graph.Node {
		var row []*graph.Node
		cosine := len(radians)
		for i, r := range radians {
			x := nets.Columns(code, i, i+1)
			if r > 0 {
				x = graph.DivScalar(graph.Atan2(x, graph.AddScalar(nets.Columns(code, cosine, cosine+1), 1/r)), r)
				cosine++
			}
			row = append(row, x)
		}
		return nets.Join(row...)
	}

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

// rateColumns lists the outputs that are rates, if every other output has one among them.
func rateColumns(outputs []dataset.Column) (rates []int) {
	for i, c := range outputs {
		if c.RateOf != "" && slices.ContainsFunc(outputs, func(of dataset.Column) bool { return of.Name == c.RateOf && of.RateOf == "" }) {
			rates = append(rates, i)
		} else if !slices.ContainsFunc(outputs, func(rate dataset.Column) bool { return rate.RateOf == c.Name }) {
			return nil
		}
	}
	return rates
}
