// Package kernel is kernel ridge regression of the next row on the last few:
//
//	y[k+1] = y[k] + W·a + Σᵢ wᵢ·φᵢ(a) + D·u[k+1],
//
// where a is the principal components of L lags of the outputs and inputs. With a radial kernel,
// φᵢ is √(1 + ‖a − cᵢ‖²/σ²) round a sample cᵢ of the training rows, as in the subset of regressors of
// Rasmussen and Williams, Gaussian Processes for Machine Learning. With a polynomial kernel, the φᵢ
// are the products of the leading components. The judge chooses the kernel, L and the ridge.
package kernel

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
	"github.com/doppel/doppel/learned/train/internal/shooting"
)

// Name is the recipe's value of the key dynamics.
const Name = "kernel"

// Settings force choices that are otherwise the judge's.
type Settings struct {
	// Lags is L.
	Lags int `toml:"lags"`
}

const mostLags = 64

// Check reports the first setting that cannot be used.
func (s Settings) Check() error { return recipe.Within("lags", s.Lags, mostLags) }

// design is the choices that make one regression.
type design struct {
	// A step is stride rows of the series.
	stride, lags int
	// degree is a polynomial's, or radial. size is the most functions φ.
	degree, size int
	// width is σ² over the total variance of a, and ridge a multiple of the likeliest one.
	width, ridge float64
	// whitening is 0 for a as it is, and 1 for the same variance in every direction.
	whitening float64
	// jitter is the noise that is added to the lags of the outputs, in their scales.
	jitter float64
	// guard, if set, is a rough map that takes over where this one goes wild.
	guard  *design
	direct bool
	// parameters is how many the map varies with, if it is of that kind, and floor the least ridge on any weight.
	parameters int
	floor      float64
}

const (
	radial = 0
	// ridgeStep is the factor between the ridges that are tried.
	ridgeStep = 30
	// The sizes that are tried.
	fewFunctions, manyFunctions = 250, 1000
)

// search changes one choice at a time, for as long as the judge finds the regression better.
type search struct {
	Settings
	job   *recipe.Job
	table *recipe.Table
	*recipe.Ranking
	best  design
	tried map[design]bool
	// latest is kept since it serves every ridge.
	latest *regression
}

// Fit searches with each kernel, and goes on with those that are near the better.
func Fit(j *recipe.Job, t *recipe.Table, settings Settings) (*recipe.Entry, error) {
	series := t.Series
	if slices.Max(series.Turns()) > 0 {
		return nil, recipe.Unsuited("an angle wraps")
	}
	j.Announce("kernel regression")
	varying := Varying(j, t)
	if varying != nil && settings.Lags <= 1 && varying.Error() < fineField && varying.WholeRuns().RunsAway == "" {
		return varying, nil
	}
	var searches []*search
	for _, d := range []design{{degree: 3, width: 1}, {degree: radial, width: 0.5}} {
		d.stride, d.lags, d.size, d.ridge, d.direct = series.Stride, max(1, settings.Lags), fewFunctions, 1, len(series.Inputs) > 0
		if d.floor = floorOf(t); d.degree != radial {
			d.size = cubicSize(t)
		}
		searches = append(searches, &search{Settings: settings, job: j, table: t, Ranking: recipe.NewSearch(), best: d, tried: map[design]bool{}})
	}
	// leader is the search that has the best entry after all have taken a stage.
	leader := func(stage func(*search)) *search {
		parallel.For(len(searches), func(i int) { stage(searches[i]) })
		return slices.MinFunc(searches, func(a, b *search) int { return cmp.Compare(a.error(), b.error()) })
	}
	first := leader((*search).begin)
	const lead = 3
	searches = slices.DeleteFunc(searches, func(s *search) bool { return s != first && (first.done() || t.Quick || s.error() > lead*first.error()) })
	s := leader((*search).shape)
	s.finish()
	for _, other := range searches {
		if other != s {
			s.Entries = append(s.Entries, other.Entries...)
		}
	}
	if varying != nil && settings.Lags <= 1 {
		s.Entries = slices.Insert(s.Entries, 0, varying)
	}
	return s.Result()
}

// error is that of the best entry whose long runs stay in range.
func (s *search) error() float64 {
	if winner := s.Winner(); winner != nil && winner.WholeRuns().RunsAway == "" {
		return winner.Error()
	}
	return 1
}

func (s *search) done() bool {
	return len(s.Entries) > 0 && s.job.Context.Err() != nil || s.Leader() != nil && (s.Leader().Exact || s.table.IsOfField() && s.error() < fineField)
}

// begin finds the lags and the stride.
func (s *search) begin() {
	first := s.best
	// The search on a field ends at the first fine map, which is to be the simplest.
	if quadratic := first; s.table.IsOfField() && first.degree != radial {
		quadratic.degree = 2
		s.try(quadratic)
	}
	s.try(first)
	s.walkLags()
	s.walk(1, func(d *design) bool { d.stride /= 2; return d.stride > 0 })
	s.walkRidges()
}

// shape finds the kernel's own settings.
func (s *search) shape() {
	if s.best.degree == radial {
		s.walk(1, func(d *design) bool { d.width *= 4; return d.width < 100 })
		s.walk(1, func(d *design) bool { d.width /= 4; return d.width > 0.01 })
		s.walk(1, func(d *design) bool { d.whitening += 0.25; return d.whitening <= 1 })
	} else {
		const highestDegree = 7
		s.walk(1, func(d *design) bool { d.degree--; return d.degree == 2 })
		s.walk(1, func(d *design) bool { d.degree += 2; return d.degree > 4 && d.degree <= highestDegree })
	}
	s.walkLags()
}

// finish takes the costliest steps.
func (s *search) finish() {
	if leader := s.Leader(); leader != nil && s.table.WithinReach(leader) {
		s.walk(1, func(d *design) bool {
			d.size *= 2
			return d.size <= s.mostFunctions() && d.size/2 < s.table.Series.Len()
		})
		// More lags of a polynomial need more of their components.
		if d := s.best; d.degree != radial {
			d.lags, d.size = 2*d.lags, max(d.size, min(2*d.size, s.mostFunctions()))
			if s.allows(d.lags) {
				s.try(d)
			}
		}
		s.walkRidges()
		// Noise does nothing unless it is more than the map already misses by.
		missed := slices.Max(s.Leader().Header.Filter.Measurement)
		s.walk(1, func(d *design) bool { d.jitter = max(4*missed, 10*d.jitter); return d.jitter < 0.05 })
		s.guard()
	}
	if winner := s.Winner(); winner != nil && s.best.direct {
		// Feed-through stays only if it earns its place.
		without := s.best
		without.direct = false
		if m := model(s.table, newRegression(s.table.Series, without), without); m != nil {
			s.Entries = []*recipe.Entry{s.table.Enter(m), winner}
		}
	}
}

func (s *search) mostFunctions() int { return int(manyFunctions * min(1, s.job.Effort())) }

func (s *search) walkRidges() {
	s.walk(1, func(d *design) bool { d.ridge /= ridgeStep; return d.ridge > leastRidge })
	s.walk(1, func(d *design) bool { d.ridge *= ridgeStep; return d.ridge < 1/leastRidge })
}

func (s *search) walkLags() {
	s.walk(2, func(d *design) bool { d.lags *= 2; return s.allows(d.lags) })
}

// allows reports whether the search may try so many lags.
func (s *search) allows(lags int) bool {
	const mostVariables, searchedLags = 100, 32
	return s.Lags == 0 && lags <= searchedLags && lags*(len(s.table.Series.Outputs)+len(s.table.Series.Inputs)) <= mostVariables
}

// walk repeats a change until it has failed so many times in a row, or reports false.
func (s *search) walk(patience int, change func(d *design) bool) {
	for d, idle := s.best, 0; idle < patience && change(&d); idle++ {
		if s.try(d) {
			idle = -1
		}
	}
}

// try reports whether a design takes the lead.
func (s *search) try(d design) bool {
	if s.tried[d] || s.done() {
		return false
	}
	s.tried[d] = true
	if s.latest == nil || !s.latest.serves(d) {
		s.latest = newRegression(s.table.Series, d)
	}
	m := model(s.table, s.latest, d)
	better := m != nil && s.Add(s.table.Enter(m))
	if better {
		s.best = d
	}
	return better
}

// model solves a regression, which may be nil, with a design's ridge. It is nil if that fails.
func model(t *recipe.Table, r *regression, d design) *recipe.Model {
	if r == nil {
		return nil
	}
	narx, errors, ok := r.solve(d.ridge)
	if ok && d.guard != nil {
		narx, ok = r.guardedBy(*d.guard, narx)
	}
	if !ok {
		return nil
	}
	m := t.NewNARX(Name, r.grid, narx, errors.Noise)
	m.Cores = func() []recipe.Core { return []recipe.Core{shooting.LagCore(r.grid, d.stride, narx, nil)} }
	m.Detail = fmt.Sprintf("%s on %s", r.basis, words.Count(d.lags, "lag"))
	m.Refit = func(all *sequence.Series) *recipe.Model { return model(t, newRegression(all, d), d) }
	return m
}
