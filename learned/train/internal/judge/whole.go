package judge

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// WholeRuns is what free runs over whole recordings show, training rows and all.
type WholeRuns struct {
	// RunsAway names the output that leaves the range of the data, if one does.
	RunsAway string
	// AtNoise says that the errors are white noise that the inputs do not explain, so that no model
	// could do much better.
	AtNoise bool
}

const (
	// So many recordings are run, for up to wholeRows rows each.
	wholeRuns, wholeRows = 6, 20_000
	// A model with no inputs then goes on for longRun times as long, or for wholeRows more steps.
	longRun = 30
)

// WholeRuns runs a model over a few whole recordings, and far beyond their ends if it has no inputs.
func (j *Judge) WholeRuns(model *learned.Model) WholeRuns {
	info := model.Info()
	recordings := slices.DeleteFunc(slices.Clone(j.recordings), func(r sequence.Recording) bool { return r.Len() <= j.ColdRows })
	recordings = numeric.Spaced(recordings, wholeRuns)
	limits := j.limits(recordings)
	runs := make([]wholeRun, len(recordings))
	if len(runs) > 0 && len(info.Inputs) == 0 {
		// Whether a chaotic model escapes is partly chance, so a lone recording is also run from later rows.
		runs = make([]wholeRun, wholeRuns)
	}
	sampled := func(i int) int { return min(residuals, j.wholeBudget()) * (i + 1) / len(runs) }
	if away := parallel.Try(len(runs), func(i int) (err error) {
		run := recordings[i%len(recordings)]
		later := run.Slice((run.Len()-j.ColdRows-1)*(i/len(recordings))/wholeRuns, run.Len())
		runs[i], err = j.newRunner(model).whole(later, info, limits, sampled(i))
		return err
	}); away != nil {
		return WholeRuns{RunsAway: away.Error()}
	}

	noise := make([]whiteness, len(j.outputs))
	var sample []residual
	for i, run := range runs[:len(recordings)] {
		sample = append(sample, run.sample[:min(len(run.sample), sampled(i)-len(sample))]...)
		for c, own := range run.noise {
			noise[c].include(own)
		}
	}
	return WholeRuns{AtNoise: !slices.ContainsFunc(j.groups, func(group []int) bool { return !white(noise, group) || driven(sample, info.InputRanges, group) })}
}

// wholeBudget is the most rows of a recording that are run.
func (j *Judge) wholeBudget() int { return min(wholeRows, judgedValues/len(j.outputs)) }

// wholeRun is the errors of one run: the sums of each output's, and their first rows if there are inputs.
type wholeRun struct {
	noise  []whiteness
	sample []residual
}

// runaway is the error of a run that leaves its limits. It names the output.
type runaway string

func (r runaway) Error() string { return string(r) }

// whole runs along a recording and beyond, and samples up to so many rows. A run that cannot start shows nothing.
func (r *runner) whole(run dataset.Run, info learned.Info, limits limits, sampled int) (wholeRun, error) {
	w := wholeRun{noise: make([]whiteness, len(r.outputs))}
	if err := r.start(run, max(r.ColdRows, min(info.History, run.Len()/4)), info.History); errors.Is(err, learned.ErrDiverged) {
		return w, runaway(r.outputs[0].Name)
	} else if err != nil {
		return w, nil
	}
	rows, beyond := min(run.Len(), r.wholeBudget()), 0
	if len(info.Inputs) == 0 {
		beyond = min(longRun*rows, r.wholeBudget())
	}
	for step := r.row + 1; step < rows+beyond; step++ {
		if step >= rows {
			r.free.Coast(info.Interval)
			r.free.Look(r.forecast)
		} else {
			for c, miss := range r.advance() {
				if !math.IsNaN(miss) {
					w.noise[c].add(miss)
				}
			}
			if len(info.Inputs) > 0 && step >= lags && len(w.sample) < sampled {
				w.sample = append(w.sample, residual{run.Inputs, step, slices.Clone(r.misses)})
			}
		}
		c, gone := limits.passed(r.forecast)
		if r.free.Lost || c >= 0 {
			return w, runaway(r.outputs[max(c, 0)].Name)
		}
		if gone {
			break
		}
	}
	return w, nil
}

// limits has the least and greatest that each output may be, and the range of the data.
type limits []struct{ low, high, span float64 }

// limits are a range beyond each end of the data. There is none for an angle, nor on a side to
// which the output goes steadily in some recording, as a distance rolled or a charge drawn does.
func (j *Judge) limits(recordings []sequence.Recording) limits {
	all := make(limits, len(j.outputs))
	for c := range all {
		all[c].low, all[c].high, all[c].span = math.Inf(-1), math.Inf(1), math.Inf(1)
	}
	for _, group := range j.groups {
		span := 0.0
		for _, c := range group {
			span = max(span, (j.outputs[c].High-j.outputs[c].Low)/j.outputs[c].Scale)
		}
		for _, c := range group {
			if channel := j.outputs[c]; channel.Period == 0 {
				own := span * channel.Scale
				all[c].low, all[c].high, all[c].span = channel.Low-own, channel.High+own, own
			}
			for _, run := range recordings {
				if trend := trend(run, c); trend > steadily {
					all[c].high = math.Inf(1)
				} else if trend < -steadily {
					all[c].low = math.Inf(-1)
				}
			}
		}
	}
	return all
}

// An output goes steadily one way if its correlation with time is at least this.
const steadily = 0.85

// trend is the correlation of output c with time.
func trend(run sequence.Recording, c int) float64 {
	var times, values []float64
	for k := 0; k < run.Len(); k += 1 + run.Len()/512 {
		if y := run.Outputs.Row(k)[c]; !math.IsNaN(y) {
			times, values = append(times, run.Times[k]), append(values, y)
		}
	}
	return stat.Correlation(times, values, nil)
}

// passed gives the first output that is beyond its limits, or −1. It also reports whether one has
// gone so far on a side with no limit that the run shows no more.
func (l limits) passed(row []float64) (output int, gone bool) {
	const far = 100
	for c, y := range row {
		if y < l[c].low || y > l[c].high {
			return c, true
		}
		gone = gone || min(y-l[c].low, l[c].high-y) > far*l[c].span
	}
	return -1, gone
}
