package terms

import (
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/internal/account"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/train/internal/algebra"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// writer gives the candidate's equations in the log's units, from the weights of its motion.
func (c candidate) writer(series *sequence.Series) algebra.Writer {
	return func(weights []float64) *account.Law {
		coefficients, rest := weights[:len(c.summands)], weights[len(c.summands):]
		if c.lags > 0 {
			return c.mapLaw(series, coefficients, rest)
		}
		return c.flowLaw(series, coefficients, rest)
	}
}

// written is each output's sum, in the scaled units of that output.
func (s *sum) written(variables []algebra.Variable, coefficients []float64) []algebra.Sum {
	sums := make([]algebra.Sum, s.outputs)
	for i, m := range s.summands {
		product := algebra.Constant(1)
		for _, index := range s.terms[m.term] {
			f := s.factors[index]
			switch v := variables[f.variable]; f.shape {
			case sine:
				product = product.Times(v.Wave(f.gain, f.shift))
			case sign:
				product = product.Times(algebra.Factor(len(variables)+v.Place, "sign("+v.Name+")")).Times(algebra.Constant(math.Copysign(1, v.Scale)))
			case reciprocal:
				product = product.Times(algebra.Divisor(v.Name)).Times(algebra.Constant(v.Offset))
			default:
				product = product.Times(v.Line(f.gain, f.shift))
			}
		}
		sums[m.output] = sums[m.output].Plus(coefficients[i], product)
	}
	return sums
}

// flowLaw takes each coordinate's walls, their places and then their restitutions, after the coefficients.
func (c candidate) flowLaw(series *sequence.Series, coefficients, ofWalls []float64) *account.Law {
	states := slices.Clone(series.Outputs)
	// A hidden rate v has q′ = coefficient·v, which gives it its name and its unit.
	for _, l := range c.hidden {
		q, rate := states[l.position], format.Channel{}
		gain := coefficients[slices.IndexFunc(c.summands, func(m summand) bool { return m.output == l.position })]
		rate.Name, rate.Scale = q.Name+"'", gain*q.Scale/series.Unit
		states = append(states, rate)
	}
	if c.constant != nil {
		constant := format.Channel{Scale: 1}
		constant.Name = account.Constant
		states = append(states, constant)
	}
	law := new(account.Law)
	for o, sum := range c.written(algebra.Variables(states, series.Inputs), coefficients) {
		law.Equations = append(law.Equations, sum.Times(algebra.Constant(states[o].Scale/series.Unit)).Equation(states[o].Name))
	}
	for _, w := range c.walls {
		q := states[w.position]
		for i, side := range w.sides {
			law.Walls = append(law.Walls, account.Wall{
				Of: q.Name, Ceiling: side < 0, Place: account.Estimate{Value: q.Offset + q.Scale*ofWalls[i]},
				Restitution: account.Estimate{Value: min(max(ofWalls[len(w.sides)+i], 0), 1)},
			})
		}
		ofWalls = ofWalls[2*len(w.sides):]
	}
	return law
}

// mapLaw takes any feed-through, [inputs, outputs], after the coefficients.
func (c candidate) mapLaw(series *sequence.Series, coefficients, direct []float64) *account.Law {
	lagged := func(channels []format.Channel, from, to int) (all []format.Channel) {
		for lag := from; lag < to; lag++ {
			index := fmt.Sprintf("[k%+d]", -lag)
			if lag == 0 {
				index = "[k]"
			}
			for _, channel := range channels {
				channel.Name += index
				all = append(all, channel)
			}
		}
		return all
	}
	variables := algebra.Variables(lagged(series.Outputs, 0, c.lags), lagged(series.Inputs, 0, c.lags), lagged(series.Inputs, -1, 0))
	law, next := &account.Law{Step: series.Unit}, variables[len(variables)-len(series.Inputs):]
	for o, change := range c.written(variables, coefficients) {
		for j := 0; j < len(next) && len(direct) > 0; j++ {
			change = change.Plus(direct[j*c.outputs+o], next[j].Line(1, 0))
		}
		y := variables[o]
		law.Equations = append(law.Equations, algebra.Factor(y.Place, y.Name).Plus(y.Scale, change).Equation(series.Outputs[o].Name+"[k+1]"))
	}
	return law
}
