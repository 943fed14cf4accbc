package train

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// series is a rough path of one coordinate of the state, or an input: a value for each knot of
// each track, scaled, and NaN where it is unknown.
type series [][]float64

// newSeries tabulates value, which may read the values before it in its own track.
func newSeries(tracks []track, value func(track, at int, own []float64) float64) series {
	s := make(series, len(tracks))
	for i, t := range tracks {
		s[i] = make([]float64, t.Len())
		for k := range s[i] {
			s[i][k] = value(i, k, s[i])
		}
	}
	return s
}

// known lists the values that are not NaN. It gives a lone 0 if there are none.
func (s series) known() []float64 {
	if values := slices.DeleteFunc(slices.Concat(s...), math.IsNaN); len(values) > 0 {
		return values
	}
	return []float64{0}
}

// standardise brings the series to a mean of 0 and a spread of 1 over its first tracks, and gives
// those that it had.
func (s series) standardise(tracks int) (mean, spread float64) {
	mean, spread = stat.PopMeanStdDev(s[:tracks].known(), nil)
	spread = max(spread, 1e-3*math.Abs(mean), 1e-12)
	for _, values := range s {
		for k := range values {
			values[k] = (values[k] - mean) / spread
		}
	}
	return mean, spread
}

// guess is a structure's states as they can be worked out with no training, and the plant that
// least squares fits to them.
type guess struct {
	*logs
	structure
	outputs     []format.Channel
	states      []series
	drives      []series
	coordinates []nets.Coordinate
}

func (l *logs) newGuess(st structure) (*guess, error) {
	g := &guess{logs: l, structure: st}
	for j, r := range st.readings {
		c := l.gauges[j].channel(r.period)
		g.outputs = append(g.outputs, c)
		g.add(newSeries(l.tracks, func(i, k int, _ []float64) float64 { return (l.tracks[i].Outputs.Row(k)[j] - c.Offset) / c.Scale }))
		own := &g.coordinates[j]
		own.Period, own.Wraps = r.period/c.Scale, c.Wraps
		if r.idle || own.Pace == 0 && l.gauges[j].low == l.gauges[j].high {
			own.Low, own.High = 0, 0
		}
	}
	for j, c := range l.inputs {
		g.drives = append(g.drives, newSeries(l.tracks, func(i, k int, _ []float64) float64 { return (l.tracks[i].Inputs.Row(k)[j] - c.Offset) / c.Scale }))
	}
	for j, r := range st.readings {
		if v := l.rateOf[j]; v >= 0 {
			rate := g.outputs[v]
			unit := rate.RateGain * rate.Scale
			g.coordinates[v].Rate = &nets.Kinematics{Position: j, Gain: unit * l.unit / g.outputs[j].Scale, Rest: -rate.Offset / rate.Scale, Unit: unit}
		} else if r.rated {
			g.addRate(j)
		}
	}
	for lag := range st.lags {
		if err := g.addLag(lag); err != nil {
			return nil, err
		}
	}
	return g, nil
}

// change is how far a series moves in a unit of time, from knot from to knot to of track i.
func (g *guess) change(s series, i, from, to int) float64 {
	return (s[i][to] - s[i][from]) * g.unit / (g.tracks[i].Times[to] - g.tracks[i].Times[from])
}

// add appends a coordinate that follows a series.
func (g *guess) add(s series) {
	// The forces are learned within the range of the data, and carry on for reach ranges more.
	const reach = 2
	values := s[:g.trainTracks].known()
	low, high := slices.Min(values), slices.Max(values)
	steps := newSeries(g.tracks[:g.trainTracks], func(i, k int, _ []float64) float64 { return g.change(s, i, max(0, k-1), k) }).known()
	g.states = append(g.states, s)
	g.coordinates = append(g.coordinates, nets.Coordinate{
		Pace: math.Hypot(stat.PopMeanStdDev(steps, nil)), Low: low - reach*(high-low), High: high + reach*(high-low),
	})
}

// addRate appends the rate of output j, guessed by central differences.
func (g *guess) addRate(j int) {
	s := newSeries(g.tracks, func(i, k int, own []float64) float64 {
		return g.change(g.states[j], i, max(0, k-1), min(k+1, len(own)-1))
	})
	mean, spread := s.standardise(g.trainTracks)
	g.add(s)
	g.coordinates[len(g.states)-1].Rate = &nets.Kinematics{Position: j, Gain: spread, Rest: -mean / spread, Unit: spread * g.outputs[j].Scale / g.unit}
}

// addLag appends a hidden coordinate, guessed to lag behind an input or another coordinate, as a
// tank does behind its pump. It takes the lag that best explains how the outputs move. The
// first lags follow inputs, if there are any.
func (g *guess) addLag(number int) error {
	const mostSources = 12
	sources := slices.Clone(g.drives)
	for i, c := range g.coordinates {
		if number >= len(g.drives) && c.Period == 0 && c.Low < c.High {
			sources = append(sources, g.states[i])
		}
	}
	best, least := newSeries(g.tracks, func(int, int, []float64) float64 { return 0 }), math.Inf(1)
	for _, source := range sources[:min(len(sources), mostSources)] {
		for _, steps := range []float64{2, 6, 18} {
			s := g.lagged(source, steps)
			with := *g
			with.states, with.coordinates = slices.Clone(g.states), slices.Clone(g.coordinates)
			with.add(s)
			_, misfit, err := with.fitTerms()
			if err != nil {
				return err
			}
			if misfit < least {
				best, least = s, misfit
			}
		}
	}
	g.add(best)
	return nil
}

// lagged is the source through a first-order filter with a time constant of the given steps.
func (g *guess) lagged(source series, steps float64) series {
	s := newSeries(g.tracks, func(i, k int, own []float64) float64 {
		if k == 0 || math.IsNaN(own[k-1]) {
			return source[i][k]
		}
		dt := (g.tracks[i].Times[k] - g.tracks[i].Times[k-1]) / g.unit
		return own[k-1] - math.Expm1(-dt/steps)*(source[i][k-1]-own[k-1])
	})
	s.standardise(g.trainTracks)
	return s
}

// fitTerms gives the sum of terms that best gives the change over each step from the state midway
// through it. The misfit is the sum of the logarithms of what is left, for all but the lags.
func (g *guess) fitTerms() (p *nets.Plant, misfit float64, err error) {
	const samples = 3000
	n := len(g.states)
	p = nets.NewPlant(g.coordinates, len(g.gauges), len(g.drives), g.substeps)
	points, changes := &fit.Table{Width: n + len(g.drives)}, &fit.Table{Width: n}
	for s := range min(samples, len(g.pairs)) {
		at := g.pairs[s*len(g.pairs)/min(samples, len(g.pairs))]
		i, k := int(at.track), int(at.at)
		if slices.ContainsFunc(g.states, func(x series) bool { return math.IsNaN(x[i][k] + x[i][k+1]) }) {
			continue
		}
		for c, x := range g.states {
			midway := (x[i][k] + x[i][k+1]) / 2
			if period := g.coordinates[c].Period; period > 0 {
				midway = math.Remainder(midway, period)
			}
			points.Floats = append(points.Floats, float32(midway))
			changes.Floats = append(changes.Floats, float32(g.change(x, i, k, k+1)/max(g.coordinates[c].Pace, 1e-30)))
		}
		for _, u := range g.drives {
			points.Floats = append(points.Floats, float32(u[i][k]))
		}
	}
	terms, err := fit.Map(func(s *nets.Scope, rows *graph.Node) *graph.Node {
		_, all := p.Terms(s, nets.Columns(rows, 0, n), trailing(rows, n))
		return all
	}, points)
	if err != nil {
		return nil, 0, err
	}
	for _, left := range regress(p.Sum, terms, changes)[:len(g.gauges)+g.rates()] {
		misfit += math.Log(left + 1e-3)
	}
	return p, misfit, nil
}

// trailing is the columns of x from a first one on, or nil if there are none.
func trailing(x *graph.Node, from int) *graph.Node {
	if from == x.Shape().Dim(-1) {
		return nil
	}
	return nets.Columns(x, from, x.Shape().Dim(-1))
}

// regress sets a layer to map x to y by ridge regression, and gives the typical error of each of
// y's columns. It fits again with less weight on the rows that it misses by far, such as knocks.
// The ridge is in proportion to the error, as a prior of unit spread on each weight makes it.
func regress(layer nets.Dense, x, y *fit.Table) []float64 {
	const rounds, outlying = 3, 2
	rows, width := x.Len(), x.Width+1
	errors := slices.Repeat([]float64{0.3}, y.Width)
	if rows == 0 {
		return errors
	}
	weights := slices.Repeat([]float64{1}, rows)
	a, b := mat.NewDense(rows, width, nil), mat.NewDense(rows, y.Width, nil)
	for range rounds {
		for i, w := range weights {
			for j, v := range x.Row(i) {
				a.Set(i, j, w*float64(v))
			}
			for j, v := range y.Row(i) {
				b.Set(i, j, w*float64(v))
			}
			a.Set(i, x.Width, w)
		}
		var normal, projected, solution, missed mat.Dense
		normal.Mul(a.T(), a)
		projected.Mul(a.T(), b)
		for j := range width {
			normal.Set(j, j, normal.At(j, j)+10*math.Pow(stat.Mean(errors, nil), 2)+1e-7*float64(rows))
		}
		if solution.Solve(&normal, &projected) != nil {
			break
		}
		for i, v := range solution.RawMatrix().Data {
			if i < len(layer.Matrix.Values) {
				layer.Matrix.Values[i] = float32(v)
			} else {
				layer.Bias.Values[i-len(layer.Matrix.Values)] = float32(v)
			}
		}
		missed.Mul(a, &solution)
		missed.Sub(&missed, b)
		clear(errors)
		misses := make([]float64, rows)
		for i, w := range weights {
			for j, e := range missed.RawRowView(i) {
				errors[j] += math.Abs(e/w) / float64(rows)
				misses[i] += math.Abs(e / w)
			}
		}
		usual := outlying*stat.Mean(misses, nil) + 1e-12
		for i, miss := range misses {
			weights[i] = min(1, usual/miss)
		}
	}
	return errors
}
