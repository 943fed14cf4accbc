// Package statespace identifies a linear system of any order, with dead times and feed-through:
//
//	x′(t) = A·x(t) + B·u(t − d) + b,  y(t) = C·x(t) + D·u(t) + c.
//
// Subspace identification gives a first system of each order, and Levenberg–Marquardt then minimises
// its simulation error: the output-error method of Ljung, System Identification: Theory for the User.
// The judge chooses the order.
package statespace

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// Name is the recipe's value of the key dynamics.
const Name = "state-space"

// Settings force choices that are otherwise the judge's.
type Settings struct {
	// Order is the number of states.
	Order int `toml:"order"`
	// Delays has a dead time in seconds for each input.
	Delays []float64 `toml:"delays"`
	// FeedThrough says whether the outputs follow the present inputs.
	FeedThrough *bool `toml:"feed_through"`
}

const highestOrder = 128

// Check reports the first setting that cannot be used.
func (s Settings) Check() error {
	if slices.ContainsFunc(s.Delays, func(d float64) bool { return !(d >= 0) || math.IsInf(d, 0) }) {
		return fmt.Errorf("delays is %v: give seconds from 0 up, one for each input", s.Delays)
	}
	return recipe.Within("order", s.Order, highestOrder)
}

// orders are those that are tried.
var orders = []int{1, 2, 3, 4, 5, 6, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40, 48, 64}

// search is one identification.
type search struct {
	Settings
	job   *recipe.Job
	table *recipe.Table
	*recipe.Ranking
	// found has each entry's solution, and the fit that gave it.
	found map[*recipe.Entry]candidate
	// climbed has the solution of each order that was tried, in turn.
	climbed []*solution
}

type candidate struct {
	*solution
	fit outputError
}

// Fit gives the best linear system that it finds.
func Fit(j *recipe.Job, t *recipe.Table, settings Settings) (*recipe.Entry, error) {
	if settings.FeedThrough != nil && *settings.FeedThrough && len(t.Series.Inputs) == 0 {
		return nil, errors.New("feed_through is true, but there are no inputs: name them, or leave it out")
	}
	s := &search{settings, j, t, recipe.NewSearch(), map[*recipe.Entry]candidate{}, nil}
	j.Announce("identifying a linear system")
	lines, err := s.lines()
	if err != nil {
		return nil, err
	}
	for _, line := range lines {
		if leader := s.Leader(); leader == nil || !leader.WholeRuns().AtNoise {
			s.climb(line)
		}
	}
	if s.Leader() == nil && s.Order > 0 {
		return nil, recipe.Unsuited(fmt.Sprintf("the recordings are too few or too simple to fix %d states", s.Order))
	}
	if s.Leader() != nil && !s.isEnough() {
		s.vary()
	}
	return s.Result()
}

// isEnough reports whether a first fit with a state for each output will do. A field's run of a few rows
// is over before it could show more.
func (s *search) isEnough() bool {
	const fewRows = 16
	return s.table.Outclassed(s.Leader()) || s.table.IsOfField() && s.table.Series.Longest() < fewRows
}

// lines are the dead times to try: those that are forced, or those that the data suggest and then none.
func (s *search) lines() ([]dynamics.DelayLine, error) {
	series := s.table.Series
	delays := slices.Repeat([][]float64{{0}}, len(series.Inputs))
	if s.Delays == nil {
		return append(guessLines(series), newLine(delays)), nil
	}
	if len(s.Delays) != len(delays) {
		return nil, fmt.Errorf("delays has %d numbers: give one for each of the %d inputs", len(s.Delays), len(delays))
	}
	for j, seconds := range s.Delays {
		if delays[j] = []float64{seconds / series.Unit}; delays[j][0] >= float64(series.Longest()) {
			return nil, fmt.Errorf("delays has %v s, which is longer than the recordings", seconds)
		}
	}
	return []dynamics.DelayLine{newLine(delays)}, nil
}

// quick is the fit that compares structures, and thorough makes of a fit the one for a result.
func (s *search) quick() outputError {
	const stepsAWindow, rows, work = 1024, 16_000, 5e7
	series := s.table.Series
	return outputError{ctx: s.job.Context, series: series, length: min(2*stepsAWindow*series.Stride, rows/2), rows: rows, work: work, sizes: series.Sizes(sequence.Errors{})}
}

func thorough(f outputError, earlier *solution) outputError {
	f.rows, f.work, f.sizes = 100_000, 1e9, f.series.Sizes(earlier.Errors)
	return f
}

// The most steps of a quick fit and of a thorough one.
const quickSteps, thoroughSteps = 8, 16

// climb tries ever higher orders with one line, until a few in a row bring nothing.
func (s *search) climb(line dynamics.DelayLine) {
	const patience, highestGrown = 3, 6
	series, fit := s.table.Series, s.quick()
	fit.skipped = longest(line)
	empty := system{outputs: len(series.Outputs), inputs: len(series.Inputs), line: line}
	empty.direct = empty.inputs > 0 && (s.FeedThrough == nil || *s.FeedThrough)
	tried := orders
	if s.Order > 0 {
		tried = []int{s.Order}
	}
	subspaces := s.subspaces(line, slices.Max(tried))
	var last *solution
	least, idle := math.Inf(1), 0
	for _, order := range tried {
		var starts []system
		for _, space := range subspaces {
			if start, ok := space.system(empty, order); ok && (s.Order == 0 || start.order() == order) {
				starts = append(starts, start)
			}
		}
		// A slow lag hardly shows in a few steps of past and future, so one is also added to the last system.
		if last != nil && last.order() < order && order <= highestGrown || len(starts) == 0 && (order == 1 || s.Order > 0) {
			starts = append(starts, grown(last, empty, order, fit.series.Longest())...)
		}
		found := fit.best(quickSteps, starts...)
		if found == nil || last != nil && s.job.Context.Err() != nil {
			return
		}
		// Delays are settled as soon as there are states enough for the outputs, and again at the end.
		if s.Delays == nil && longest(line) > 0 && order == min(2*empty.outputs, highestGrown) {
			settled := fit.settleDelays(found)
			found, empty.line, subspaces = settled, settled.line, s.subspaces(settled.line, slices.Max(tried))
		}
		last, fit.sizes, s.climbed = found, series.Sizes(found.Errors), append(s.climbed, found)
		entry := s.try(found, fit)
		if idle++; entry.Error() < s.Margin*least {
			least, idle = entry.Error(), 0
		}
		if order >= empty.outputs && s.Leader() != nil && s.isEnough() {
			return
		}
		if entry.Exact || idle >= patience && order >= min(2*empty.outputs, 8) || idle > 0 && s.Leader() != nil && s.Leader().WholeRuns().AtNoise {
			return
		}
	}
}

// subspaces look at the past and the future at the rows' own rate, and at slower ones.
func (s *search) subspaces(line dynamics.DelayLine, order int) []*subspace {
	const mostColumns, longestHorizon, shortHorizon, slower = 256, 80, 12, 6
	series := tapped(s.table.Series, line)
	outputs := len(series.Outputs)
	horizon := max(1, min(longestHorizon, mostColumns/(outputs+len(line.Taps))))
	if s.Order > 0 {
		horizon = max(horizon, 5*s.Order/4/outputs+1)
	}
	strides := []int{1}
	for _, stride := range []int{series.Stride, slower * series.Stride} {
		if 8*stride <= series.Longest() {
			strides = append(strides, stride)
		}
	}
	all := make([]*subspace, len(strides))
	parallel.For(len(all), func(i int) {
		if i == 0 {
			all[i] = newSubspace(series, 1, horizon, order)
		} else {
			all[i] = newSubspace(series, strides[i], min(horizon, shortHorizon), order)
		}
	})
	return all
}

// grown gives the last system, or an empty one, lags up to an order: slow ones, and then faster ones.
func grown(last *solution, empty system, order, rows int) (starts []system) {
	if last != nil {
		empty = last.system
	}
	for _, slowest := range []float64{4 / float64(rows), 2 / math.Sqrt(float64(rows))} {
		start := empty.clone()
		for added := 0.0; start.order() < order; added++ {
			start = start.withLag(-math.Pow(slowest, 1-added/float64(order)))
		}
		starts = append(starts, start)
	}
	return starts
}

// vary tries one change at a time to the leader.
func (s *search) vary() {
	attempt := func(steps int, change func(c *candidate)) bool {
		c := s.found[s.Leader()]
		own := *c.solution
		c.solution = &own
		change(&c)
		if s.job.Context.Err() != nil {
			return false
		}
		found := c.fit.best(steps, c.system)
		return found != nil && s.try(found, c.fit) == s.Leader()
	}
	// ahead lets the next entry take the lead by being about as good as the leader.
	ahead := func(steps int, change func(c *candidate)) {
		leader, count := s.Leader(), len(s.Entries)
		if attempt(steps, change); len(s.Entries) > count {
			s.Entries = []*recipe.Entry{s.Entries[count], leader}
		}
	}
	if c := s.found[s.Leader()]; s.Delays == nil && longest(c.line) > 0 {
		ahead(quickSteps, func(c *candidate) { c.solution = c.fit.settleDelays(c.solution) })
	}
	if s.found[s.Leader()].direct && s.FeedThrough == nil {
		ahead(quickSteps, func(c *candidate) { c.system = c.reshaped(func(next *system) { next.direct = false }) })
	}
	// Short windows suit a system that is knocked about, or whose phase no linear one can keep.
	shorter := func(c *candidate) { c.fit.length = min(c.fit.length, c.fit.series.Longest()) / 4 }
	for c := s.found[s.Leader()]; min(c.fit.length, c.fit.series.Longest())*c.outputs > 16*c.order() && attempt(quickSteps, shorter); {
		c = s.found[s.Leader()]
	}
	if c := s.found[s.Leader()]; slices.ContainsFunc(c.modes, func(m mode) bool { return c.poles()[m.at] == 0 }) {
		const mostGrowth = 20 // e-foldings in a window
		attempt(thoroughSteps, func(c *candidate) { c.fit.growth = mostGrowth / float64(min(c.fit.length, c.fit.series.Longest())) })
	}
	if s.Entries = []*recipe.Entry{s.Winner()}; !s.Leader().Exact {
		ahead(thoroughSteps, func(c *candidate) { c.fit = thorough(c.fit, c.solution) })
	}
}

func (s *search) try(found *solution, fit outputError) *recipe.Entry {
	entry := s.table.Enter(s.model(found, fit))
	s.found[entry] = candidate{found, fit}
	s.Add(entry)
	return entry
}

// model is a solution as graph code.
func (s *search) model(found *solution, fit outputError) *recipe.Model {
	const settling = 128 // rows of history, after the delays have filled
	series, n := fit.series, found.order()
	dt := s.table.Interval() / series.Unit
	// Each mode drifts so as to keep up an error of the size that the simulation has.
	drift, shown := make([]float64, n), make([]float64, found.outputs)
	for _, mode := range found.modes {
		kept := math.Exp(2 * min(found.poles()[mode.at], -1/float64(fit.length)))
		copy(drift[mode.at:], recipe.Same(found.Drift()*math.Sqrt(1-kept), mode.size))
	}
	if found.inverse() != nil {
		for i, c := range found.c() {
			shown[i%found.outputs] = math.Hypot(shown[i%found.outputs], c*drift[i/found.outputs])
		}
		drift = nil
	}
	m := s.table.NewModel(Name, func(rows int) nets.Dynamics { return newModal(found, series.Turns(), rows, dt) }, series.Unit, found.Noise, shown)
	m.AddPart("modes", recipe.Same(1, len(drift)), recipe.Same(1, len(drift)), drift)
	m.AddDelayLine(found.line, 0)
	m.Direct, m.Header.History = nets.FeedThrough(m.Dynamics.(*modal).direct), int(float64(longest(found.line)+settling*min(series.Stride, 4))/dt)
	// The scale of each mode is arbitrary, and so is its offset.
	m.Detail, m.Constants = found.describe(series), len(found.weights)-2*n
	m.Cores = func() []recipe.Core { return s.cores(found, fit) }
	m.Refit = func(all *sequence.Series) *recipe.Model {
		again := thorough(fit, found)
		again.series = all
		if refitted := again.best(quickSteps, found.system); refitted != nil {
			return s.model(refitted, again)
		}
		return nil
	}
	return m
}

func (s system) describe(series *sequence.Series) string {
	parts := []string{fmt.Sprint("order ", s.order())}
	for _, tap := range s.line.Taps {
		if tap.Ticks > 0 {
			parts = append(parts, fmt.Sprintf("%s delayed %.4g s", series.Inputs[tap.Input].Name, float64(tap.Ticks)*s.line.Tick*series.Unit))
		}
	}
	if s.direct {
		parts = append(parts, "feed-through")
	}
	return strings.Join(parts, ", ")
}
