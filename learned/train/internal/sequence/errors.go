package sequence

import (
	"math"
	"slices"
)

// Errors are those of a simulation of a series, for each output.
type Errors struct {
	// Total is their root mean square. Noise is that of the part which changes from row to row,
	// which is put down to the sensor.
	Total, Noise []float64
}

// Drift is the root mean square of the rest, which is put down to the model, over all the outputs.
func (e Errors) Drift() float64 {
	squares := 0.0
	for o, total := range e.Total {
		squares += (total*total - e.Noise[o]*e.Noise[o]) / float64(len(e.Total))
	}
	return math.Sqrt(squares)
}

// Sizes gives what each output's error is divided by in a fit. As maximum likelihood has it, that
// is its size in an earlier fit, if there was one and the outputs have units of their own.
func (s *Series) Sizes(earlier Errors) []float64 {
	// An output that is exact must not make the others count for nothing.
	const widest = 100
	sizes := slices.Repeat([]float64{1}, len(s.Outputs))
	for o := 0; o < len(earlier.Total) && !s.OneUnit; o++ {
		sizes[o] = max(earlier.Total[o], slices.Max(earlier.Total)/widest)
	}
	return sizes
}

// Tally sums a simulation's errors, which for each output come in the order of time.
type Tally []struct{ count, squares, changes, last float64 }

// NewTally is empty.
func NewTally(outputs int) Tally { return make(Tally, outputs) }

// Add counts one error.
func (t Tally) Add(output int, e float64) {
	own := &t[output]
	own.count, own.squares, own.changes, own.last = own.count+1, own.squares+e*e, own.changes+(e-own.last)*(e-own.last), e
}

// Errors are at least the rounding of a float32.
func (t Tally) Errors() (e Errors) {
	const rounding = 3e-8
	for _, own := range t {
		total := max(rounding, math.Sqrt(own.squares/max(1, own.count)))
		e.Total, e.Noise = append(e.Total, total), append(e.Noise, max(rounding, min(total, math.Sqrt(own.changes/2/max(1, own.count)))))
	}
	return e
}
