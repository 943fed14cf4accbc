package judge

import (
	"slices"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// Overflows reports whether a model ceases to be finite when, at the end of the longest recording, its inputs are
// held for four times as long at their least values, or at their greatest. Hosts do that at once, by switching a
// heater off, and few logs do. Leaving the range is no fault here, since an integrator must.
func (j *Judge) Overflows(model *learned.Model) bool {
	info := model.Info()
	if len(info.Inputs) == 0 {
		return false
	}
	run := slices.MaxFunc(j.recordings, func(a, b sequence.Recording) int { return a.Len() - b.Len() }).Run
	var lost [2]bool
	parallel.For(len(lost), func(side int) {
		r := j.newRunner(model)
		if r.start(run, run.Len(), info.History) != nil {
			return
		}
		for c, usual := range info.InputRanges {
			r.free.Input[c] = [2]float64{usual.Low, usual.High}[side]
		}
		for range min(4*run.Len(), longestForecast) {
			r.free.Coast(info.Interval)
		}
		r.free.Look(r.forecast)
		lost[side] = r.free.Lost
	})
	return lost[0] || lost[1]
}
