// Package terms finds a short sum of polynomial and trigonometric terms, as SINDy does (Brunton,
// Proctor and Kutz, PNAS 113, 2016), for a flow or for a map:
//
//	y′ = Σ w·term(y, u),  or  y[k+1] = y[k] + Σ w·term(y[k], y[k−1], …, u[k], u[k−1], …) + D·u[k+1].
//
// Stepwise regression chooses the terms. Their coefficients are then fitted again through the
// integrator, by the simulation error, which takes out the bias of noise and of quadrature. A flow
// may be of second order in outputs whose rates are not logged, have a constant that differs between
// runs, have walls that coordinates bounce off, or be stiff and take implicit steps.
package terms

import (
	"cmp"
	"fmt"
	"math"
	"slices"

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
	// A smooth flow may have a hidden constant. It may be fitted to points grain rows apart, and not one a unit.
	constant *constant
	grain    int
	// fixed says that the terms were given, and are not to be chosen again.
	fixed bool
}

type search struct {
	job   *recipe.Job
	table *recipe.Table
	*recipe.Ranking
	found map[*recipe.Entry]candidate
	err   error
}

// Of many long sums some are lucky, and a long one holds less well beyond the data. So a sum's error is
// multiplied by a power of the number of its factors: one power among sums of a kind, and a greater one between kinds.
const withinKind, betweenKinds = 0.1, 0.25

func newSearch(j *recipe.Job, t *recipe.Table, found map[*recipe.Entry]candidate, power float64) *search {
	s := &search{job: j, table: t, Ranking: recipe.NewSearch(), found: found}
	s.Price = func(e *recipe.Entry) float64 { return math.Pow(float64(found[e].factorCount()), power) }
	return s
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
	const longestCode = 4 // whose equations are worth a search, where a kernel is known to do
	if t.Rival > 0 && !t.Forced && len(series.Outputs) > longestCode {
		return nil, recipe.Unsuited("the kernel's polynomials stand for it on a long code")
	}
	j.Announce("selecting terms")
	s := newSearch(j, t, map[*recipe.Entry]candidate{}, withinKind)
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
	s.refine()

	// Each kind of sum is refined apart, since only long windows show what it is worth.
	searches := []*search{s}
	apart := func(try func(own *search)) {
		if !slices.ContainsFunc(searches, (*search).done) {
			own := newSearch(j, t, s.found, withinKind)
			try(own)
			searches = append(searches, own)
		}
	}
	// A map of lags would lose track of an angle's turns.
	if slices.Max(series.Turns()) == 0 {
		apart(func(own *search) { own.tryMaps(degrees, s.Leader()) })
	}
	degree := slices.Max(degrees)
	with := func(c candidate) {
		c.length = 4 * shortWindow
		apart(func(own *search) { own.tryFlows(c, []int{degree}); own.refine() })
	}
	goesOn := func() bool { return !slices.ContainsFunc(searches, (*search).done) }
	flows := []candidate{c}
	if c.hidden = hiddenRates(at(series, c)); c.hidden != nil && goesOn() {
		with(c)
		flows = append(flows, c)
	}
	apart(func(own *search) { own.tryMechanism(c) })
	// A hidden constant would hide what a parameter is worth.
	for i := 0; i < len(flows) && goesOn() && !t.Quick && !t.TryingParameters; i++ {
		if flows[i].constant = findConstant(flows[i], series, degree); flows[i].constant != nil {
			with(flows[i])
		}
	}
	return best(searches)
}

// best polishes the winner of some searches. Among equals a flow is simpler than a map, and one with a hidden
// constant is the least so.
func best(searches []*search) (*recipe.Entry, error) {
	s := newSearch(searches[0].job, searches[0].table, searches[0].found, betweenKinds)
	for _, own := range searches {
		if s.err = cmp.Or(s.err, own.err); own.Winner() != nil {
			s.Entries = append(s.Entries, own.Winner())
		}
	}
	if s.err != nil {
		return nil, s.err
	} else if len(s.Entries) == 0 {
		return searches[0].Result()
	}
	rank := func(e *recipe.Entry) int {
		c := s.found[e]
		if c.constant != nil {
			return 2
		}
		return min(c.lags, 1)
	}
	slices.SortStableFunc(s.Entries, func(a, b *recipe.Entry) int { return rank(a) - rank(b) })
	correctable := recipe.NewSearch()
	correctable.Entries = slices.DeleteFunc(slices.Clone(s.Entries), func(e *recipe.Entry) bool { return e.Cores == nil })
	winner := s.Winner()
	s.Ranking = &recipe.Ranking{Margin: s.Margin, Entries: []*recipe.Entry{winner}, Price: searches[0].Price}
	if s.polish(); s.err != nil {
		return nil, s.err
	}
	winner, err := s.Result()
	if start := correctable.Winner(); err == nil && start != nil && winner.Cores == nil {
		// The network still starts from the best sum that it can correct.
		winner.Cores = start.Cores
	}
	return winner, err
}

// tryMaps tries ever more lags while they help, and refines the best unless a flow, which may be nil, is far ahead.
func (s *search) tryMaps(degrees []int, flow *recipe.Entry) {
	const lead = 1.5
	series := s.table.Series
	near := func() bool { return s.Leader() != nil && (flow == nil || s.Leader().Error() < lead*flow.Error()) }
	for lags, better := 1, true; better && !s.done(); lags += (lags + 1) / 2 {
		c := candidate{stride: series.Stride, lags: lags, substeps: 1, length: shortWindow}
		better = false
		for _, degree := range slices.Backward(degrees) {
			if l := newLibrary(series, lags, degree); l != nil {
				better = s.tryAll(mapEquations(at(series, c), l, lags).choose(l), c) && near() || lags <= 2
				break
			}
		}
	}
	if near() {
		s.refine()
	}
}

// tryFlows tries the sums that the weak form gives for each degree, on the rows clear of any walls.
func (s *search) tryFlows(c candidate, degrees []int) {
	rows := at(s.table.Series, c)
	steps, uneven := weakSteps(rows), spansDecades(rows)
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
		if c.hidden != nil && c.walls == nil && c.constant == nil {
			choices = append(e.sprung(l, c.hidden), choices...)
		}
		for _, choice := range choices {
			c := c
			if c.choice = choice; c.links() != nil {
				c.sum = c.sum.linked(c.links())
			} else if p := paceOf(c.sum, rows); p != nil && c.constant == nil && (uneven || p.stiff()) {
				c.pace, c.substeps = p, 2
			}
			if c.sum != nil && !s.done() {
				s.try(c, quick)
			}
		}
	}
}

// weakSteps is the length of the weak form's bump. A longer one averages more noise away, and a short log has room for few.
func weakSteps(rows *sequence.Series) int { return max(1, min(6, rows.Longest()/16)) }

// done reports whether there is no use in trying more sums.
func (s *search) done() bool {
	leader := s.Leader()
	return s.err != nil || leader != nil && (leader.Exact || s.job.Context.Err() != nil)
}

// points is how many of them a unit of time has in a fit.
func (c candidate) points() int { return c.stride / cmp.Or(c.grain, c.stride) }

// at is the series as a candidate steps through it. A flow at the rows' own rate keeps their own times.
func at(series *sequence.Series, c candidate) *sequence.Series {
	grain := cmp.Or(c.grain, c.stride)
	if c.lags > 0 || grain > 1 {
		series = series.Grid(grain)
	}
	return series.InUnits(float64(c.stride) / float64(grain))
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

var quick, usual, thorough = effort{1500, 6}, effort{6000, 20}, effort{20_000, 20}

func (s *search) try(c candidate, e effort) bool {
	m, fitted := s.fit(c, s.table.Series, e)
	if m == nil {
		return false
	}
	entry := s.table.Enter(m)
	s.found[entry] = fitted
	return s.Add(entry)
}
