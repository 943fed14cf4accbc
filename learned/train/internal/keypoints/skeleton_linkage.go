package keypoints

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/internal/numeric"
)

// findLinkage finds the levers that give free bars' centres from their halves, all about one
// pivot. A half may point either way, so it takes turns at fitting the levers and at reversing the
// halves that disagree with them, from several starts. It also returns the halves so directed.
func findLinkage(free *numeric.Table, rng *rand.Rand) (vision.Levers, *numeric.Table) {
	const starts, rounds = 12, 15
	bars := free.Width / 4
	var best vision.Levers
	var bestHalves *numeric.Table
	least := math.Inf(1)
	for range starts {
		halves := &numeric.Table{Width: 2 * bars}
		for i := range free.Len() {
			halves.Floats = append(halves.Floats, free.Row(i)[2*bars:]...)
		}
		levers := vision.Levers{Gains: nets.Normal(rng, 0.5, bars, bars), Offsets: nets.Zeros(2 * bars)}
		misses := make([]float64, free.Len())
		total := 0.0
		for range rounds {
			total = 0
			for i := range misses {
				misses[i] = direct(halves.Row(i), free.Row(i)[:2*bars], levers)
				total += misses[i]
			}
			fitLevers(levers, free, halves, misses)
		}
		if bestHalves == nil || total < least {
			best, bestHalves, least = levers, halves, total
		}
	}
	return best, bestHalves
}

// direct reverses each of a frame's halves if that brings the levers nearer to its centres, and
// returns the distance that is left.
func direct(halves, centres []float32, levers vision.Levers) float64 {
	bars := len(halves) / 2
	miss := func() float64 {
		given := slices.Clone(levers.Offsets.Values)
		for i := range given {
			for b := range bars {
				given[i] += levers.Gains.Values[i/2*bars+b] * halves[2*b+i%2]
			}
		}
		return math.Sqrt(float64(numeric.SquaredDistance(given, centres)))
	}
	least := miss()
	for half := range slices.Chunk(halves, 2) {
		half[0], half[1] = -half[0], -half[1]
		if reversed := miss(); reversed < least {
			least = reversed
		} else {
			half[0], half[1] = -half[0], -half[1]
		}
	}
	return least
}

// fitLevers is a step of least squares in which a frame counts for less the larger its miss.
func fitLevers(levers vision.Levers, free, halves *numeric.Table, misses []float64) {
	const nearEnough = 0.03
	bars := halves.Width / 2
	// There is an equation for each coordinate of each centre. The unknowns are the gains and the pivot.
	terms := mat.NewDense(len(halves.Floats), bars*bars+2, nil)
	wanted := mat.NewVecDense(len(halves.Floats), nil)
	for row := range halves.Floats {
		frame, bar, axis := row/halves.Width, row%halves.Width/2, row%2
		weight := 1 / math.Sqrt(misses[frame]+nearEnough)
		for b := range bars {
			terms.Set(row, bar*bars+b, weight*float64(halves.Row(frame)[2*b+axis]))
		}
		terms.Set(row, bars*bars+axis, weight)
		wanted.SetVec(row, weight*float64(free.Row(frame)[2*bar+axis]))
	}
	var solution mat.VecDense
	if solution.SolveVec(terms, wanted) != nil {
		return // bars that never turn fix no levers, and any will do
	}
	copy(levers.Gains.Values, numeric.Singles(solution.RawVector().Data))
	for i := range levers.Offsets.Values {
		levers.Offsets.Values[i] = float32(solution.AtVec(bars*bars + i%2))
	}
}
