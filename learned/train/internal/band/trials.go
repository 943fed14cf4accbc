package band

import (
	"math"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/numeric"
)

// piece is the rows of a run from first up to end. As a trial, it is forecast from the rows before it.
type piece struct {
	run        dataset.Run
	first, end int
}

// horizon is the intervals from the start to a row.
func (p piece) horizon(row int, interval float64) float64 {
	return (p.run.Times[row] - p.run.Times[p.first-1]) / interval
}

// plan makes count trials of so many steps in all. The first begin where the pieces do, and the rest
// are scattered through them. The k'th may be 1/k as long as the first, so that each octave of the
// horizon gets the same work.
func plan(pieces []piece, count, steps int) []piece {
	if len(pieces) == 0 {
		return nil
	}
	rows := 0
	for _, p := range pieces {
		rows += p.end - p.first
	}
	// Recordings often come in order of their size or their difficulty, so the longest trials skip through them.
	var trials []piece
	for k, left := 1, numeric.Spaced(pieces, count/3); len(left) > 0; k++ {
		i := scattered(k, len(left))
		trials, left = append(trials, left[i]), append(left[:i:i], left[i+1:]...)
	}
	for k := 1; len(trials) < min(count, rows); k++ {
		row := scattered(k, rows)
		for _, p := range pieces {
			if p.first += row; p.first < p.end {
				trials = append(trials, p)
				break
			}
			row = p.first - p.end
		}
	}
	const shortest = 16
	for longest := float64(count * steps); ; longest *= 0.8 {
		total := 0
		for k := range trials {
			t := &trials[k]
			t.end = min(t.end, t.first+max(shortest, min(int(longest)/(k+1), steps/4)))
			total += t.end - t.first
		}
		if total <= steps || longest < shortest {
			return trials
		}
	}
}

// scattered is the k'th of a sequence of places below n, of which any run is spread evenly.
func scattered(k, n int) int {
	_, share := math.Modf(float64(k) * math.Phi)
	return int(share * float64(n))
}

// compared lists the rows of a trial at which errors are taken: about perOctave in each octave of the horizon.
func (p piece) compared(perOctave int) (rows []int) {
	for row := p.first; row < p.end; row += 1 + (row-p.first)*7/(10*perOctave) {
		rows = append(rows, row)
	}
	return rows
}

// horizons are those at which errors are pooled, in intervals: the powers of a ratio near 2.
type horizons struct {
	ratio float64
	count int
}

// newHorizons puts the longest of the trials at the far end of the last pool.
func newHorizons(trials []piece, interval float64) horizons {
	longest := 1.5
	for _, t := range trials {
		longest = max(longest, t.horizon(t.end-1, interval))
	}
	last := math.Round(math.Log2(longest) - 0.5)
	return horizons{math.Pow(longest, 1/(last+0.5)), int(last) + 1}
}

// nearest is the pool of a horizon.
func (h horizons) nearest(horizon float64) int {
	return min(int(math.Round(math.Log(max(1, horizon))/math.Log(h.ratio))), h.count-1)
}

// beyond are the multiples of the last measured horizon to which a curve is carried on.
var beyond = []float64{2, 4, 8, 16, 64, 256, 4096}

// all lists the measured horizons, and then those beyond.
func (h horizons) all() []float64 {
	list := make([]float64, h.count)
	for k := range list {
		list[k] = math.Pow(h.ratio, float64(k))
	}
	return slices.Concat(list, numeric.Scaled(beyond, list[h.count-1]))
}
