package recording

import (
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned/dataset"
)

// coarseShare is the inverse of the least share of rows that repeat their stamp under a coarse clock.
const coarseShare = 50

// mendRepeats deals with rows that share a time. They are spread evenly if the clock is coarser than
// the rows, and are otherwise one instant written twice.
func (r *reader) mendRepeats(t *table) error {
	values, columns := t.run.Outputs, t.measures
	if values.Columns == 0 {
		values, columns = t.run.Inputs, dataset.Range(0, len(t.inputs))
	}
	// These count each column's changes within a stamp, and from one stamp to the next.
	within, between, repeats := make([]int, len(columns)), make([]int, len(columns)), 0
	for from, to := range t.spans() {
		for i := from + 1; i < to; i++ {
			changes := between
			if t.run.Times[i] == t.run.Times[i-1] {
				changes, repeats = within, repeats+1
			}
			for m, k := range columns {
				if math.Abs(values.Row(i)[k]-values.Row(i - 1)[k]) > 0 {
					changes[m]++
				}
			}
		}
	}
	if repeats == 0 {
		return nil
	}
	instants := t.fields != nil || len(columns) > 0 && (slices.Max(within) == 0 || coarseShare*repeats < t.rows())
	for m := range columns {
		// A simulator writes a row for before an event and one for after, between which some state is the
		// same. A drive may be drawn likewise, by the corners of its steps.
		instants = instants || within[m] == 0 && 2*between[m] > t.rows() && 3*repeats < t.rows() ||
			!t.hasOutputs() && slices.Max(between) == 0
	}
	if !instants {
		return r.spreadRepeats(t, repeats)
	}
	r.mergeRepeats(t)
	return nil
}

// mergeRepeats makes one row of those that share a time, with the last value of each column.
func (r *reader) mergeRepeats(t *table) {
	var kept []int
	for from, to := range t.spans() {
		for i := from; i < to; i++ {
			if i+1 == to || t.run.Times[i+1] != t.run.Times[i] {
				kept = append(kept, i)
				continue
			}
			for _, table := range []dataset.Table{t.run.Outputs, t.run.Inputs} {
				for k, v := range table.Row(i + 1) {
					if math.IsNaN(v) {
						table.Row(i + 1)[k] = table.Row(i)[k]
					}
				}
			}
		}
	}
	r.note(t.Path, "merged %s into the next, which has the same time", words.Count(t.rows()-len(kept), "row"))
	t.keepRows(kept)
}

func (r *reader) spreadRepeats(t *table, repeats int) error {
	if t.interleaved() {
		return fmt.Errorf("%s: the rows that share a time look like those of different runs or sensors: give each run its own file, and each sensor its own column", t.Path)
	}
	usual := 0.0
	if r.model != nil {
		usual = r.model.Interval
	}
	for from, to := range t.spans() {
		if !spread(t.run.Times[from:to], usual) {
			return t.repeat
		}
	}
	r.note(t.Path, "its clock is coarser than its rows, so %s with the stamp of the row above are spread evenly", words.Count(repeats, "row"))
	return nil
}

// interleaved reports whether the rows of a stamp take turns among several series. Most outputs then
// zigzag, and are much nearer to their values one stamp before than one row before.
func (t *table) interleaved() bool {
	starts := stampStarts(t.run.Times)
	lag := int(math.Round(float64(t.rows()) / float64(len(starts))))
	rows, votes := t.everyRow(), 0
	for _, k := range t.measures {
		var bend meanSize
		for i := 1; i+1 < len(rows); i++ {
			bend.add(bendAt(t.run.Outputs, i, k))
		}
		if step := t.pathLength(k, rows, 1); lag > 1 && bend.value() > step && t.pathLength(k, rows, lag) < step/2 {
			votes++
		} else if step > 0 {
			votes--
		}
	}
	return votes > 0
}

// bendAt is the second difference of column k at row i.
func bendAt(table dataset.Table, i, k int) float64 {
	return table.Row(i + 1)[k] - 2*table.Row(i)[k] + table.Row(i - 1)[k]
}

// stampStarts lists the first row of each stamp.
func stampStarts(times []float64) []int {
	var starts []int
	for i, time := range times {
		if i == 0 || time != times[i-1] {
			starts = append(starts, i)
		}
	}
	return starts
}

// spread gives rows that share stamps times of their own, as evenly spaced as the stamps allow. usual
// is their spacing if they have too few stamps to show it, or 0. It reports false if nothing shows it.
func spread(times []float64, usual float64) bool {
	starts := stampStarts(times)
	if len(starts) == len(times) {
		return true
	}
	if len(starts) < 3 {
		// The first and the last stamp may each lack some of their rows.
		last := starts[len(starts)-1]
		for i, stamp := 0, times[last]; i < len(times); i++ {
			times[i] = stamp + usual*float64(i-last)
		}
		return usual > 0
	}
	steps := sortedSteps(slices.Compact(slices.Clone(times)))
	tick := steps[(len(steps)-1)/2]
	starts = append(starts, len(times))
	var spacings []float64
	for g := 1; g+1 < len(starts); g++ {
		spacings = append(spacings, (times[starts[g]]-times[starts[g-1]])/float64(starts[g]-starts[g-1]))
	}
	slices.Sort(spacings)
	spacing := spacings[(len(spacings)-1)/2]
	// The stamps between two gaps are spread together. A stamp of few digits may stand for many ticks.
	for first, g := 0, 1; g < len(starts); g++ {
		lasts := max(tick, spacing*float64(starts[g]-starts[g-1]))
		if g+1 == len(starts) || times[starts[g]]-times[starts[g-1]] > 1.75*lasts {
			spreadStretch(times, starts[first:g+1], tick, spacing, 1.5*lasts)
			first = g
		}
	}
	return true
}

// spreadStretch spreads the rows of stamps that have no gap between them. starts has the first row of each
// stamp, and then the row after the last. step is the spacing to take where they are too few to show it.
// The rows keep within a quarter of a tick before the first stamp and within room after the last.
func spreadStretch(times []float64, starts []int, tick, step, room float64) {
	// Logging may have begun or ended within a tick, so the outer stamps follow the pace of the others.
	inner := starts[min(1, len(starts)-2) : len(starts)-1]
	first, second, last, end := starts[0], inner[0], inner[len(inner)-1], starts[len(starts)-1]
	if last > second {
		step = (times[last] - times[second]) / float64(last-second)
	}
	before := min(step, (times[second]-times[first]+tick/4)/float64(max(1, second-first)))
	for i := first; i < second; i++ {
		times[i] = times[second] - before*float64(second-i)
	}
	after := min(step, room/float64(end-last))
	for i := last + 1; i < end; i++ {
		times[i] = times[last] + after*float64(i-last)
	}
	straighten(times, inner, tick)
}

// straighten puts the rows from the first of starts to the last on a straight line, or on one for
// each half if a stamp would be over a tick from that.
func straighten(times []float64, starts []int, tick float64) {
	from, to := starts[0], starts[len(starts)-1]
	line := func(i int) float64 { return times[from] + (times[to]-times[from])*float64(i-from)/float64(to-from) }
	if len(starts) > 2 && slices.ContainsFunc(starts, func(i int) bool { return math.Abs(line(i)-times[i]) > tick }) {
		straighten(times, starts[:len(starts)/2+1], tick)
		straighten(times, starts[len(starts)/2:], tick)
		return
	}
	for i := from + 1; i < to; i++ {
		times[i] = line(i)
	}
}
