package sequence

import (
	"slices"

	"github.com/doppel/doppel/learned/dataset"
)

// Recording is a whole run of a table, as it was before any of it was held out.
type Recording struct {
	dataset.Run
	// The rows from HeldFrom up to HeldTo are held out. They may be all of it, or none.
	HeldFrom, HeldTo int
}

// Recordings joins the pieces of a split of tables again.
func Recordings(data dataset.Split) []Recording {
	marked := func(set dataset.Set, mark float64) dataset.Set {
		runs := slices.Clone(set.Runs)
		for i, run := range runs {
			runs[i].Outputs = dataset.Table{Columns: 1, Values: slices.Repeat([]float64{mark}, run.Len())}
		}
		return set.With(runs)
	}
	marks := dataset.Split{Train: marked(data.Train, 0), Validation: marked(data.Validation, 1)}.Whole()
	var all []Recording
	for i, run := range data.Whole().Runs {
		held := marks.Runs[i].Outputs.Values
		from := max(0, slices.Index(held, 1))
		to := from
		for to < len(held) && held[to] == 1 {
			to++
		}
		all = append(all, Recording{run, from, to})
	}
	return all
}

// Folds gives the recordings again for each other place that a piece cut out of them could have had.
// Nothing else of them is held out.
func Folds(recordings []Recording) (folds [][]Recording) {
	for fold := 0; ; fold++ {
		moved, some := slices.Clone(recordings), false
		for i, r := range moved {
			length := r.HeldTo - r.HeldFrom
			moved[i].HeldFrom, moved[i].HeldTo = 0, 0
			if length == 0 {
				continue
			}
			from := r.HeldFrom%length + fold*length
			if from >= r.HeldFrom {
				from += length
			}
			if from+length <= r.Len() {
				moved[i].HeldFrom, moved[i].HeldTo, some = from, from+length, true
			}
		}
		if !some {
			return folds
		}
		folds = append(folds, moved)
	}
}
