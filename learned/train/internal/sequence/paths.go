// Package sequence prepares runs for learning: scaled channels, unbroken stretches, the stride of a
// step, and windows drawn at random.
package sequence

import (
	"math"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/internal/numeric"
)

// Paths are runs laid end to end, with a row of numbers for each observation: its code, or
// what the code is computed from.
type Paths struct {
	Rows *numeric.Table
	// Inputs are scaled. Their Width is 0 for an undriven system.
	Inputs *numeric.Table
	Times  []float64
	// Ends is where each unbroken stretch ends. One ends with its run, at a pause, and at a row
	// whose inputs are missing.
	Ends []int
	// Sources, if some observations are left out, has the place of each row among all those of its set.
	Sources []int
}

// longestGap is how many intervals may pass between two rows of a stretch.
const longestGap = 3.5

// NewPaths lays out set's runs, given a row for each of their observations.
func NewPaths(set dataset.Set, rows *numeric.Table, header format.Header) *Paths {
	p := &Paths{Rows: rows, Inputs: &numeric.Table{Width: len(header.Inputs)}}
	for _, run := range set.Runs {
		p.Inputs.Floats = AppendScaled(p.Inputs.Floats, run.Inputs, header.Inputs)
		for i := 1; i <= run.Len(); i++ {
			if i == run.Len() || run.Times[i]-run.Times[i-1] > longestGap*header.Interval || slices.ContainsFunc(run.Inputs.Row(i-1), math.IsNaN) {
				p.Ends = append(p.Ends, len(p.Times)+i)
			}
		}
		p.Times = append(p.Times, run.Times...)
	}
	return p
}

// With is the same paths with other rows.
func (p *Paths) With(rows *numeric.Table) *Paths {
	other := *p
	other.Rows = rows
	return &other
}

// Longest is the number of rows in the longest stretch.
func (p *Paths) Longest() int {
	longest, from := 0, 0
	for _, end := range p.Ends {
		longest, from = max(longest, end-from), end
	}
	return longest
}

// Steps is how many, of stride rows each, can follow a history in the longest stretch.
func (p *Paths) Steps(stride, history int) int { return (p.Longest()-1)/stride + 1 - history }

// Starts lists the rows that have span more rows after them in their stretch.
func (p *Paths) Starts(span int) []int {
	var starts []int
	from := 0
	for _, end := range p.Ends {
		for i := from; i+span < end; i++ {
			starts = append(starts, i)
		}
		from = end
	}
	return starts
}

// MeanInput writes the mean of the inputs over the time from row from to row to.
func (p *Paths) MeanInput(dst []float32, from, to int) {
	clear(dst)
	for i := from; i < to && len(dst) > 0; i++ {
		share := float32((p.Times[i+1] - p.Times[i]) / (p.Times[to] - p.Times[from]))
		for j, u := range p.Inputs.Row(i) {
			dst[j] += share * u
		}
	}
}

// DifferenceWeights are the binomial coefficients, with alternating signs, that give a finite
// difference of the given order.
func DifferenceWeights(order int) []float32 {
	weights := []float32{1}
	for i := range order {
		weights = append(weights, -weights[i]*float32(order-i)/float32(i+1))
	}
	return weights
}

// Differences is a sample of the rows' finite differences of an order, over a stride.
func (p *Paths) Differences(order, stride int) *numeric.Table {
	const most = 20000
	starts, weights := numeric.Spaced(p.Starts(order*stride), most), DifferenceWeights(order)
	t := &numeric.Table{Width: p.Rows.Width, Floats: make([]float32, len(starts)*p.Rows.Width)}
	for i, start := range starts {
		for k, weight := range weights {
			for j, x := range p.Rows.Row(start + k*stride) {
				t.Row(i)[j] += weight * x
			}
		}
	}
	return t
}

// TypicalDifference is the size of the rows' finite differences. It is above 0 even if nothing moves.
func (p *Paths) TypicalDifference(order, stride int) float64 {
	const still = 1e-6
	return max(still, numeric.Typical(p.Differences(order, stride)))
}

// FewestRows is the shortest stretch that a rollout can be trained or scored on.
const FewestRows = 4

// Motion describes paths of codes to a network of the given size that is to step stride rows at once.
func (p *Paths) Motion(stride, width, depth int) dynamics.Motion {
	return dynamics.Motion{Code: p.Rows.Width, Inputs: p.Inputs.Width, Pace: p.TypicalDifference(1, stride), Width: width, Depth: depth}
}

// Noise estimates the deviation of the white noise in each column. Smooth motion all but vanishes
// from a sixth difference, and white noise grows by √924.
func (p *Paths) Noise() []float64 {
	order := min(6, p.Longest()-1)
	gain := numeric.Typical(&numeric.Table{Width: order + 1, Floats: DifferenceWeights(order)}) * math.Sqrt(float64(order+1))
	return Floored(numeric.Scaled(numeric.TypicalOfColumns(p.Differences(order, 1)), 1/gain))
}

// LeastNoise is about the rounding error of a float32 state.
const LeastNoise = 1e-6

// Floored raises deviations to [LeastNoise], in place, and returns them.
func Floored(deviations []float64) []float64 {
	for i, d := range deviations {
		deviations[i] = max(d, LeastNoise)
	}
	return deviations
}
