package dataset

import "math"

// minLeak is the share of a position's motion below which a leak cannot be told from the
// errors of sampling.
const minLeak = 0.02

// leaks reports whether a position x decays by itself, as in x' = gain·rate − k·x: a capacitor's
// voltage beside a resistor, or a tank with a drain. Near one frequency that passes for a rate
// with a delay, but a model held to x' = gain·rate could never learn it.
//
// Each argument has a value for each window, and y is Δx, or NaN for a window to leave out. The
// test is whether ∫x dt explains most of what the rate's integral, change and offset do not.
func leaks(y, duration, rateIntegral, rateChange, integral []float64) bool {
	terms := make([][]float64, 5)
	for i := range y {
		if !math.IsNaN(y[i] + rateChange[i]) {
			for k, term := range [][]float64{duration, rateIntegral, rateChange, integral, y} {
				terms[k] = append(terms[k], term[i])
			}
		}
	}
	// misfit[k] is the squared error with the first k terms, by Gram–Schmidt.
	rest := terms[4]
	misfit := []float64{innerProduct(rest, rest)}
	for k, term := range terms[:4] {
		size := innerProduct(term, term)
		for _, later := range terms[k+1:] {
			if share := innerProduct(later, term) / size; size > 0 {
				for i := range later {
					later[i] -= share * term[i]
				}
			}
		}
		misfit = append(misfit, innerProduct(rest, rest))
	}
	return misfit[3] > minLeak*minLeak*misfit[1] && misfit[4] < misfit[3]/3
}

func innerProduct(a, b []float64) float64 {
	sum := 0.0
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}
