package recording

import (
	"math"

	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned/dataset"
)

// Rest is judged in blocks of restBlock rows. A column rests while its RMS distance from its level at
// the end of the run is within twice its noise there, or within restFloor of its range. It is not at
// rest at all if that noise is over restNoise of its range, or is no noise but a small motion: its
// second differences are then under restBend of it.
const (
	restBlock = 32
	restFloor = 0.002
	restNoise = 0.05
	restBend  = 0.5
)

// trimRest shortens the rest at either end of a table, where that lasts longer than the motion.
// Otherwise a logger that was left running would have training fit its noise, and choose a model by it.
func (r *reader) trimRest(run dataset.Run) dataset.Run {
	n := run.Len()
	if n < 8*restBlock || !r.trims() || run.Cells != nil {
		return run
	}
	before, after := restingRows(run, true), restingRows(run, false)
	motion := n - before - after
	if motion <= 0 {
		return run
	}
	// A logger may slow down as the motion does, so the rest must be the longer in time as well as in rows.
	start, stop := run.Times[min(before, n-1)], run.Times[n-after-1]
	surplus := func(rest int, lasts float64) int {
		if rest <= max(motion, 4*restBlock) || lasts <= stop-start {
			return 0
		}
		return rest - max(motion/2, restBlock)
	}
	return r.withoutRest(run, surplus(before, start-run.Times[0]), n-surplus(after, run.Times[n-1]-stop), "row")
}

// trims reports whether these are recordings to train on, of which the user has not chosen a part.
func (r *reader) trims() bool { return r.model == nil && r.needsTimes() && r.From == 0 && r.To == 0 }

// withoutRest is the rows or frames of run from from up to to.
func (r *reader) withoutRest(run dataset.Run, from, to int, noun string) dataset.Run {
	if to-from == run.Len() {
		return run
	}
	r.note(run.Name, "left out %s at its ends, where next to nothing moves (--from and --to choose instead)", words.Count(run.Len()-to+from, noun))
	return run.Slice(from, to)
}

// restingRows is how long all outputs and inputs rest, at the start of run or else at its end.
func restingRows(run dataset.Run, atStart bool) int {
	rows, first, step := run.Len(), 0, 1
	if !atStart {
		first, step = rows-1, -1
	}
	for _, table := range []dataset.Table{run.Outputs, run.Inputs} {
		for j := 0; j < table.Columns && rows > 0; j++ {
			rows = min(rows, restOf(table.Len(), atStart, func(i int) float64 { return table.Row(first + step*i)[j] }))
		}
	}
	return rows
}

// restOf is how many of a column's n values, of which NaNs are gaps, are at rest from the first on.
func restOf(n int, atStart bool, value func(i int) float64) int {
	mean := func(from, to int, of func(v float64) float64) float64 {
		sum, count := 0.0, 0.0
		for i := from; i < to; i++ {
			if v := value(i); !math.IsNaN(v) {
				sum, count = sum+of(v), count+1
			}
		}
		return sum / count
	}
	level := mean(0, 2*restBlock, func(v float64) float64 { return v })
	distance := func(from, to int) float64 {
		return math.Sqrt(mean(from, to, func(v float64) float64 { return (v - level) * (v - level) }))
	}
	// The range is what two values in a row reach, since a lone glitch would make all else look still.
	low, high, last := math.Inf(1), math.Inf(-1), level
	for i := range n {
		if v := value(i); !math.IsNaN(v) {
			low, high, last = min(low, max(v, last)), max(high, min(v, last)), v
		}
	}
	noise := distance(0, 2*restBlock)
	if low != high && !(noise <= restNoise*(high-low)) {
		return 0
	}
	var bend meanSize
	for i := 1; i+1 < 2*restBlock; i++ {
		d := value(i+1) - 2*value(i) + value(i-1)
		bend.add(d * d)
	}
	// At the start even the least motion counts, since the rest may grow from it, as an epidemic does.
	if low != high && math.Sqrt(bend.value()) < restBend*noise && noise > 1e-12*math.Abs(level) && (atStart || noise > restFloor*(high-low)) {
		return 0
	}
	for from := 0; from < n; from += restBlock {
		if distance(from, min(n, from+restBlock)) > max(2*noise, restFloor*(high-low)) {
			return from
		}
	}
	return n
}
