package plant

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/stat"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// series is a rough path of one coordinate of the state, or an input: a value for each knot of
// each track, scaled, and NaN where it is unknown.
type series [][]float64

// newSeries tabulates value, which may read the values before it in its own track.
func newSeries(tracks []sequence.Track, value func(track, at int, own []float64) float64) series {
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
	*problem
	structure
	outputs     []format.Channel
	states      []series
	drives      []series
	coordinates []Coordinate
}

func (p *problem) newGuess(st structure) (*guess, error) {
	g := &guess{problem: p, structure: st}
	for j, r := range st.roles {
		c := p.Signals[j].Channel(r.turn())
		g.outputs = append(g.outputs, c)
		g.add(newSeries(p.Tracks, func(i, k int, _ []float64) float64 { return (p.Tracks[i].Outputs.Row(k)[j] - c.Offset) / c.Scale }))
		own := &g.coordinates[j]
		own.Period, own.Wraps = r.period/c.Scale, c.Wraps
		if sensor := p.Signals[j]; r.stops && !r.ignorable {
			own.Stops, own.Low, own.High = true, max(own.Low, float64(c.ToTape(sensor.Floor))), min(own.High, float64(c.ToTape(sensor.Ceiling)))
		}
		if r.ignorable || p.Signals[j].Low == p.Signals[j].High {
			own.Low, own.High = 0, 0
		}
	}
	for j, c := range p.Inputs {
		g.drives = append(g.drives, newSeries(p.Tracks, func(i, k int, _ []float64) float64 { return (p.Tracks[i].Inputs.Row(k)[j] - c.Offset) / c.Scale }))
	}
	for j, r := range st.roles {
		if v := p.rateOf[j]; v >= 0 {
			rate := g.outputs[v]
			unit := rate.RateGain * rate.Scale
			g.coordinates[v].Rate = &Kinematics{Position: j, Gain: unit * p.Unit / g.outputs[j].Scale, Rest: -rate.Offset / rate.Scale, Unit: unit}
		} else if r.hiddenRate {
			g.addRate(j)
		}
	}
	if st.lagging {
		return g, g.addLags()
	}
	g.addHidden()
	return g, nil
}

// change is how far a series moves in a unit of time, from knot from to knot to of track i.
func (g *guess) change(s series, i, from, to int) float64 {
	return (s[i][to] - s[i][from]) * g.Unit / (g.Tracks[i].Times[to] - g.Tracks[i].Times[from])
}

// leeway is for how many times the range of the data the forces carry on beyond each end of it.
const leeway = 2

// confineHidden shrinks the hidden coordinates' leeway with the square of the support. A network
// with little may well give them a false equilibrium beyond the data, from which no run would return.
func (g *guess) confineHidden() {
	kept := leeway * g.support() * g.support()
	for i := len(g.states) - g.hidden; i < len(g.states); i++ {
		c := &g.coordinates[i]
		cut := (c.High - c.Low) * (leeway - kept) / (1 + 2*leeway)
		c.Low, c.High = c.Low+cut, c.High-cut
	}
}

// add appends a coordinate that follows a series.
func (g *guess) add(s series) {
	values := s[:g.TrainTracks].known()
	low, high := slices.Min(values), slices.Max(values)
	steps := newSeries(g.Tracks[:g.TrainTracks], func(i, k int, _ []float64) float64 { return g.change(s, i, max(0, k-1), k) }).known()
	g.states = append(g.states, s)
	g.coordinates = append(g.coordinates, Coordinate{
		Pace: math.Hypot(stat.PopMeanStdDev(steps, nil)), Low: low - leeway*(high-low), High: high + leeway*(high-low),
	})
}

// addRate appends the rate of output j, guessed by central differences.
func (g *guess) addRate(j int) {
	s := newSeries(g.Tracks, func(i, k int, own []float64) float64 {
		return g.change(g.states[j], i, max(0, k-1), min(k+1, len(own)-1))
	})
	mean, spread := s.standardise(g.TrainTracks)
	g.add(s)
	g.coordinates[len(g.states)-1].Rate = &Kinematics{Position: j, Gain: spread, Rest: -mean / spread, Unit: spread * g.outputs[j].Scale / g.Unit}
}

// sample is training knots enough for a regression, evenly spaced. Each has another after it.
func (p *problem) sample() []sequence.Knot { return numeric.Spaced(p.pairs, 3000) }

// fitTerms gives the sum of terms that best gives the change over each step from the state midway
// through it. The misfit is the sum of the logarithms of what is left, for the outputs and rates.
func (g *guess) fitTerms() (p *Plant, misfit float64, err error) {
	n := len(g.states)
	p = NewPlant(g.coordinates, len(g.Signals), len(g.drives), g.Substeps)
	points, changes := &numeric.Table{Width: n + len(g.drives)}, &numeric.Table{Width: n}
	for _, at := range g.sample() {
		i, k := int(at.Track), int(at.At)
		if slices.ContainsFunc(g.states, func(x series) bool { return math.IsNaN(x[i][k] + x[i][k+1]) }) {
			continue
		}
		for c, x := range g.states {
			midway := (x[i][k] + x[i][k+1]) / 2
			if own := g.coordinates[c]; own.Period > 0 && own.Low == own.High {
				midway = math.Remainder(midway, own.Period)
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
	for _, left := range numeric.Regress(p.Sum.Matrix.Values, p.Sum.Bias.Values, terms, changes)[:len(g.Signals)+g.rates()] {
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
