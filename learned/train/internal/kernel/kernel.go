// Package kernel is kernel ridge regression of the next row on the last few:
//
//	y[k+1] = y[k] + W·a + Σᵢ wᵢ·exp(−‖a − cᵢ‖²/σ²) + D·u[k+1],
//
// where a lists L lags of the outputs and inputs. The centres cᵢ are a sample of the training rows,
// as in the subset of regressors of Rasmussen and Williams, Gaussian Processes for Machine Learning.
// The judge chooses L, σ, the ridge, and how far a is whitened.
package kernel

import (
	"fmt"
	"math"
	"slices"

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
	stride, lags, centres int
	// width is σ² over the total variance of a.
	width, ridge float64
	// whitening is 0 for a as it is, and 1 for the same variance in every direction.
	whitening float64
	direct    bool
}

// Fit changes one choice at a time, for as long as the judge finds the regression better.
func Fit(j *recipe.Job, t *recipe.Table, settings Settings) (*recipe.Entry, error) {
	const mostVariables, fewCentres, manyCentres = 100, 250, 1000
	series := t.Series
	if slices.Max(series.Turns()) > 0 {
		return nil, recipe.Unsuited("an angle wraps")
	}
	j.Announce("kernel regression")
	search, tried := recipe.NewSearch(), map[design]bool{}
	best := design{stride: series.Stride, lags: max(1, settings.Lags), centres: fewCentres, width: 2, ridge: 1e-8, direct: len(series.Inputs) > 0}
	// A regression serves every ridge, so the latest is kept.
	var latest *regression
	try := func(d design) bool {
		if tried[d] || len(search.Entries) > 0 && (j.Context.Err() != nil || search.Leader() != nil && search.Leader().Exact) {
			return false
		}
		tried[d] = true
		if latest == nil || !latest.serves(d) {
			latest = newRegression(series, d)
		}
		m := model(t, latest, d)
		better := m != nil && search.Add(t.Enter(m))
		if better {
			best = d
		}
		return better
	}
	// walk repeats a change until it has failed so many times in a row, or reports false.
	walk := func(patience int, change func(d *design) bool) {
		for d, idle := best, 0; idle < patience && change(&d); idle++ {
			if try(d) {
				idle = -1
			}
		}
	}
	ridges := func() {
		walk(1, func(d *design) bool { d.ridge /= 100; return d.ridge > 1e-15 })
		walk(1, func(d *design) bool { d.ridge *= 100; return d.ridge < 1 })
	}
	lags := func() {
		walk(2, func(d *design) bool {
			d.lags *= 2
			return settings.Lags == 0 && d.lags*(len(series.Outputs)+len(series.Inputs)) <= mostVariables
		})
	}

	try(best)
	lags()
	walk(1, func(d *design) bool { d.stride /= 2; return d.stride > 0 })
	ridges()
	whiten := func() {
		walk(1, func(d *design) bool { d.whitening += 0.25; return d.whitening <= 1 })
	}
	whiten()
	walk(1, func(d *design) bool { d.width *= 4; return d.width < 100 })
	walk(1, func(d *design) bool { d.width /= 4; return d.width > 0.01 })
	lags()
	whiten()
	if leader := search.Leader(); leader != nil && t.WithinReach(leader) {
		walk(1, func(d *design) bool { d.centres *= 4; return d.centres <= manyCentres && d.centres/4 < series.Len() })
		ridges()
	}
	if winner := search.Winner(); winner != nil && best.direct {
		// Feed-through stays only if it earns its place.
		without := best
		without.direct = false
		if m := model(t, newRegression(series, without), without); m != nil {
			search.Entries = []*recipe.Entry{t.Enter(m), winner}
		}
	}
	return search.Result()
}

// model solves a regression, which may be nil, with a design's ridge. It is nil if that fails.
func model(t *recipe.Table, r *regression, d design) *recipe.Model {
	if r == nil {
		return nil
	}
	narx, errors, ok := r.solve(d.ridge)
	if !ok || math.IsNaN(slices.Max(errors.Total)) {
		return nil
	}
	m := t.NewNARX(Name, r.grid, narx, errors.Noise)
	m.Cores = func() []recipe.Core { return []recipe.Core{shooting.LagCore(r.grid, d.stride, narx, nil)} }
	m.Detail = fmt.Sprintf("%d centres on %s", len(r.centres), recipe.Counted(d.lags, "lag"))
	m.Refit = func(all *sequence.Series) *recipe.Model { return model(t, newRegression(all, d), d) }
	return m
}
