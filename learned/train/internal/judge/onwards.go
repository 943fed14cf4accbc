package judge

import (
	"slices"

	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// Onwards is the judge of the same forecasts with each output that goes steadily one way in every recording,
// as a distance rolled does, moved on by twice its range. It is nil if there is none. No held-out row shows
// whether a model holds out there, and yet that is where the output is going.
func (j *Judge) Onwards() *Judge {
	const ranges = 2
	shifts := make([]float64, len(j.outputs))
	for _, group := range j.groups {
		// The coordinates of a code have no meaning one by one.
		if len(group) > 1 {
			return nil
		}
		c, trends := group[0], []float64(nil)
		for _, run := range numeric.Spaced(j.recordings, wholeRuns) {
			trends = append(trends, trend(run, c))
		}
		if span := ranges * (j.outputs[c].High - j.outputs[c].Low); j.outputs[c].Period > 0 {
			continue
		} else if slices.Min(trends) > steadily {
			shifts[c] = span
		} else if slices.Max(trends) < -steadily {
			shifts[c] = -span
		}
	}
	if !slices.ContainsFunc(shifts, func(shift float64) bool { return shift != 0 }) {
		return nil
	}
	var moved []sequence.Recording
	for _, r := range j.recordings {
		if r.HeldFrom == r.HeldTo {
			continue
		}
		r.Outputs.Values = slices.Clone(r.Outputs.Values)
		for i := range r.Outputs.Values {
			r.Outputs.Values[i] += shifts[i%len(shifts)]
		}
		moved = append(moved, r)
	}
	return j.Of(moved)
}
