package score

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/doppel/doppel/learned/dataset"
)

// This file asks the data, with no model, what forecasts what. Each question is a linear regression
// of the change over a stride of rows on the rows before it.

const (
	// lags is how many rows, a stride apart, a regression looks back on.
	lags = 3
	// A regression takes up to mostSamples, and says nothing from under fewestSamples.
	mostSamples, fewestSamples = 1000, 24
	// mostColumns bounds the outputs and inputs together, since the cost grows as their cube.
	mostColumns = 2 * WidestTable
	// drivingGain is the least share of another column's error that an input explains.
	drivingGain = 0.2
)

var strides = []int{1, 4, 16}

// series is one value for each sample.
type series = []float64

// lagged holds samples of a table whose strides do not overlap. Each series has mean 0.
type lagged struct {
	// past[c] is column c now, and then its change over each earlier stride. Inputs follow outputs.
	past [][]series
	// change[c] is output c's over the next stride, and frozen[c] the sum of its squares before the mean was taken out.
	change []series
	frozen []float64
}

// newLagged takes the samples that have no gaps. It is nil if they are too few, or the columns too many.
func newLagged(set dataset.Set, turns []float64, stride int) *lagged {
	outputs, columns := len(set.Outputs), len(set.Outputs)+len(set.Inputs)
	if columns > mostColumns {
		return nil
	}
	turns = slices.Concat(turns, make([]float64, len(set.Inputs)))
	var samples dataset.Table
	pitch := max(stride, set.Len()/mostSamples+1)
	for _, run := range set.Runs {
		row := func(i int) []float64 { return slices.Concat(run.Outputs.Row(i), run.Inputs.Row(i)) }
		for i := (lags - 1) * stride; i+stride < run.Len(); i += pitch {
			sample := row(i)
			for k := range lags {
				later, earlier := row(i+(1-k)*stride), row(i-k*stride)
				for c := range later {
					sample = append(sample, difference(later[c], earlier[c], turns[c]))
				}
			}
			if complete(sample) {
				appendRow(&samples, sample)
			}
		}
	}
	if samples.Len() < fewestSamples {
		return nil
	}
	column := func(at int) (centred series, squares float64) {
		for i := range samples.Len() {
			centred = append(centred, samples.Row(i)[at])
		}
		squares = floats.Dot(centred, centred)
		floats.AddConst(-stat.Mean(centred, nil), centred)
		return centred, squares
	}
	l := &lagged{past: make([][]series, columns), change: make([]series, outputs), frozen: make([]float64, outputs)}
	for c := range columns {
		for k := range lags + 1 {
			if s, squares := column(k*columns + c); k != 1 {
				l.past[c] = append(l.past[c], s)
			} else if c < outputs {
				l.change[c], l.frozen[c] = s, squares
			}
		}
	}
	return l
}

// span is an orthonormal basis of some series, built by Gram–Schmidt.
type span []series

func spanOf(all ...series) (basis span) {
	for _, s := range all {
		rest := basis.residual(s)
		if length := floats.Norm(rest, 2); length > 1e-7*floats.Norm(s, 2) {
			floats.Scale(1/length, rest)
			basis = append(basis, rest)
		}
	}
	return basis
}

func (basis span) residual(s series) series {
	rest := slices.Clone(s)
	for _, unit := range basis {
		floats.AddScaled(rest, -floats.Dot(rest, unit), unit)
	}
	return rest
}

// misfit is the sum of squares that a least-squares fit of s leaves, not counting rounding.
func (basis span) misfit(s series) float64 {
	rest := basis.residual(s)
	return floats.Dot(rest, rest) + 1e-10*floats.Dot(s, s)
}

// gain is the share of the misfit before that is gone after so many more terms were fitted to so many
// samples, or 0 if chance could do as much. By chance n·ln(before/after) is about χ² with a degree for each term.
func gain(before, after float64, terms, samples int) float64 {
	if float64(samples-terms)*math.Log(before/after) > 3*float64(terms)+20 {
		return 1 - after/before
	}
	return 0
}

// looksLikeInput reports whether an output's past helps to forecast another output far more than all
// the others' pasts help to forecast it: that is, whether Granger causality runs only away from it.
// A position and its rate are states, whatever drives them.
func looksLikeInput(set dataset.Set, turns []float64, output int) bool {
	column := set.Outputs[output]
	if column.RateOf != "" || slices.ContainsFunc(set.Outputs, func(c dataset.Column) bool { return c.RateOf == column.Name }) {
		return false
	}
	drives, driven := 0.0, 0.0
	for _, stride := range strides {
		l := newLagged(set, turns, stride)
		if l == nil || len(l.change[0]) < 2*lags*len(l.past) {
			continue
		}
		n, own, others := len(l.change[0]), l.past[output], slices.Concat(slices.Delete(slices.Clone(l.past), output, output+1)...)
		without, all := spanOf(others...), spanOf(slices.Concat(others, own)...)
		for c, change := range l.change {
			if c == output {
				driven = max(driven, gain(spanOf(own...).misfit(change), all.misfit(change), len(others), n))
			} else {
				drives = max(drives, gain(without.misfit(change), all.misfit(change), lags, n-len(others)))
			}
		}
	}
	return drives > drivingGain && driven < drives/3
}

// isStepped reports whether an output mostly repeats its last value, and jumps when it does not, as a
// setting does. A coarse sensor repeats too, but then moves by a small part of its range.
func isStepped(set dataset.Set, output int) bool {
	var jumps average
	all := noExtents(1)[0]
	for _, run := range set.Runs {
		for i := 1; i < run.Len(); i++ {
			v := run.Outputs.Row(i)[output]
			if all.include(v); v != run.Outputs.Row(i - 1)[output] {
				jumps.add(math.Abs(v - run.Outputs.Row(i - 1)[output]))
			}
		}
	}
	return 2*jumps.count < set.Len() && jumps.value() > all.width()/10
}

// isNoise reports whether there are rows enough to tell that no output is forecast better than by its mean or
// its last value: neither by a linear fit, nor by what followed the most similar moment.
func isNoise(set dataset.Set, turns []float64) bool {
	tested := false
	for _, stride := range strides {
		l := newLagged(set, turns, stride)
		if l == nil || len(l.change[0]) < 2*fewestSamples+2*lags*len(l.past) {
			continue
		}
		tested = true
		past, analogues := slices.Concat(l.past...), l.analogues()
		for c, change := range l.change {
			echo, next := make(series, len(change)), make(series, len(change))
			for i, like := range analogues {
				echo[i] = change[like]
			}
			floats.AddTo(next, change, l.past[c][0])
			fit := spanOf(append(slices.Clip(past), echo)...)
			if gain(min(l.frozen[c], floats.Dot(next, next)), fit.misfit(change), len(fit)+1, len(change)) > 0 {
				return false
			}
		}
	}
	return tested
}

// analogues gives for each sample the most similar other one, by every output's value and last change.
// It passes over neighbours in time, which share rows with it.
func (l *lagged) analogues() []int {
	var features []series
	for _, past := range l.past[:len(l.change)] {
		if size := floats.Norm(past[0], 2); size > 0 {
			features = append(features, floats.ScaleTo(make(series, len(past[0])), 1/size, past[0]), floats.ScaleTo(make(series, len(past[1])), 1/size, past[1]))
		}
	}
	nearest := make([]int, len(l.change[0]))
	for i := range nearest {
		least := math.Inf(1)
		for k := range nearest {
			distance := 0.0
			for _, f := range features {
				distance += (f[i] - f[k]) * (f[i] - f[k])
			}
			if distance < least && max(i-k, k-i) > lags {
				least, nearest[i] = distance, k
			}
		}
	}
	return nearest
}
