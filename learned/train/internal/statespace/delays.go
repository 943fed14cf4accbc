package statespace

import (
	"math"
	"slices"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/internal/numeric/lsq"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// mostTicks is the longest delay in ticks, and allTicks about the most for all inputs together. Longer
// ones take longer ticks, since each is a number in the state.
const mostTicks, allTicks = 96, format.MaxState / 2

// newLine has a tap for each of the delays, in units, of each input.
func newLine(delays [][]float64) dynamics.DelayLine {
	most, all := 0.0, 0.0
	for _, own := range delays {
		most, all = max(most, slices.Max(own)), all+slices.Max(own)
	}
	line := dynamics.DelayLine{Tick: math.Ceil(max(1, most/mostTicks, all/allTicks))}
	for j, own := range delays {
		for _, delay := range own {
			if tap := (dynamics.Tap{Input: j, Ticks: int(math.Round(delay / line.Tick))}); !slices.Contains(line.Taps, tap) {
				line.Taps = append(line.Taps, tap)
			}
		}
	}
	return line
}

// longest is the longest delay of a line, in units.
func longest(line dynamics.DelayLine) int {
	ticks := 0
	for _, tap := range line.Taps {
		ticks = max(ticks, tap.Ticks)
	}
	return int(float64(ticks) * line.Tick)
}

// searchedLags is how many lags of an input one search looks at.
const searchedLags = 200

// guessLines looks for dead times at ever coarser steps, until those reach over a quarter of the
// longest trace. It gives the different lines that it finds.
func guessLines(series *sequence.Series) (lines []dynamics.DelayLine) {
	const coarser = 6
	for stride := 1; len(series.Inputs) > 0; stride *= coarser {
		grid := series.Grid(stride)
		// A finer search has seen what lies within its own reach.
		for _, delays := range guessDelays(grid, stride) {
			line := newLine(delays)
			if longest(line) > stride/coarser*searchedLags/2 && !slices.ContainsFunc(lines, func(l dynamics.DelayLine) bool { return slices.Equal(l.Taps, line.Taps) }) {
				lines = append(lines, line)
			}
		}
		if 4*searchedLags >= grid.Longest() {
			break
		}
	}
	return lines
}

// guessDelays regresses each output on its own past, and then on one lag after another of the
// inputs, the most telling first, while they tell more than chance. An input's dead time to that
// output is its shortest such lag. Outputs whose dead times are near each other share the shortest.
//
// Feed-through shows as the first few lags, and may hide a dead time behind it. So there are two guesses:
// one that passes over those, and one that does not.
func guessDelays(grid *sequence.Series, stride int) (guesses [2][][]float64) {
	const ownLags, otherLags, mostRows, mostOutputs, near = 6, 2, 1500, 8, 2
	// A lag must have an F statistic of significant, and take this share off the squared error.
	const significant, worthwhile = 18, 0.02
	lags, inputs := min(searchedLags, grid.Longest()/4), len(grid.Inputs)
	places := grid.Places(ownLags, 0, mostRows)
	guesses = [2][][]float64{make([][]float64, inputs), make([][]float64, inputs)}
	var candidates [][]float64
	for j := range inputs {
		for lag := range lags {
			candidates = append(candidates, grid.Input(places, j, -lag))
		}
	}
	outputs := min(len(grid.Outputs), mostOutputs)
	for o := 0; o < outputs && len(places) > 8*ownLags; o++ {
		past := [][]float64{sequence.Ones(places)}
		for other := range outputs {
			for lag := 1; lag <= otherLags || other == o && lag <= ownLags; lag++ {
				past = append(past, grid.Output(places, other, -lag))
			}
		}
		telling := make([][]int, inputs)
		for _, column := range lsq.Significant(past, candidates, grid.Output(places, o, 0), max(worthwhile, significant/float64(len(places))), 6*inputs) {
			telling[column/lags] = append(telling[column/lags], column%lags)
		}
		for j, own := range telling {
			slices.Sort(own)
			first := 0
			for first < len(own) && own[first] == first {
				first++
			}
			for g, i := range []int{first % max(1, len(own)), 0} {
				// An input that is held acts one row later with no dead time at all.
				if i < len(own) {
					guesses[g][j] = append(guesses[g][j], float64(stride*max(0, own[i]-1)))
				}
			}
		}
	}
	for _, delays := range guesses {
		for j, own := range delays {
			slices.Sort(own)
			if delays[j] = slices.CompactFunc(own, func(a, b float64) bool { return math.Abs(a-b) < near*float64(stride) }); len(own) == 0 {
				delays[j] = []float64{0}
			}
		}
	}
	return guesses
}

// settleDelays moves each tap, by ever smaller steps, for as long as that lowers the simulation error.
func (f outputError) settleDelays(best *solution) *solution {
	const steps = 4
	f.skipped = 2 * longest(best.line)
	if refitted := f.best(steps, best.system); refitted != nil {
		best = refitted
	}
	for t := range best.line.Taps {
		for move := max(1, best.line.Taps[t].Ticks/8); move > 0 && best.line.Taps[t].Ticks > 0; move /= 2 {
			for _, direction := range []int{-move, move} {
				for f.ctx.Err() == nil {
					moved := best.clone()
					moved.line.Taps[t].Ticks += direction
					if ticks := moved.line.Taps[t].Ticks; ticks < 0 || ticks > 2*mostTicks {
						break
					}
					tried := f.best(steps, moved)
					if tried == nil || tried.loss > 0.995*best.loss {
						break
					}
					best = tried
				}
			}
		}
	}
	return best
}
