// Package terms finds a short sum of polynomial and trigonometric terms, as SINDy does (Brunton,
// Proctor and Kutz, PNAS 113, 2016), for a flow or for a map:
//
//	y′ = Σ w·term(y, u),  or  y[k+1] = y[k] + Σ w·term(y[k], y[k−1], …, u[k], u[k−1], …) + D·u[k+1].
//
// Stepwise regression chooses the terms. Their coefficients are then fitted again through the
// integrator, by the simulation error, which takes out the bias of noise and of quadrature. A flow
// may be of second order in outputs whose rates are not logged, have walls that coordinates bounce
// off, or be stiff and take implicit steps.
package terms

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// Name is the recipe's value of the key dynamics.
const Name = "terms"

// Settings force choices that are otherwise the judge's.
type Settings struct {
	// Degree is the most factors in a term.
	Degree int `toml:"degree"`
}

const highestDegree = 7

// Check reports the first setting that cannot be used.
func (s Settings) Check() error { return recipe.Within("degree", s.Degree, highestDegree) }

// candidate is a sum, and how it is run and fitted.
type candidate struct {
	choice
	// A unit of time is stride rows of the series. A map has so many lags, and a flow has none.
	stride, lags int
	// substeps is the integrator's in a unit of time, and length the steps in a window.
	substeps, length int
	errors           sequence.Errors
	// A flow may have hidden rates and walls, or else the pace of an implicit step.
	hidden []link
	walls  []*walls
	pace   *pace
}

type search struct {
	job   *recipe.Job
	table *recipe.Table
	*recipe.Ranking
	found map[*recipe.Entry]candidate
	err   error
}

// shortWindow is the steps in the windows on which sums are compared.
const shortWindow = 12

// Fit tries flows and then maps of ever more lags, and refines the best.
func Fit(j *recipe.Job, t *recipe.Table, settings Settings) (*recipe.Entry, error) {
	series, degrees := t.Series, []int{2, 3}
	if settings.Degree > 0 {
		degrees = []int{settings.Degree}
	}
	if newLibrary(series, 1, degrees[0]) == nil {
		return nil, recipe.Unsuited(fmt.Sprintf("%d columns have too many products", len(series.Outputs)+len(series.Inputs)))
	}
	j.Announce("selecting terms")
	s := &search{job: j, table: t, Ranking: recipe.NewSearch(), found: map[*recipe.Entry]candidate{}}
	c := candidate{stride: (series.Stride + 1) / 2, substeps: 1, length: shortWindow}
	if spansDecades(series) {
		c.stride = 1
	}
	// A stride shows an impact that lasts for several rows, and may blur those that come close together.
	for _, stride := range slices.Compact([]int{c.stride, 1}) {
		walled := c
		walled.stride = stride
		walled.hidden = hiddenRates(at(series, walled))
		if walled.walls = findWalls(at(series, walled), walled.hidden); walled.walls != nil {
			s.tryFlows(walled, degrees)
			break
		}
	}
	s.tryFlows(c, degrees)
	smooth := s.secondOrder(c, degrees)
	// A map of lags would lose track of an angle's turns.
	for lags, better := 1, slices.Max(series.Turns()) == 0; better && !s.done(); lags += (lags + 1) / 2 {
		c := candidate{stride: series.Stride, lags: lags, substeps: 1, length: shortWindow}
		better = false
		for _, degree := range slices.Backward(degrees) {
			if l := newLibrary(series, lags, degree); l != nil {
				better = s.tryAll(mapEquations(at(series, c), l, lags).choose(l), c) || lags <= 2
				break
			}
		}
	}
	if leader := s.Leader(); leader != nil && t.WithinReach(leader) {
		s.refine()
	}
	if s.err != nil {
		return nil, s.err
	}
	if smooth != nil {
		// The network still starts from the best sum that it can correct.
		if other := s.Winner(); other != nil {
			smooth.Cores = other.Cores
		}
		s.Entries = append([]*recipe.Entry{smooth}, s.Entries...)
	}
	return s.Result()
}

// secondOrder is the best smooth flow with hidden rates, or nil. It is refined apart from the others,
// since only long windows give its frequencies and its damping.
func (s *search) secondOrder(c candidate, degrees []int) *recipe.Entry {
	if c.hidden = hiddenRates(at(s.table.Series, c)); c.hidden == nil || s.done() {
		return nil
	}
	own := *s
	own.Ranking, c.length = recipe.NewSearch(), 4*shortWindow
	own.tryFlows(c, degrees[len(degrees)-1:])
	if leader := own.Leader(); leader != nil && s.table.WithinReach(leader) {
		own.refine()
	}
	s.err = own.err
	return own.Winner()
}

// tryFlows tries the sums that the weak form gives for each degree, on the rows clear of any walls.
func (s *search) tryFlows(c candidate, degrees []int) {
	const weakSteps = 6
	rows := at(s.table.Series, c)
	// A longer bump averages more noise away, and a short log has room for few.
	steps, uneven := max(1, min(weakSteps, rows.Longest()/16)), spansDecades(rows)
	if rows = c.states(rows); c.walls != nil {
		for whole := len(rows.Places(0, 0, rows.Len())); steps > 1 && 3*len(rows.Places(0, steps, whole)) < whole; {
			steps--
		}
	}
	for _, degree := range degrees {
		l := newLibrary(rows, 1, degree)
		if l == nil || s.done() {
			continue
		}
		e := flowEquations(rows, l, steps)
		choices := e.choose(l)
		if c.hidden != nil && c.walls == nil {
			choices = append(e.sprung(l, c.hidden), choices...)
		}
		for _, choice := range choices {
			c := c
			if c.choice = choice; c.links() != nil {
				c.sum = c.sum.linked(c.links())
			} else if p := paceOf(c.sum, rows); p != nil && (uneven || p.stiff()) {
				c.pace, c.substeps = p, 2
			}
			if c.sum != nil && !s.done() {
				s.try(c, quick)
			}
		}
	}
}

// done reports whether there is no use in trying more sums.
func (s *search) done() bool {
	leader := s.Leader()
	return s.err != nil || leader != nil && (leader.Exact || s.job.Context.Err() != nil)
}

// at is the series as a candidate steps through it. A flow at the rows' own rate keeps their own times.
func at(series *sequence.Series, c candidate) *sequence.Series {
	if c.lags == 0 && c.stride == 1 {
		return series
	}
	return series.Grid(c.stride)
}

// tryAll reports whether any of the choices takes the lead.
func (s *search) tryAll(choices []choice, c candidate) (better bool) {
	for _, c.choice = range choices {
		better = !s.done() && s.try(c, quick) || better
	}
	return better
}

// effort is the most rows and steps of a fit.
type effort struct{ rows, steps int }

var quick, thorough = effort{1500, 6}, effort{20_000, 20}

func (s *search) try(c candidate, e effort) bool {
	m, fitted := s.fit(c, s.table.Series, e)
	if m == nil {
		return false
	}
	entry := s.table.Enter(m)
	s.found[entry] = fitted
	return s.Add(entry)
}

// refine shortens the leader's integrator steps, lengthens its windows, and drops the terms that come to nothing.
func (s *search) refine() {
	const mostSubsteps = 16
	leader := func() candidate { return s.found[s.Leader()] }
	// The integrator's error shows in the fit long before it does in the judge's forecasts.
	for c := leader(); c.lags == 0 && c.substeps < mostSubsteps; {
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
	for c := leader(); c.length < at(s.table.Series, c).Longest() && !s.done(); c = leader() {
		if c.length *= 4; !s.try(c, effort{4 * quick.rows, thorough.steps}) {
			break
		}
	}
	// The last fit has no more terms and has seen more rows, so it need only be about as good.
	earlier := s.Entries
	s.Entries = nil
	c := s.found[(&recipe.Ranking{Margin: s.Margin, Entries: earlier}).Winner()]
	c.sum = c.pruned(c.states(at(s.table.Series, c)), max(1, c.lags))
	s.try(c, thorough)
	if len(s.Entries) == 0 || !s.Entries[0].Exact {
		s.Entries = append(s.Entries, earlier...)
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
