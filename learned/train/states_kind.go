package train

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// fitKind learns the kind of dynamics that the model names. Those know nothing of angles, so in
// their code an output that wraps is its sine, and its cosine follows the outputs.
func (l *logs) fitKind() (*draft, error) {
	j := l.job
	d := &draft{header: j.header(noEncoder, j.model.Dynamics)}
	h := &d.header
	h.Inputs, h.Code = l.inputs, len(l.gauges)
	// radians has those in one unit of each output that wraps, and 0 for any other.
	radians := make([]float64, len(l.gauges))
	for i, g := range l.gauges {
		h.Outputs = append(h.Outputs, g.channel(0))
		if g.Wraps {
			h.Outputs[i] = g.channel(g.Period)
			radians[i] = 2 * math.Pi * h.Outputs[i].Scale / g.Period
			h.Code++
		}
	}
	d.embed = func(_ *nets.Scope, rows *graph.Node) *graph.Node {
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
	d.decode = func(_ *nets.Scope, code *graph.Node) *graph.Node {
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

	train, validation := l.paths(j.data.Train, *h), l.paths(j.data.Validation, *h)
	var err error
	for _, p := range []*paths{train, validation} {
		if p.rows, err = fit.Map(d.embed, p.rows); err != nil {
			return nil, err
		}
	}
	r, err := newRollouts(j, train, validation, 64, 2)
	if err != nil {
		return nil, err
	}
	d.dynamics, d.unit = r.dynamics, r.unit
	j.sketch = func() *draft { sketch := *d; return &sketch }
	j.trainer.Expect(plantCost)
	if _, err := r.learn(j, fit.Task{
		Stage: "learning the motion", Cost: plantCost, Weights: r.dynamics.Weights(), Rate: 3e-3, Decay: 0.01,
		Phases: []fit.Phase{r.phase(2, 128, 2000), r.phase(8, 64, 1000), r.phase(32, 32, 1000)},
	}); err != nil {
		return nil, err
	}
	return d, d.calibrate(train, validation, r.stride)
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
