package dataset

import (
	"math"
	"slices"
)

// minLeak is the share of a position's motion below which a leak cannot be told from the
// errors of sampling.
const minLeak = 0.02

// leaks reports whether a position x has another term in its rate, as in x' = gain·rate − k·z. With
// z = x that is a capacitor's voltage beside a resistor, or a tank with a drain. Near one frequency it
// passes for a rate with a delay, but a model held to x' = gain·rate could never learn it.
//
// Each argument has a value for each window, and y is Δx, or NaN for a window to leave out. The test is
// whether integral, which is ∫z dt, explains most of what the rate's integral, change and offset do
// not, nor any terms that are known.
func leaks(y, duration, rateIntegral, rateChange, integral []float64, known ...[]float64) bool {
	given := slices.Concat([][]float64{duration, rateIntegral, rateChange}, known, [][]float64{integral, y})
	last := len(given) - 1
	terms := make([][]float64, len(given))
	for i := range y {
		if !math.IsNaN(y[i] + rateChange[i]) {
			for k, term := range given {
				terms[k] = append(terms[k], term[i])
			}
		}
	}
	// misfit[k] is the squared error with the first k terms, by Gram–Schmidt.
	rest := terms[last]
	misfit := []float64{innerProduct(rest, rest)}
	varies := 0.0 // the size of z's term without its offset
	for k, term := range terms[:last] {
		size := innerProduct(term, term)
		if k == 1 {
			varies = innerProduct(terms[last-1], terms[last-1])
		}
		// A column that mostly repeats the rate explains the rate's noise, and a few windows fit anything.
		if k == last-1 && len(known) > 0 && (size < varies/4 || len(term) < 4*minWindows) {
			return false
		}
		for _, later := range terms[k+1:] {
			if share := innerProduct(later, term) / size; size > 0 {
				for i := range later {
					later[i] -= share * term[i]
				}
			}
		}
		misfit = append(misfit, innerProduct(rest, rest))
	}
	return misfit[last-1] > minLeak*minLeak*misfit[1] && misfit[last] < misfit[last-1]/3
}

func innerProduct(a, b []float64) float64 {
	sum := 0.0
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}
