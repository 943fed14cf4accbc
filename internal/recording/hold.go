package recording

import (
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned/dataset"
)

// holdInputs fills each gap with the value before it, since an input is held until the next is
// given. It returns the first row that is then whole. Gaps remain where a run begins with them,
// and where an input was lost for so long that its value cannot be known.
func (r *reader) holdInputs(t *table) (int, error) {
	r.dropCodes(t)
	inputs, first := t.run.Inputs, 0
	if !slices.ContainsFunc(inputs.Values, math.IsNaN) {
		return 0, nil
	}
	for k, j := range t.inputs {
		if low, high := columnRange(inputs, k); low > high {
			return 0, fmt.Errorf("%s: the input %q has no values", t.Path, t.Columns[j].Name)
		}
		longest, gaps := t.longestHold(k), 0
		for from, to := range t.spans() {
			for last, i := -1, from; i <= to; i++ {
				if i < to && math.IsNaN(inputs.Row(i)[k]) {
					continue
				}
				if last < 0 && from == 0 {
					first = max(first, i)
				}
				// A forecast starts from the last row, so that stays.
				if last >= 0 && (i-last <= longest || i == t.rows() && r.model != nil || i < to && inputs.Row(i)[k] == inputs.Row(last)[k]) {
					for m := last + 1; m < i; m++ {
						inputs.Row(m)[k] = inputs.Row(last)[k]
						gaps++
					}
				}
				last = i
			}
		}
		if gaps > 0 {
			r.note(t.Path, "%s in the input %s, which keeps its last value", words.Count(gaps, "gap"), t.Columns[j].Name)
		}
	}
	return first, nil
}

// longestHold is for how many rows input k keeps a value. There is no limit in a drive or a clip's
// table, nor for an input that is written only when it changes: it never repeats a value, and is mostly blank.
func (t *table) longestHold(k int) int {
	var given []float64
	repeats, last := false, math.NaN()
	for i := range t.run.Inputs.Len() {
		if v := t.run.Inputs.Row(i)[k]; !math.IsNaN(v) {
			given, repeats, last = append(given, float64(i)), repeats || v == last, v
		}
	}
	if !t.hasOutputs() || len(given) < 2 || len(given) == t.rows() {
		return math.MaxInt
	}
	spacings := sortedSteps(given)
	usual := int(spacings[len(spacings)/2])
	if !repeats && (2*usual*len(given) < t.rows() || !evenlySpaced(spacings)) {
		return math.MaxInt
	}
	return pauseFactor * usual
}

// drivenRuns is a table's runs without the rows at which an input is not known.
func (r *reader) drivenRuns(t *table, first int) []dataset.Run {
	var runs []dataset.Run
	lost := t.rows() - first
	for from, to := range t.spans() {
		for i := from; i <= to; i++ {
			if i == to || slices.ContainsFunc(t.run.Inputs.Row(i), math.IsNaN) {
				if i > from {
					runs, lost = append(runs, t.run.Slice(from, i)), lost-(i-from)
				}
				from = i + 1
			}
		}
	}
	if first > 0 {
		r.note(t.Path, "left out %s before the inputs begin", words.Count(first, "row"))
	}
	if lost > 0 {
		r.note(t.Path, "left out %s where an input is missing for too long to be held", words.Count(lost, "row"))
	}
	return runs
}
