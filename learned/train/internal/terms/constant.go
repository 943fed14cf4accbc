package terms

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// constant is a hidden coordinate p with p′ = 0, which stands for whatever differs between runs and is
// in no column: a stiffness, a load, the room's temperature. A twin's filter finds it from the history.
//
// A first guess of it is the coefficient, in each run, of one term in what a flow without it leaves.
type constant struct {
	flow *sum
	summand
	mean, spread float64
}

// findConstant tries the sums that the weak form gives for a smooth flow, the shortest first. It is nil if none has one.
func findConstant(c candidate, whole *sequence.Series, degree int) *constant {
	const fewestRuns = 3
	series := c.states(at(whole, c))
	l := newLibrary(series, 1, degree)
	if len(whole.Traces) < fewestRuns || l == nil || spansDecades(whole) {
		return nil
	}
	for _, c.choice = range flowEquations(series, l, weakSteps(series)).choose(l) {
		if found := c.constantIn(series); found != nil {
			return found
		}
	}
	return nil
}

// constantIn takes the term whose coefficients explain the most. It is nil unless they explain most of
// what the sum leaves of some rate.
func (c candidate) constantIn(series *sequence.Series) *constant {
	const most = 0.5
	e, best, share := c.residuals(series), new(constant), most
	for o, left := range e.changes {
		// A hidden rate is the slope of its position, so that leaves only noise.
		for term := 0; term < len(c.terms) && o >= len(c.hidden); term++ {
			values, explained := e.byRun(summand{o, term}, len(series.Traces))
			mean, spread := stat.PopMeanStdDev(values, nil)
			// What one coefficient for all the runs would explain does not count.
			column := e.columns[term]
			common := floats.Dot(column, left) * floats.Dot(column, left) / floats.Dot(column, column)
			if own := (explained - common) / floats.Dot(left, left); own > share {
				*best, share = constant{c.sum, summand{o, term}, mean, spread}, own
			}
		}
	}
	if best.flow == nil {
		return nil
	}
	return best
}

// residuals are the weak form's equations, with what the sum leaves in the place of the changes.
func (s *sum) residuals(series *sequence.Series) equations {
	e := flowEquations(series, s.library, weakSteps(series))
	for i, m := range s.summands {
		floats.AddScaled(e.changes[m.output], -float64(s.coefficients.Values[i]), e.columns[m.term])
	}
	return e
}

// byRun regresses an output's changes on one term, in each of so many traces. It also gives the squares explained.
func (e equations) byRun(m summand, traces int) (coefficients []float64, explained float64) {
	coefficients, squares := make([]float64, traces), make([]float64, traces)
	for i, p := range e.places {
		x := e.columns[m.term][i]
		coefficients[p.Trace], squares[p.Trace] = coefficients[p.Trace]+x*e.changes[m.output][i], squares[p.Trace]+x*x
	}
	for i, square := range squares {
		if square > 0 {
			coefficients[i] /= square
			explained += coefficients[i] * coefficients[i] * square
		}
	}
	return coefficients, explained
}

// added is a series of the flow's states, with the guess as one more.
func (c *constant) added(series *sequence.Series) *sequence.Series {
	values, _ := c.flow.residuals(series).byRun(c.summand, len(series.Traces))
	return withOutput(series, format.Channel{Scale: 1}, func(i int, t sequence.Trace) []float64 {
		column := make([]float64, t.Len())
		floats.AddConst((values[i]-c.mean)/c.spread, column)
		return column
	})
}
