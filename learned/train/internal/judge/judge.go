// Package judge scores every contestant the way users will run it: as a twin that starts from
// recorded rows and then runs free over held-out ones, on the recording's own clock and inputs.
package judge

import (
	"math"
	"slices"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// Judge holds the trials that all contestants on one table run. It is safe to share.
type Judge struct {
	recordings []sequence.Recording
	outputs    []format.Channel
	// groups lists the outputs whose errors add: each by itself, or all together if they have one unit.
	// spreads is the root of each group's variance.
	groups  [][]int
	spreads []float64
	// ColdRows is the short history from which every contestant must also start.
	ColdRows int
	trials   []trial
}

// New makes the judge of some recordings. Errors count in the outputs' scales, which with oneUnit
// are taken for one unit.
func New(data dataset.Split, recordings []sequence.Recording, outputs []format.Channel, oneUnit bool, coldRows int) (*Judge, error) {
	own, err := sequence.Standardise(data.Train.Outputs, data.Train.Runs, sequence.OutputsOf)
	if err != nil {
		return nil, err
	}
	j := &Judge{recordings: recordings, outputs: outputs, ColdRows: coldRows, trials: newTrials(recordings, coldRows, len(outputs), longestForecast)}
	for c, channel := range own {
		if channel.Constant {
			continue
		}
		if !oneUnit || len(j.groups) == 0 {
			j.groups, j.spreads = append(j.groups, nil), append(j.spreads, 0)
		}
		last := len(j.groups) - 1
		j.groups[last], j.spreads[last] = append(j.groups[last], c), math.Hypot(j.spreads[last], channel.Scale/outputs[c].Scale)
	}
	return j, nil
}

// OfTrainingRows is the judge of the rows round each piece that was cut out of a recording, in
// pieces of the same length. It has no trials where only whole recordings are held out.
func (j *Judge) OfTrainingRows() *Judge {
	return j.Of(slices.Concat(sequence.Folds(j.recordings)...))
}

// Of is the judge of other pieces of the same recordings.
func (j *Judge) Of(recordings []sequence.Recording) *Judge {
	other := *j
	other.trials = newTrials(recordings, j.ColdRows, len(j.outputs), longestForecast)
	return &other
}

// Within is the judge of forecasts of up to so many rows.
func (j *Judge) Within(rows int) *Judge {
	near := *j
	near.trials = newTrials(j.recordings, j.ColdRows, len(j.outputs), rows)
	return &near
}

// Score is a contestant's typical error, as a share of the outputs' spread, after a short history
// and after the long one that it asks for.
//
// Each forecast is cut into spans that double in length. The error of an output over a span is its
// root mean square, which counts for no more once it is 1. The score is the geometric mean of all
// those, with a span's weight the root of its length. So where forecasts hold, it follows their
// error, and where all must lose phase in the end, it follows how long they stay valid.
type Score struct {
	Cold, Warm float64
	// Exact says that nothing is left but rounding, at least one row ahead.
	Exact bool
	// oneRow says that the short history is one row.
	oneRow bool
}

// Error is what contestants are ranked by. Users often have no more than a short history, so a long
// one must earn its place, and even then one forecast in five is taken to start without it. A
// simulation mostly starts from its initial condition, so for a field four in five are.
func (s Score) Error() float64 {
	// Past hopeless times the other, the error after a short history is chance.
	const cost, hopeless = 1.15, 10
	if s.oneRow || math.IsInf(s.Warm, 1) {
		return min(s.Cold, cost*math.Pow(s.Cold, 0.8)*math.Pow(s.Warm, 0.2))
	}
	return min(s.Cold, cost*s.Warm*math.Pow(min(s.Cold/s.Warm, hopeless), 0.2))
}

// negligible is the error that rounding to float32 builds up in a long run. Less counts as no better.
const negligible = 2e-5

// Score runs all the trials.
func (j *Judge) Score(model *learned.Model) Score {
	// This share of the usual change in a row is within a few roundings of a float32.
	const rounding = 1e-4
	s := Score{oneRow: j.ColdRows == 1}
	var first float64
	info := model.Info()
	s.Cold, first = 1, math.Inf(1)
	parallel.For(2, func(i int) {
		if i == 0 && info.History > j.ColdRows {
			s.Warm = j.Error(model, info.History)
		} else if i == 1 && info.MinHistory <= j.ColdRows {
			s.Cold, first = j.run(model, j.ColdRows)
		}
	})
	if info.History <= j.ColdRows {
		s.Warm = s.Cold
	}
	s.Exact = first < rounding*j.firstChange() || s.Warm < 1.5*negligible
	return s
}

// Error is the typical error of forecasts that start from up to so many rows.
func (j *Judge) Error(model *learned.Model, history int) float64 {
	typical, _ := j.run(model, history)
	return typical
}

// run also gives the mean error of the first row forecast.
func (j *Judge) run(model *learned.Model, history int) (typical, first float64) {
	var errors, weights []float64
	// The forecast from a recording's beginning may be long lost, and says nothing of the usual error.
	var usual, total float64
	shares := make([][]float64, len(j.trials))
	parallel.With(len(shares), func() *runner { return j.newRunner(model) }, func(r *runner, i int) {
		// The longest trials come last.
		i = len(shares) - 1 - i
		shares[i] = r.try(j.trials[i], history)
	})
	for i, t := range j.trials {
		for span, from := 0, t.scored; span < len(t.ends); span, from = span+1, t.ends[span] {
			weight := t.weight * math.Sqrt(float64(t.ends[span]-from))
			for _, e := range shares[i][span*len(j.groups):][:len(j.groups)] {
				if math.IsNaN(e) {
					continue
				}
				errors, weights = append(errors, e), append(weights, weight)
				if t.ends[span] == t.start+1 {
					first += e
				}
				if t.scored == t.start {
					usual, total = usual+weight*e, total+weight
				}
			}
		}
	}
	if len(errors) == 0 {
		return 1, first
	}
	return geometricMean(errors, weights, usual/max(total, 1)), first
}

// try makes one forecast, and gives the share of each group in each of its spans.
func (r *runner) try(t trial, history int) (shares []float64) {
	squares, counts := make([]float64, len(r.outputs)), make([]float64, len(r.outputs))
	_ = r.start(t.run, t.start, history) // A twin that cannot start misses every row.
	for _, end := range t.ends {
		clear(squares)
		clear(counts)
		for r.row+1 < end {
			if misses := r.advance(); r.row >= t.scored {
				for c, miss := range misses {
					if !math.IsNaN(miss) {
						squares[c], counts[c] = squares[c]+miss*miss, counts[c]+1
					}
				}
			}
		}
		for g := range r.groups {
			shares = append(shares, r.share(g, squares, counts))
		}
	}
	return shares
}

// share is the error of a group as a share of its spread, up to 1. It is NaN if nothing was measured.
func (j *Judge) share(group int, squares, counts []float64) float64 {
	sum, measured := 0.0, false
	for _, c := range j.groups[group] {
		if counts[c] > 0 {
			sum, measured = sum+squares[c]/counts[c], true
		}
	}
	if !measured {
		return math.NaN()
	}
	return min(1, math.Sqrt(sum)/j.spreads[group])
}

// geometricMean counts an error far below the usual one as not so far, or else a stretch at rest,
// on which any model is exact, would outweigh the motion.
func geometricMean(errors, weights []float64, usual float64) float64 {
	const floor = 0.03
	total, logs := 0.0, 0.0
	for i, e := range errors {
		total, logs = total+weights[i], logs+weights[i]*math.Log(math.Hypot(e, floor*usual+negligible))
	}
	return math.Exp(logs / total)
}

// firstChange is what run gives as the first row's error, for a row that is held as it is.
func (j *Judge) firstChange() (sum float64) {
	squares, counts := make([]float64, len(j.outputs)), make([]float64, len(j.outputs))
	for _, t := range j.trials {
		if t.ends[0] != t.start+1 {
			continue
		}
		for c, y := range t.run.Outputs.Row(t.start) {
			change := j.difference(c, y, t.run.Outputs.Row(t.start - 1)[c])
			if squares[c], counts[c] = change*change, 1; math.IsNaN(change) {
				counts[c] = 0
			}
		}
		for g := range j.groups {
			if e := j.share(g, squares, counts); !math.IsNaN(e) {
				sum += e
			}
		}
	}
	return sum
}

// difference is a − b in the scale of output c, the short way round if that wraps.
func (j *Judge) difference(c int, a, b float64) float64 {
	if channel := &j.outputs[c]; channel.Wraps {
		return math.Remainder(a-b, channel.Period) / channel.Scale
	}
	return (a - b) / j.outputs[c].Scale
}

// HeldOut counts the values that are held out.
func (j *Judge) HeldOut() (values int) {
	for _, r := range j.recordings {
		values += (r.HeldTo - r.HeldFrom) * len(j.outputs)
	}
	return values
}

// HasTrials reports whether any held-out row can be forecast.
func (j *Judge) HasTrials() bool { return len(j.trials) > 0 }
