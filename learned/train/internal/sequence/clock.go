package sequence

import (
	"math"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/numeric"
)

// Clock is the step in which a table's dynamics are learned.
type Clock struct {
	// A step spans Stride rows, which is Unit seconds, and is made of Substeps steps of the integrator.
	Stride, Substeps int
	Unit             float64
}

const (
	// An integrator step should advance the fastest motion by no more than mostTurn radians of phase.
	mostTurn     = 0.5
	mostSubsteps = 4
	// A column that turns by noiseTurn at every stride is taken for noise. White noise gives √3.
	noiseTurn = 1.5
)

// NewClock takes the step that suits the fastest column. One that turns far at every stride is
// noisy, rough or coarsely recorded, and gets a shorter step than its best stride.
func NewClock(data dataset.Split, interval float64) Clock {
	longest := min(duration(data.Train)/24, duration(data.Validation)/6) / interval
	rows := math.Inf(1)
	for j := range data.Train.Outputs {
		if stride, turn := columnStride(data.Train, j, interval, longest); turn < noiseTurn {
			rows = min(rows, float64(stride)*min(1, mostTurn/turn))
		}
	}
	if numeric.Infinite(rows) {
		rows = 1
	}
	stride := max(1, int(math.Round(rows)))
	return Clock{stride, min(int(math.Ceil(1/rows)), mostSubsteps), float64(stride) * interval}
}

// duration is the seconds that the longest run lasts.
func duration(set dataset.Set) float64 {
	longest := 0.0
	for _, run := range set.Runs {
		if n := run.Len(); n > 0 {
			longest = max(longest, run.Times[n-1]-run.Times[0])
		}
	}
	return longest
}

// columnStride is the easy stride for column j alone, and its turn. The rows may be at uneven times.
func columnStride(set dataset.Set, j int, interval, longest float64) (best int, turn float64) {
	const samples = 3000
	columns := make([][]float64, len(set.Runs))
	for r, run := range set.Runs {
		columns[r] = run.Continuous(j, set.Outputs[j])
	}
	// An odd spacing does not fall in step with runs of one round length.
	every := set.Len()/samples | 1
	return easyStride(longest, func(stride int) float64 {
		h := float64(stride) * interval
		var count, first, firstSquares, secondSquares float64
		i := 0
		for r, run := range set.Runs {
			for ; i < run.Len(); i += every {
				a, b, c := columns[r][i], valueAt(run.Times, columns[r], run.Times[i]+h), valueAt(run.Times, columns[r], run.Times[i]+2*h)
				if bend := a - 2*b + c; !math.IsNaN(bend) {
					count, first = count+1, first+b-a
					firstSquares, secondSquares = firstSquares+(b-a)*(b-a), secondSquares+bend*bend
				}
			}
			i -= run.Len()
		}
		// A steady drift is no motion to follow, but a little of it keeps rounding from being one.
		return math.Sqrt(secondSquares / (firstSquares - 0.999*first*first/count))
	})
}

// valueAt interpolates a column linearly. It is NaN after the last time.
func valueAt(times, values []float64, time float64) float64 {
	i, exact := slices.BinarySearch(times, time)
	switch {
	case i == len(times):
		return math.NaN()
	case exact || i == 0:
		return values[i]
	}
	share := (time - times[i-1]) / (times[i] - times[i-1])
	return values[i-1] + share*(values[i]-values[i-1])
}
