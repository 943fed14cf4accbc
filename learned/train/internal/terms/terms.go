// Package terms finds a short sum of polynomial and trigonometric terms, as SINDy does (Brunton,
// Proctor and Kutz, PNAS 113, 2016), for a flow or for a map:
//
//	y′ = Σ w·term(y, u),  or  y[k+1] = y[k] + Σ w·term(y[k], y[k−1], …, u[k], u[k−1], …) + D·u[k+1].
//
// Stepwise regression chooses the terms. Their coefficients are then fitted again through the
// integrator, by the simulation error, which takes out the bias of noise and of quadrature.
package terms

import (
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
	"github.com/doppel/doppel/learned/train/internal/shooting"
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
	const weakSteps = 6
	series, degrees := t.Series, []int{2, 3}
	if settings.Degree > 0 {
		degrees = []int{settings.Degree}
	}
	if newLibrary(series, 1, degrees[0]) == nil {
		return nil, recipe.Unsuited(fmt.Sprintf("%d columns have too many products", len(series.Outputs)+len(series.Inputs)))
	}
	j.Announce("selecting terms")
	s := &search{job: j, table: t, Ranking: recipe.NewSearch(), found: map[*recipe.Entry]candidate{}}
	stride := (series.Stride + 1) / 2
	rows := at(series, candidate{stride: stride})
	for _, degree := range degrees {
		if l := newLibrary(series, 1, degree); l != nil && !s.done() {
			// A longer bump averages more noise away, and a short log has room for few.
			steps := max(1, min(weakSteps, rows.Longest()/16))
			s.tryAll(flowEquations(rows, l, steps).choose(l), candidate{stride: stride, substeps: 1, length: shortWindow})
		}
	}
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
	return s.Result()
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
	c.sum = c.pruned(at(s.table.Series, c), max(1, c.lags))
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
	kept := &sum{library: s.library, outputs: s.outputs, coefficients: new(nets.Weight)}
	for i, summand := range s.summands {
		if !(sizes[i] < negligible*largest[summand.output]) {
			kept.summands, kept.coefficients.Values = append(kept.summands, summand), append(kept.coefficients.Values, s.coefficients.Values[i])
		}
	}
	return kept.clone()
}

// fit minimises a candidate's simulation error, and gives its model, or nil if it blows up.
func (s *search) fit(c candidate, whole *sequence.Series, e effort) (*recipe.Model, candidate) {
	series := at(whole, c)
	if c.sum = c.clone(); c.direct != nil {
		c.direct = &nets.Weight{Shape: c.direct.Shape, Values: slices.Clone(c.direct.Values)}
	}
	outputs, lags := len(series.Outputs), max(1, c.lags)
	narx := dynamics.NARX{Code: outputs, Inputs: len(series.Inputs), Lags: lags, Next: c.sum, Direct: c.direct}
	var motion nets.Dynamics = narx
	if c.lags == 0 {
		motion = flow{c.sum, series.Turns()}
	}
	p := shooting.Problem{Step: motion.Step, Output: narx.Output, Weights: motion.Weights(), Substeps: c.substeps, Series: series, Free: lags * outputs, Earlier: c.errors}
	p.Windows, p.Starts = shooting.LagWindows(series, lags, c.length, e.rows, c.direct)
	result, err := p.Minimise(s.job.Context, e.steps)
	if err != nil || math.IsInf(result.Loss, 1) {
		s.err = err
		return nil, c
	}
	c.errors = result.Errors

	var m *recipe.Model
	// The model's part of the error builds up over a window.
	drift := recipe.Same(max(result.Drift(), slices.Min(result.Noise)/10)/math.Sqrt(float64(c.length)), outputs)
	if c.lags == 0 {
		m = s.table.NewModel(Name, func(int) nets.Dynamics { return motion }, series.Unit, result.Noise, drift)
		m.Header.MaxStep, m.Header.History = series.Unit/float64(c.substeps), 2*shortWindow*c.stride
		m.Detail = "a flow of " + recipe.Counted(len(c.summands), "term")
	} else {
		m = s.table.NewNARX(Name, series, narx, result.Noise)
		m.Detail = fmt.Sprintf("a map of %s on %s", recipe.Counted(len(c.summands), "term"), recipe.Counted(lags, "lag"))
	}
	m.Cores = func() []recipe.Core {
		core := shooting.LagCore(series, c.stride, narx, motion.Weights())
		if c.lags == 0 {
			core.Step = func(s *nets.Scope, y, input *graph.Node) *graph.Node {
				for range c.substeps {
					y = motion.Step(s, y, s.Row([]float32{1 / float32(c.substeps)}), input)
				}
				return y
			}
		}
		return []recipe.Core{core}
	}
	m.Refit = func(all *sequence.Series) *recipe.Model {
		refitted, _ := s.fit(c, all, thorough)
		return refitted
	}
	return m, c
}
