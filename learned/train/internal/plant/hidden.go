package plant

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// addLags appends a hidden coordinate for each input, guessed to lag behind it as a tank does
// behind its pump. It takes the time constant that best explains how the outputs move.
func (g *guess) addLags() error {
	best, least := *g, math.Inf(1)
	for _, steps := range []float64{2, 6, 18} {
		with := *g
		with.states, with.coordinates = slices.Clone(g.states), slices.Clone(g.coordinates)
		for _, input := range g.drives {
			with.add(g.lagged(input, steps))
		}
		_, misfit, err := with.fitTerms()
		if err != nil {
			return err
		}
		if !(misfit >= least) {
			best, least = with, misfit
		}
	}
	*g = best
	return nil
}

// lagged is an input through a first-order filter with a time constant of the given steps.
func (g *guess) lagged(input series, steps float64) series {
	s := newSeries(g.Tracks, func(i, k int, own []float64) float64 {
		if k == 0 {
			return input[i][k]
		}
		dt := (g.Tracks[i].Times[k] - g.Tracks[i].Times[k-1]) / g.Unit
		return own[k-1] - math.Expm1(-dt/steps)*(input[i][k-1]-own[k-1])
	})
	s.standardise(g.TrainTracks)
	return s
}

// tap reads a series' mean over the knots from first to last after a given one. A track's end
// values stand for those beyond it, and 0 for a gap.
type tap struct {
	series
	first, last int
}

func (t tap) read(track, at int) float64 {
	values, sum := t.series[track], 0.0
	for k := at + t.first; k <= at+t.last; k++ {
		if x := values[min(max(k, 0), len(values)-1)]; !math.IsNaN(x) {
			sum += x
		}
	}
	return sum / float64(t.last-t.first+1)
}

// tapsOf reads each series over each span between the edges. A span leaves out its second edge.
func tapsOf(all []series, edges ...int) []tap {
	var taps []tap
	for _, s := range all {
		for i := 1; i < len(edges); i++ {
			taps = append(taps, tap{s, edges[i-1], edges[i] - 1})
		}
	}
	return taps
}

// tabulate reads the taps at each knot.
func tabulate(taps []tap, knots []sequence.Knot) *numeric.Table {
	t := &numeric.Table{Width: len(taps)}
	for _, k := range knots {
		for _, tap := range taps {
			t.Floats = append(t.Floats, float32(tap.read(int(k.Track), int(k.At))))
		}
	}
	return t
}

// addHidden appends the structure's hidden coordinates, by subspace identification in the manner
// of N4SID. A state is what the past says about the future. So this regresses future
// outputs on the past, the present and the inputs to come, and takes the principal components of
// the past's share, less what the present already shows.
func (g *guess) addHidden() {
	if g.hidden == 0 {
		return
	}
	var present, outputs []series
	for i, c := range g.coordinates {
		if c.Low == c.High || c.Pace == 0 {
			continue
		}
		present = append(present, g.states[i])
		// A hidden rate is a difference of its position, so it says no more unless that is left out.
		if i < len(g.outputs) || g.roles[c.Rate.Position].ignorable {
			outputs = append(outputs, g.states[i])
		}
	}
	past := tapsOf(slices.Concat(outputs, g.drives), -32, -22, -15, -10, -7, -5, -4, -3, -2, -1, 0)
	now, coming := tapsOf(present, 0, 1), tapsOf(g.drives, 0, 1, 2, 3, 4, 6, 8, 11, 15)
	future := tapsOf(outputs, 1, 2, 3, 4, 6, 8, 11, 15)
	filters := make([][]float64, g.hidden)
	if len(future) > 0 {
		filters = pastFilters(past, now, coming, future, g.sample(), g.hidden)
	}
	taps := slices.Concat(past, now)
	for _, filter := range filters {
		s := newSeries(g.Tracks, func(i, k int, _ []float64) float64 {
			sum := 0.0
			for t, weight := range filter {
				sum += weight * taps[t].read(i, k)
			}
			return sum
		})
		s.standardise(g.TrainTracks)
		g.add(s)
	}
}

// pastFilters gives count weightings of the past taps and then the present ones.
func pastFilters(past, now, coming, future []tap, knots []sequence.Knot, count int) [][]float64 {
	all := slices.Concat(past, now, coming)
	forecast := nets.Dense{Matrix: nets.Zeros(len(all), len(future)), Bias: nets.Zeros(len(future))}
	numeric.Regress(forecast.Matrix.Values, forecast.Bias.Values, tabulate(all, knots), tabulate(future, knots))

	// weights first gives the past's share of the forecast, and then that less the present's part in it.
	weights := numeric.MatrixOf(&numeric.Table{Width: len(future), Floats: forecast.Matrix.Values[:(len(past)+len(now))*len(future)]})
	taps := numeric.MatrixOf(tabulate(all[:len(past)+len(now)], knots))
	var share mat.Dense
	share.Mul(taps, weights)
	shares := &numeric.Table{Width: len(future), Floats: numeric.Singles(share.RawMatrix().Data)}
	shown := nets.Dense{Matrix: nets.Zeros(len(now), len(future)), Bias: nets.Zeros(len(future))}
	numeric.Regress(shown.Matrix.Values, shown.Bias.Values, tabulate(now, knots), shares)
	for i, w := range shown.Matrix.Values {
		weights.RawMatrix().Data[len(past)*len(future)+i] -= float64(w)
	}
	share.Mul(taps, weights)

	filters := make([][]float64, count)
	var components stat.PC
	if components.PrincipalComponents(&share, nil) {
		var directions, all mat.Dense
		components.VectorsTo(&directions)
		all.Mul(weights, &directions)
		for i := range min(count, all.RawMatrix().Cols) {
			filters[i] = mat.Col(nil, i, &all)
		}
	}
	return filters
}
