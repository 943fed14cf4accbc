package terms

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// link ties a coordinate q of a state to its rate v, by q′ = gain·(v + shift).
type link struct {
	position, rate int
	gain, shift    float64
}

// loggedRates links each output to any other that is its rate.
func loggedRates(series *sequence.Series) (links []link) {
	for rate, v := range series.Outputs {
		if position := slices.IndexFunc(series.Outputs, func(q format.Channel) bool { return v.RateOf != "" && q.Name == v.RateOf }); position >= 0 {
			links = append(links, link{position, rate, v.RateGain * v.Scale * series.Unit / series.Outputs[position].Scale, v.Offset / v.Scale})
		}
	}
	return links
}

// hiddenRates links each output to a rate that follows the outputs in the state, with a spread of 1.
// It is nil unless the outputs are few, and may all be positions.
func hiddenRates(series *sequence.Series) (links []link) {
	const mostOutputs, samples = 3, 2000
	n, places := len(series.Outputs), series.Places(0, 1, samples)
	if n > mostOutputs || loggedRates(series) != nil || spansDecades(series) {
		return nil
	}
	for o := range n {
		squares := 0.0
		for _, p := range places {
			t := series.Traces[p.Trace]
			squares += math.Pow((t.Outputs[o][p.Row+1]-t.Outputs[o][p.Row])/(t.Times[p.Row+1]-t.Times[p.Row]), 2)
		}
		if !(squares > 0) {
			return nil
		}
		links = append(links, link{position: o, rate: n + o, gain: math.Sqrt(squares / float64(len(places)))})
	}
	return links
}

// slopes is q′ over the step into each row, and over the step out of it.
func slopes(t sequence.Trace, position int) (into, outOf []float64) {
	all := recipe.Same(math.NaN(), t.Len()+1)
	for k, q := 1, t.Outputs[position]; k < t.Len(); k++ {
		all[k] = (q[k] - q[k-1]) / (t.Times[k] - t.Times[k-1])
	}
	return all[:t.Len()], all[1:]
}

// withRates is the series with a column for each hidden rate, by central differences over so many rows each way.
func withRates(series *sequence.Series, hidden []link, reach int) *sequence.Series {
	for _, l := range hidden {
		rate := format.Channel{Scale: 1, Low: -1, High: 1}
		rate.RateOf = series.Outputs[l.position].Name
		series = withOutput(series, rate, func(_ int, t sequence.Trace) []float64 {
			q, v := t.Outputs[l.position], recipe.Same(math.NaN(), t.Len())
			for k := reach; k+reach < len(v); k++ {
				v[k] = (q[k+reach] - q[k-reach]) / (t.Times[k+reach] - t.Times[k-reach]) / l.gain
			}
			return v
		})
	}
	return series
}

// withOutput is the series with one more output, which column gives for each trace.
func withOutput(series *sequence.Series, channel format.Channel, column func(i int, t sequence.Trace) []float64) *sequence.Series {
	s := *series
	s.Outputs, s.Traces = append(slices.Clip(s.Outputs), channel), slices.Clone(s.Traces)
	for i, t := range s.Traces {
		s.Traces[i].Outputs = append(slices.Clip(t.Outputs), column(i, t))
	}
	return &s
}

// linked is a sum that obeys the links, whatever it had for their q′. It is nil if the library lacks a rate.
func (s *sum) linked(links []link) *sum {
	rest := s.keeping(func(i int) bool {
		return !slices.ContainsFunc(links, func(l link) bool { return l.position == s.summands[i].output })
	})
	for _, l := range links {
		term := slices.IndexFunc(s.terms, func(term []int) bool {
			return len(term) == 1 && s.factors[term[0]] == factor{variable: l.rate, gain: 1, shift: l.shift}
		})
		if term < 0 {
			return nil
		}
		rest.summands, rest.coefficients.Values = append(rest.summands, summand{l.position, term}), append(rest.coefficients.Values, float32(l.gain))
	}
	return rest.clone()
}

// gainOf is a link's gain as it has been fitted.
func (s *sum) gainOf(scope *nets.Scope, l link) *graph.Node {
	return column(scope.Node(s.coefficients), slices.IndexFunc(s.summands, func(m summand) bool { return m.output == l.position }))
}

// sprung is the sum in which each hidden rate changes by any force of the positions, and in
// proportion to the rates and the inputs. Weak damping and a weak bend in a spring decide a long
// forecast, and yet hardly show in an acceleration, so stepwise regression may pass them over.
func (e equations) sprung(l *library, hidden []link) []choice {
	var summands []summand
	for i, term := range l.terms {
		if len(term) <= 1 && !l.has(i, sign) || !slices.ContainsFunc(term, func(f int) bool { return l.factors[f].variable >= len(hidden) }) {
			for _, h := range hidden {
				summands = append(summands, summand{h.rate, i})
			}
		}
	}
	if s := e.regressed(l, summands); s != nil {
		return []choice{{sum: s}}
	}
	return nil
}

// secondOrder is a flow of positions and their hidden rates, q″ = sum(q, q′, u).
type secondOrder struct {
	nets.Dynamics
	sum    *sum
	hidden []link
	turns  []float64
}

// History is 2.
func (secondOrder) History() int { return 2 }

// Start takes the rates from two rows, between which it assumes that there was no impact.
func (d secondOrder) Start(s *nets.Scope, codes, inputs []*graph.Node, dt *graph.Node) *graph.Node {
	var gains []*graph.Node
	for _, l := range d.hidden {
		gains = append(gains, d.sum.gainOf(s, l))
	}
	moved := dynamics.Wrap(s, graph.Sub(codes[1], codes[0]), d.turns)
	v := graph.Div(moved, graph.Mul(dt, nets.Join(gains...)))
	midway := d.sum.whole(s, nets.Join(graph.Add(codes[0], graph.MulScalar(moved, 0.5)), v))
	push := nets.Columns(d.sum.of(s, nets.Join(midway, inputs[0])), len(d.hidden), 2*len(d.hidden))
	return d.sum.whole(s, nets.Join(codes[1], nets.Advance(v, graph.MulScalar(dt, 0.5), push)))
}
