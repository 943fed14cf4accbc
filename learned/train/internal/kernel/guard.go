package kernel

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// guard puts a rough map behind the best polynomial of a system with no inputs, or one that overflows under
// held inputs. A polynomial is exact on the data and wild just beside them, so sooner or later a rare state throws it off.
// The rough map is trained with noise, and is the one that best survives a start from a short history. With inputs it is
// linear, so that it is stable everywhere if it is anywhere.
func (s *search) guard() {
	const near = 1.1
	fine, degrees := s.Leader(), []int{radial, 3}
	if fine == nil || fine.Exact || s.best.degree == radial || s.table.IsOfField() || s.done() {
		return
	}
	if len(s.table.Series.Inputs) > 0 {
		if degrees = []int{1}; !fine.Overflows() {
			return
		}
	}
	sound := func(e *recipe.Entry) bool { return e.WholeRuns().RunsAway == "" && !e.Overflows() }
	var best *recipe.Entry
	d := s.best
	for _, degree := range degrees {
		for _, jitter := range []float64{0.003, 0.03} {
			rough := design{stride: d.stride, lags: d.lags, degree: degree, size: fewFunctions, width: 0.5, ridge: 1, jitter: jitter}
			if m := model(s.table, newRegression(s.table.Series, rough), rough); m != nil {
				if e := s.table.Enter(m); e.Built != nil && (best == nil || e.Cold < best.Cold) && sound(e) {
					best, d.guard = e, &rough
				}
			}
		}
	}
	if best == nil {
		return
	}
	if m := model(s.table, newRegression(s.table.Series, d), d); m != nil {
		if e := s.table.Enter(m); e.Error() < near*fine.Error() && sound(e) {
			s.Entries, s.best = []*recipe.Entry{e}, d
		}
	}
}

// guarded is a fine map where it is within a limit of a rough one, and the rough one where they are twice that apart.
type guarded struct {
	fine, rough dynamics.NARX
	limits      []float32
}

// guardedBy sets each output's limit to twice the most by which the maps differ on the data. It reports false if it cannot.
func (r *regression) guardedBy(d design, fine dynamics.NARX) (dynamics.NARX, bool) {
	const rows = 4096
	behind := newRegression(r.series, d)
	if behind == nil {
		return fine, false
	}
	rough, _, ok := behind.solve(d.ridge)
	if !ok {
		return fine, false
	}
	g, places := &guarded{fine, rough, make([]float32, fine.Code)}, r.grid.Places(d.lags-1, 1, rows)
	columns := r.grid.Lags(places, d.lags)
	lags := &numeric.Table{Width: len(columns), Floats: make([]float32, len(columns)*len(places))}
	for i := range lags.Floats {
		lags.Floats[i] = float32(columns[i%len(columns)][i/len(columns)])
	}
	gaps, err := fit.Map(func(s *nets.Scope, lags *graph.Node) *graph.Node {
		return graph.Abs(graph.Sub(fine.Next.Apply(s, lags), rough.Next.Apply(s, lags)))
	}, lags)
	if err != nil {
		return fine, false
	}
	for i, gap := range gaps.Floats {
		g.limits[i%fine.Code] = max(g.limits[i%fine.Code], 2*gap)
	}
	fine.Next = g
	return fine, true
}

// Weights is those of both maps.
func (g *guarded) Weights() []*nets.Weight { return slices.Concat(g.fine.Weights(), g.rough.Weights()) }

// Apply gives the next row.
func (g *guarded) Apply(s *nets.Scope, lags *graph.Node) *graph.Node {
	rough := g.rough.Next.Apply(s, lags)
	gap := graph.Sub(g.fine.Next.Apply(s, lags), rough)
	within := func(times float64) *graph.Node {
		limits := graph.MulScalar(s.Row(g.limits), times)
		return graph.Min(graph.Max(gap, graph.Neg(limits)), limits)
	}
	return graph.Add(rough, graph.Sub(graph.MulScalar(within(1), 2), within(2)))
}
