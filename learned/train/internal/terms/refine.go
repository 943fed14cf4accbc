package terms

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/internal/numeric/lsq"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

func (s *search) leader() candidate { return s.found[s.Leader()] }

// worthwhile reports whether there is a leader that may yet win the contest.
func (s *search) worthwhile() bool {
	return s.err == nil && s.Leader() != nil && s.table.WithinReach(s.Leader())
}

// refine shortens the leader's integrator steps, lengthens its windows, and chooses its terms again.
func (s *search) refine() {
	if !s.worthwhile() {
		return
	}
	s.divideSteps()
	s.reselect(usual)
	if s.lengthen(usual) {
		s.reselect(usual)
	}
}

// polish fits the winner to all its rows, without the terms that come to nothing. A smooth flow then takes
// the rows at their own rate, with each input as it was.
func (s *search) polish() {
	if !s.worthwhile() {
		return
	}
	winner := s.Winner()
	c := s.found[winner]
	if c.grain > 0 {
		return
	}
	c.sum = c.pruned(c.states(at(s.table.Series, c)), max(1, c.lags))
	if grain := 1 + s.table.Series.Len()/thorough.rows; c.lags == 0 && c.walls == nil && c.pace == nil && 2*grain <= c.stride {
		c.grain = grain
	}
	if s.prefer(c, thorough, winner) && c.grain > 0 {
		s.lengthen(thorough)
		s.reselect(thorough)
	}
}

// prefer lets a candidate that is simpler than an entry, or has seen more, take the lead by being about as good.
func (s *search) prefer(c candidate, e effort, than *recipe.Entry) bool {
	const about = 1.05
	count := len(s.Entries)
	if s.try(c, e); len(s.Entries) == count {
		return false
	}
	entry := s.Entries[count]
	if (entry.Exact || entry.Error() < about*than.Error()*s.Relative(than, entry)) && entry.WholeRuns().RunsAway == "" {
		s.Entries = []*recipe.Entry{entry}
	}
	return s.Leader() == entry
}

// divideSteps goes by the fit, in which the integrator's error shows long before it does in the judge's forecasts.
func (s *search) divideSteps() {
	const mostSubsteps = 16
	for c := s.leader(); c.lags == 0 && c.substeps < mostSubsteps; {
		finer := c
		finer.substeps *= 2
		m, finer := s.fit(finer, s.table.Series, quick)
		if m == nil || floats.Sum(finer.errors.Total) > 0.7*floats.Sum(c.errors.Total) {
			break
		}
		entry := s.table.Enter(m)
		c, s.found[entry], s.Entries = finer, finer, []*recipe.Entry{entry, s.Leader()}
		if s.Leader() != entry && !entry.Exact {
			break
		}
		s.Entries = s.Entries[:1]
	}
}

// lengthen reports whether longer windows gave a better leader.
func (s *search) lengthen(e effort) (better bool) {
	for c := s.leader(); c.length*c.points() < at(s.table.Series, c).Longest() && !s.done(); c, better = s.leader(), true {
		if c.length *= 4; !s.try(c, e) {
			break
		}
	}
	return better
}

// reselect chooses a flow's terms by the error of simulation, which unlike the weak form is not biased by
// noise, quadrature or guessed rates. With J the Jacobian of the errors r by the coefficients w of all the
// library's terms, it is the stepwise regression of J·w − r on J.
func (s *search) reselect(e effort) {
	const mostCoefficients, mostAdded = 160, 6
	c := s.leader()
	// A hidden constant could stand in for any coefficient that it multiplies.
	if s.done() || c.lags > 0 || c.constant != nil || c.pace != nil || c.fixed {
		return
	}
	linked := func(i int) bool {
		return slices.ContainsFunc(c.links(), func(l link) bool { return l.position == c.summands[i].output })
	}
	own := c.summands
	c.sum = c.clone()
	for o := range c.outputs {
		for term := 0; term < len(c.terms) && !slices.ContainsFunc(c.links(), func(l link) bool { return l.position == o }); term++ {
			if m := (summand{o, term}); !slices.Contains(own, m) {
				c.summands, c.coefficients.Values = append(c.summands, m), append(c.coefficients.Values, 0)
			}
		}
	}
	if len(c.summands) > mostCoefficients {
		return
	}
	c, p := c.problem(s.table.Series, e.rows)
	columns, rows := p.Regression(s.job.Context)
	if columns == nil {
		return
	}
	var free []int
	var x [][]float64
	y := floats.ScaleTo(make([]float64, len(columns)), -1, columns[len(columns)-1])
	for i, w := range c.coefficients.Values {
		if !linked(i) {
			free, x = append(free, i), append(x, columns[i])
			floats.AddScaled(y, float64(w), columns[i])
		}
	}
	path, tried := lsq.Stepwise(x, y, len(own)+mostAdded), [][]summand{own}
	for _, price := range prices {
		best := cheapest(path, price/float64(len(p.Series.Outputs)), rows)
		next := c
		next.sum = c.clone()
		for i, column := range best.Columns {
			next.coefficients.Values[free[column]] = float32(best.Weights[i])
		}
		next.sum = next.keeping(func(i int) bool { return linked(i) || slices.Contains(best.Columns, slices.Index(free, i)) })
		if len(best.Columns) == 0 || s.done() || slices.ContainsFunc(tried, func(t []summand) bool { return slices.Equal(t, next.summands) }) {
			continue
		}
		if tried = append(tried, next.summands); len(next.summands) < len(s.leader().summands) {
			s.prefer(next, e, s.Leader())
		} else {
			s.try(next, e)
		}
	}
}

// pruned is a sum without the terms that are as small as the rounding of the largest in their output's.
func (s *sum) pruned(series *sequence.Series, lags int) *sum {
	const negligible = 1e-4
	columns := s.evaluate(series.Lags(series.Places(lags-1, 0, mostEquations), lags))
	sizes, largest := make([]float64, len(s.summands)), make([]float64, s.outputs)
	for i, summand := range s.summands {
		sizes[i] = math.Abs(float64(s.coefficients.Values[i])) * floats.Norm(columns[summand.term], 2)
		largest[summand.output] = max(largest[summand.output], sizes[i])
	}
	return s.keeping(func(i int) bool { return !(sizes[i] < negligible*largest[s.summands[i].output]) })
}
