package score

import (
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

// pick copies the rows of run at indices, without its frames.
func pick(run dataset.Run, indices []int) dataset.Run {
	part := dataset.Run{Name: run.Name}
	for _, i := range indices {
		if run.Times != nil {
			part.Times = append(part.Times, run.Times[i])
		}
		appendRow(&part.Outputs, run.Outputs.Row(i))
		appendRow(&part.Inputs, run.Inputs.Row(i))
	}
	return part
}

// pieces cuts set's runs so that there are about count in all, of at least shortest rows.
func pieces(set dataset.Set, count, shortest int) dataset.Set {
	length := max(shortest, set.Len()/count)
	var runs []dataset.Run
	for _, run := range set.Runs {
		n := max(1, run.Len()/length)
		for i := range n {
			runs = append(runs, run.Slice(i*run.Len()/n, (i+1)*run.Len()/n))
		}
	}
	return set.With(runs)
}
