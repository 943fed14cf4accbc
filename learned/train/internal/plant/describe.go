package plant

import (
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/account"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/train/internal/algebra"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
	"github.com/doppel/doppel/learned/train/internal/shooting"
)

// describe gives a plant's Sum as equations, and the network's share of its forces. The standard
// errors are those of a fit to the series with the network held. Hidden quantities other than rates
// have no unit, so a plant with those has no errors, and an ensemble with those has no equations.
func describe(j *recipe.Job, m *recipe.Model, series *sequence.Series) *account.Law {
	const startSteps = 6
	e := m.Dynamics.(Ensemble)
	p := e.problem(m, series)
	// The weights stay as they are, and only the windows' starts are fitted.
	result, err := p.Minimise(j.Context, startSteps)
	if err != nil || math.IsInf(result.Loss, 1) {
		return nil
	}
	for _, member := range e {
		p.Weights = append(p.Weights, member.Sum.Matrix, member.Sum.Bias, member.delay, member.offset)
	}
	law := new(account.Law)
	if e[0].Shared() == len(e[0].Coordinates) {
		law = e.writer(m).Law(p.Weights, p.Covariance(result.Errors))
	} else if len(e) == 1 {
		law = e.writer(m).Law(p.Weights, nil)
	}
	if !slices.ContainsFunc(e, func(member *Plant) bool { return member.Net != nil }) {
		return law
	}
	var bare Ensemble
	for _, member := range e {
		bare = append(bare, new(*member))
		bare[len(bare)-1].Net = nil
	}
	// The forces are the rates of all but the positions, each in its own pace.
	perPace := make([]float32, m.Header.State)
	for i, pace := range e[0].pace.Values[:e[0].Shared()] {
		if pace > 0 {
			perPace[i] = 1 / pace
		}
	}
	law.Network = p.Share(func(s *nets.Scope, x, input *graph.Node) (part, whole *graph.Node) {
		input = rescaled(s, input, series.Inputs, m.Header.Inputs)
		whole = graph.Mul(e.rate(s, x, input), s.Row(perPace))
		return graph.Sub(whole, graph.Mul(bare.rate(s, x, input), s.Row(perPace))), whole
	})
	return law
}

// problem is the ensemble on short windows of a series, which scales its columns in its own way.
func (e Ensemble) problem(m *recipe.Model, series *sequence.Series) shooting.Problem {
	const length, rows = 24, 1200
	h := m.Header
	grid := series.Grid(max(1, int(h.MaxStep/series.Unit+0.1)))
	p := shooting.Problem{
		Step: func(s *nets.Scope, x, dt, input *graph.Node) *graph.Node {
			return e.Step(s, x, graph.MulScalar(dt, grid.Unit/m.Unit), rescaled(s, input, grid.Inputs, h.Inputs))
		},
		Output: func(s *nets.Scope, x, _ *graph.Node) *graph.Node {
			return rescaled(s, m.Decode(s, nets.Columns(x, 0, h.Code)), h.Outputs, grid.Outputs)
		},
		Substeps: max(1, int(math.Ceil(grid.Unit/h.MaxStep-0.1))), Series: grid, Free: h.State,
	}
	p.Windows, p.Starts = grid.LagWindows(1, length, rows, nil)
	for i, row := range p.Starts {
		p.Starts[i] = make([]float64, h.State)
		for o, c := range grid.Outputs {
			p.Starts[i][o] = float64(h.Outputs[o].ToTape(c.Offset + c.Scale*row[o]))
		}
	}
	return p
}

// rescaled takes columns, or nil, from one scaling to another.
func rescaled(s *nets.Scope, x *graph.Node, from, to []format.Channel) *graph.Node {
	if x == nil {
		return nil
	}
	var gains, shifts []float32
	for j, c := range from {
		gains, shifts = append(gains, float32(c.Scale/to[j].Scale)), append(shifts, to[j].ToTape(c.Offset))
	}
	return graph.Add(graph.Mul(x, s.Row(gains)), s.Row(shifts))
}

// writer takes each member's Sum, delay and offset, and gives the equations of their mean.
func (e Ensemble) writer(m *recipe.Model) algebra.Writer {
	p, states := e[0], slices.Clone(m.Header.Outputs)
	for i, c := range p.Coordinates[p.Code:] {
		hidden := format.Channel{Scale: 1}
		if hidden.Name = fmt.Sprint("hidden", i+1-p.unmeasured); c.Rate != nil {
			hidden.Name, hidden.Scale, hidden.Offset = states[c.Rate.Position].Name+"'", c.Rate.Unit, -c.Rate.Rest*c.Rate.Unit
		}
		states = append(states, hidden)
	}
	variables, n := algebra.Variables(states, m.Header.Inputs), len(states)
	terms := append(p.written(variables), algebra.Constant(1))
	return func(weights []float64) *account.Law {
		rates := make([]algebra.Sum, n)
		for _, member := range e {
			sum, delay, offset := weights[:len(terms)*n], weights[len(terms)*n:][:n], weights[len(terms)*n+n:][:n]
			weights = weights[(len(terms)+2)*n:]
			for i, c := range member.Coordinates {
				for t, term := range terms {
					rates[i] = rates[i].Plus(sum[t*n+i]*float64(member.pace.Values[i]), term)
				}
				k := c.Rate
				if k == nil {
					continue
				}
				speed := variables[i].Line(1, -k.Rest)
				if i < p.Code {
					lead := algebra.Factor(len(variables), states[i].Name+"'")
					speed = speed.Plus(delay[i]*m.Unit/states[i].Scale, lead).Plus(offsetShare*offset[i], algebra.Constant(1))
				}
				rates[k.Position] = rates[k.Position].Plus(k.Gain, speed)
			}
		}
		law := new(account.Law)
		for i, rate := range rates {
			law.Equations = append(law.Equations, rate.Times(algebra.Constant(states[i].Scale/m.Unit/float64(len(e)))).Equation(states[i].Name))
		}
		return law
	}
}

// written is the terms in the order of [terms.apply], within their bounds.
func (p *Plant) written(variables []algebra.Variable) (all []algebra.Sum) {
	for i, v := range variables {
		if all = append(all, v.Line(1, 0)); i < len(p.Coordinates) && p.Coordinates[i].Low == p.Coordinates[i].High {
			all[i] = nil
		}
	}
	var rates []int
	for i, c := range p.Coordinates {
		for quarter := 0; quarter < 2 && c.Period != 0; quarter++ {
			w := len(all) - len(variables)
			wave := variables[i].Wave(2*math.Pi/c.Period, float64(quarter)*math.Pi/2).Plus(-float64(p.terms.waveMean.Values[w]), algebra.Constant(1))
			all = append(all, wave.Times(algebra.Constant(float64(p.terms.waveGain.Values[w]))))
		}
		if c.Rate != nil {
			rates = append(rates, i)
		}
	}
	var signs, squares, drags []algebra.Sum
	for _, speed := range slidingSpeeds(p.Coordinates, rates) {
		// Each rate counts from rest, so a speed is a sum of rates with no constant.
		var r algebra.Sum
		var argument string
		for _, i := range rates {
			if weight, ok := speed.weights[i]; ok {
				r = r.Plus(weight/variables[i].Scale, algebra.Factor(i, variables[i].Name))
				if gain := weight / variables[i].Scale / slipSpeed; argument == "" {
					argument = fmt.Sprintf("%.4g*%s", gain, variables[i].Name)
				} else {
					argument += fmt.Sprintf("%+.4g*%s", gain, variables[i].Name)
				}
			}
		}
		sign, square := algebra.Factor(len(variables), "tanh("+argument+")"), r.Times(r).Times(algebra.Constant(0.5))
		signs, squares, drags = append(signs, sign), append(squares, square), append(drags, square.Times(sign))
	}
	return slices.Concat(all, signs, squares, drags)
}
