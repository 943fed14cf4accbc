package score

import (
	"math"
	"slices"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// affordable is how many of set's rows or frames can be scored in well under a minute.
func affordable(set dataset.Set) int {
	if set.HasFrames() {
		size := set.Runs[0].Frames.Size()
		return max(400, min(20_000, 800_000_000/(size.X*size.Y)))
	}
	return max(400, min(1_000_000, 20_000_000/max(1, len(set.Outputs))))
}

// Affordable is set, or as much of it as can be scored in well under a minute.
func Affordable(set dataset.Set) dataset.Set { return leading(set, affordable(set)) }

// leading cuts set down to about rows rows: it keeps whole runs spread evenly through the set,
// or the beginning of one run where they are long.
func leading(set dataset.Set, rows int) dataset.Set {
	if set.Len() <= rows {
		return set
	}
	count := max(1, len(set.Runs)*rows/set.Len())
	runs := make([]dataset.Run, count)
	for i := range runs {
		run := set.Runs[i*len(set.Runs)/count]
		runs[i] = run.Slice(0, min(run.Len(), rows))
	}
	return set.With(runs)
}

// stretches picks about rows of set's rows, in unbroken stretches of the given length spread
// evenly through it. It returns the indices picked in each run.
func stretches(set dataset.Set, rows, length int) [][]int {
	picked := make([][]int, len(set.Runs))
	pitch := max(length, length*set.Len()/rows)
	position := 0
	for r, run := range set.Runs {
		for i := range run.Len() {
			if position%pitch < length {
				picked[r] = append(picked[r], i)
			}
			position++
		}
	}
	return picked
}

// WithLeadIn is set, whose runs are pieces of recordings. If a model's history would take up over half
// of the longest, each begins that much earlier, as far as their recordings allow. It also
// returns how many rows earlier, which is the history to score them from, or else 0.
func WithLeadIn(model *learned.Model, set, recordings dataset.Set) (dataset.Set, int) {
	linear, _ := linearOf(model, math.MaxInt) // Evaluate reports a damaged one
	return leadIn(model.Info(), defaultHistory(model.Info(), linear), set, recordings)
}

func leadIn(info learned.Info, history int, set, recordings dataset.Set) (dataset.Set, int) {
	if !info.HasDynamics() || slices.ContainsFunc(set.Runs, func(run dataset.Run) bool { return run.Len() >= 2*history }) {
		return set, 0
	}
	type place struct {
		whole    dataset.Run
		from, to int
	}
	var places []place
	room := 0
	for _, piece := range set.Runs {
		for _, whole := range recordings.Runs {
			if from := piece.First - whole.First; from > 0 && from < whole.Len() && piece.Follows(whole.Slice(0, from)) {
				places, room = append(places, place{whole, from, from + piece.Len()}), max(room, from)
			}
		}
	}
	if history = min(history, room); history < info.MinHistory {
		return set, 0
	}
	var runs []dataset.Run
	for _, p := range places {
		runs = append(runs, p.whole.Slice(max(0, p.from-history), p.to))
	}
	return set.With(runs), history
}
