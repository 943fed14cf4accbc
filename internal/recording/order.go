package recording

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/internal/recording/sheet"
	"github.com/doppel/doppel/internal/words"
)

// mendClock makes a loaded table's times increase within each run. A clock that wraps carries on, rows
// that are out of order are sorted, and a clock that starts again begins a new run.
func (r *reader) mendClock(t *table) error {
	t.findMeasures()
	r.breakAtLabels(t)
	if t.time < 0 {
		return nil
	}
	if err := r.joinClocks(t); err != nil {
		return err
	}
	if t.setback != nil {
		if err := r.mendSetbacks(t); err != nil {
			return err
		}
	}
	if t.repeat != nil {
		if err := r.mendRepeats(t); err != nil {
			return err
		}
	}
	if t.fields == nil {
		r.spreadBursts(t)
	}
	r.evenRoundedStamps(t)
	for from, to := range t.spans() {
		for i := from + 1; i < to; i++ {
			if !(t.run.Times[i] > t.run.Times[i-1]) {
				return cmp.Or(t.setback, t.repeat, fmt.Errorf("%s: its times are too large to tell its rows apart", t.Path))
			}
		}
	}
	return nil
}

// mendSetbacks deals with the rows whose time is before that of the row above.
func (r *reader) mendSetbacks(t *table) error {
	rises := 0
	for i := 1; i < t.rows(); i++ {
		if t.run.Times[i] > t.run.Times[i-1] {
			rises++
		}
	}
	// A drive and a clip's table go with other rows by their places, so theirs stay as they are.
	movable := t.hasOutputs()
	if back := len(t.setbacks()); movable && back > 1 && back > 4*rises && len(t.breaks) == 0 && t.surelyTimed(t.run.Times) {
		order := t.everyRow()
		slices.Reverse(order)
		t.reorder(order)
		r.note(t.Path, "has its newest row first, so it is read from the bottom")
	}
	r.unwrapClock(t)
	back := t.setbacks()
	switch {
	case len(back) == 0:
		return nil
	case !movable:
		return t.setback
	case len(t.breaks) == 0 && r.sortRows(t, 4*len(back) >= t.rows()):
		return nil
	case 4*len(back) >= t.rows() && slices.ContainsFunc(back, func(i int) bool { return t.run.Times[i] != t.run.Times[0] }):
		return t.setback
	}
	t.breakAt(back...)
	r.note(t.Path, "its clock goes back %s, first at row %d, and a new run begins there", howOften(len(back)), r.From+back[0])
	return nil
}

// setbacks lists the rows within a run whose time is before that of the row above.
func (t *table) setbacks() []int {
	var rows []int
	for from, to := range t.spans() {
		for i := from + 1; i < to; i++ {
			if t.run.Times[i] < t.run.Times[i-1] {
				rows = append(rows, i)
			}
		}
	}
	return rows
}

// surelyTimed reports whether the time column is one, although it does not rise. A column called t may
// be a temperature, unless its values, in some order, are evenly spaced.
func (t *table) surelyTimed(times []float64) bool {
	quantity, _ := splitTimeName(t.Columns[t.time].Name)
	if t.Columns[t.time].Kind != sheet.Numeric || t.clock.Origin() != 0 || timeName.MatchString(quantity) && quantity != "temps" {
		return true
	}
	return evenlySpaced(sortedSteps(slices.Sorted(slices.Values(times))))
}

// unwrapClock carries the clock on wherever it falls by a counter's whole range while the motion goes on.
// A recording's last rows keep their stamps, and a drive's first, since the one follows on from the other.
func (r *reader) unwrapClock(t *table) {
	times := t.run.Times
	shifts, wraps, modulus := make([]float64, len(times)), 0, 0.0
	for _, i := range t.setbacks() {
		if m := t.wrapAt(i); m > 0 && t.carriesOn(i) && (times[i] != times[0] || t.glides(i)) {
			shifts[i], modulus = m, m
			wraps++
		}
	}
	if wraps == 0 {
		return
	}
	floats.CumSum(shifts, shifts)
	if t.hasOutputs() {
		floats.AddConst(-shifts[len(shifts)-1], shifts)
	}
	floats.Add(times, shifts)
	r.note(t.Path, "its clock falls back by %.6g s %s while the motion goes on, so it is carried on", modulus, howOften(wraps))
}

// neighbours is how many rows on each side say what is usual at a row.
const neighbours = 16

// wrapAt is the range in seconds of the counter that would take one ordinary step at row i by wrapping, or 0.
// A counter of the clock's unit wraps at a power of two or ten; a dial at a minute, an hour, half a day,
// a day or a week; and summer time ends with an hour's fall.
func (t *table) wrapAt(i int) float64 {
	times := t.run.Times
	steps := sortedSteps(times[max(0, i-neighbours):min(len(times), i+neighbours)])
	steps = steps[max(0, slices.IndexFunc(steps, func(step float64) bool { return step >= 0 })):]
	longest, fall := steps[len(steps)-1], times[i-1]-times[i]
	moduli := []float64{60, 3600, sheet.Day / 2, sheet.Day, 7 * sheet.Day}
	if t.Columns[t.time].Kind == sheet.Numeric {
		// A logger may divide its count of ms or µs before it writes it.
		for _, tick := range []float64{t.clock.Unit(), t.clock.Unit() / 1e3, t.clock.Unit() / 1e6} {
			moduli = append(moduli, tick*math.Exp2(8*math.Ceil(math.Log2(fall/tick)/8)), tick*math.Exp2(31))
		}
		moduli = append(moduli, t.clock.Unit()*math.Exp2(math.Ceil(math.Log2(fall/t.clock.Unit()))), math.Pow10(int(math.Ceil(math.Log10(fall)))))
	}
	best := 0.0
	for _, m := range moduli {
		step := m - fall
		if step > 0 && step <= 1.5*longest && step >= steps[0]/2 && m > 3*longest &&
			(best == 0 || math.Abs(step-steps[len(steps)/2]) < math.Abs(best-fall-steps[len(steps)/2])) {
			best = m
		}
	}
	return best
}

// carriesOn reports whether every output moves from row i−1 to row i much as it does in the rows around.
func (t *table) carriesOn(i int) bool {
	outputs := t.run.Outputs
	for _, k := range t.measures {
		var across, around float64
		for m := max(1, i-neighbours); m < min(outputs.Len(), i+neighbours); m++ {
			switch step := math.Abs(outputs.Row(m)[k] - outputs.Row(m - 1)[k]); {
			case m == i:
				across = step
			case step > around && t.run.Times[m] >= t.run.Times[m-1]:
				around = step
			}
		}
		// A coarse sensor that has stood still may move by one count.
		if p := t.profiles[t.outputs[k]]; across > max(3*around, (p.high-p.low)/50) {
			return false
		}
	}
	return true
}

// glides reports whether some output moves from row i−1 to row i at the pace of the rows on each side. Runs
// of 10 s that each start at 0 must show that much, since they may as well be noisy or at rest where they meet.
func (t *table) glides(i int) bool {
	outputs := t.run.Outputs
	return !t.hasOutputs() || i > 1 && i+1 < t.rows() && slices.ContainsFunc(t.measures, func(k int) bool {
		return max(math.Abs(bendAt(outputs, i-1, k)), math.Abs(bendAt(outputs, i, k))) < math.Abs(outputs.Row(i)[k]-outputs.Row(i - 1)[k])/4
	})
}

// reorder puts the rows in a new order, which may show that a column numbers them.
func (t *table) reorder(order []int) {
	t.keepRows(order)
	for _, k := range t.measures {
		p := &t.profiles[t.outputs[k]]
		*p = profile{words: p.words, fault: p.fault}
		for i := range order {
			p.add(t.run.Outputs.Row(i)[k])
		}
	}
	t.findMeasures()
}

func (t *table) findMeasures() {
	t.measures = nil
	for k, j := range t.outputs {
		if !t.guessed || t.skipReason(j) == "" {
			t.measures = append(t.measures, k)
		}
	}
}

// jitterRows is how far a stamp may be from its place through jitter alone.
const jitterRows = 3

// sortRows puts the rows in the order of their times, if they are one run out of order: they are
// scrambled throughout, or each is near its place and the outputs are smoother for it.
func (r *reader) sortRows(t *table, scrambled bool) bool {
	times, order := t.run.Times, t.everyRow()
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
	moved, farthest := 0, 0
	for place, i := range order {
		if place > 0 && times[i] == times[order[place-1]] {
			return false
		}
		if i != place {
			moved, farthest = moved+1, max(farthest, i-place, place-i)
		}
	}
	switch {
	case !t.surelyTimed(times):
		return false
	case scrambled && farthest > jitterRows || farthest <= neighbours && t.smootherIn(order):
		t.reorder(order)
		r.note(t.Path, "sorted %s by time", words.Count(moved, "row"))
	case farthest <= jitterRows:
		slices.Sort(times)
		r.note(t.Path, "its stamps jitter past each other while its values move on, so %d of them are sorted and the rows stay", moved)
	default:
		return false
	}
	return true
}

// smootherIn reports whether the outputs' paths are in all no longer with the rows in that order.
func (t *table) smootherIn(order []int) bool {
	ratio, rows := 0.0, t.everyRow()
	for _, k := range t.measures {
		if before := t.pathLength(k, rows, 1); before > 0 {
			ratio += t.pathLength(k, order, 1)/before - 1
		}
	}
	return ratio <= 0
}

// pathLength is the mean distance in output k between each of rows and the one lag places before it.
func (t *table) pathLength(k int, rows []int, lag int) float64 {
	var path meanSize
	for m := lag; m < len(rows); m++ {
		path.add(t.run.Outputs.Row(rows[m])[k] - t.run.Outputs.Row(rows[m-lag])[k])
	}
	return path.value()
}
