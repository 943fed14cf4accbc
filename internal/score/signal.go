package score

import (
	"math"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
)

// signal is a vector that is linear in time between samples.
type signal struct {
	times  []float64
	values dataset.Table
}

// bracket finds the samples i and i+1 around t, or the nearest two, and t's share of the way
// from one to the other.
func (s signal) bracket(t float64) (i int, share float64) {
	i, _ = slices.BinarySearch(s.times, t)
	i = max(0, min(i-1, len(s.times)-2))
	return i, (t - s.times[i]) / (s.times[i+1] - s.times[i])
}

// at writes the value at t, holding the first and last samples beyond the ends. It returns how
// many seconds t is from the nearest sample.
func (s signal) at(dst []float64, t float64) float64 {
	switch len(s.times) {
	case 0:
		return math.Inf(1)
	case 1:
		copy(dst, s.values.Row(0))
		return math.Abs(t - s.times[0])
	}
	i, share := s.bracket(t)
	share = max(0, min(1, share))
	a, b := s.values.Row(i), s.values.Row(i+1)
	for j := range dst {
		dst[j] = a[j] + share*(b[j]-a[j])
	}
	return min(math.Abs(t-s.times[i]), math.Abs(t-s.times[i+1]))
}

// extended is at, except that before the first sample it follows the line from the last through the first.
func (s signal) extended(dst []float64, t float64) {
	s.at(dst, t)
	if last := len(s.times) - 1; last > 0 && t < s.times[0] {
		share := (t - s.times[0]) / (s.times[last] - s.times[0])
		for j := range dst {
			dst[j] += share * (s.values.Row(last)[j] - s.values.Row(0)[j])
		}
	}
}

// meanSlope writes the mean rate of change over an interval, extending the ends in straight lines.
func (s signal) meanSlope(dst []float64, from, to float64) {
	if len(dst) == 0 || len(s.times) < 2 {
		return
	}
	i, p := s.bracket(from)
	k, q := s.bracket(to)
	a, b, c, d := s.values.Row(i), s.values.Row(i+1), s.values.Row(k), s.values.Row(k+1)
	for j := range dst {
		dst[j] = (c[j] + q*(d[j]-c[j]) - a[j] - p*(b[j]-a[j])) / (to - from)
	}
}

// integral is that of run's inputs over time, so that its mean slope is the mean input.
func integral(run dataset.Run) signal {
	n := run.Inputs.Columns
	if n == 0 {
		return signal{}
	}
	s := signal{run.Times, dataset.Table{Columns: n, Values: make([]float64, n*len(run.Times))}}
	held := firstKnown(run.Inputs)
	for i := 1; i < len(run.Times); i++ {
		hold(held, run.Inputs.Row(i-1))
		for j, u := range held {
			s.values.Row(i)[j] = s.values.Row(i - 1)[j] + u*(run.Times[i]-run.Times[i-1])
		}
	}
	return s
}

// hold copies row into held, except where it has gaps.
func hold(held, row []float64) {
	for j, v := range row {
		if !math.IsNaN(v) {
			held[j] = v
		}
	}
}

// firstKnown is the first value of each column that is no gap, or NaN if it has none.
func firstKnown(table dataset.Table) []float64 {
	first := slices.Repeat([]float64{math.NaN()}, table.Columns)
	for j := range first {
		for i := 0; i < table.Len() && math.IsNaN(first[j]); i++ {
			first[j] = table.Row(i)[j]
		}
	}
	return first
}

// lastKnown is the last value of each column that is no gap, or NaN if it has none.
func lastKnown(table dataset.Table) []float64 {
	last := slices.Repeat([]float64{math.NaN()}, table.Columns)
	for i := range table.Len() {
		hold(last, table.Row(i))
	}
	return last
}

// complete reports whether row has no gaps.
func complete(row []float64) bool { return !slices.ContainsFunc(row, math.IsNaN) }

// difference is a − b, the short way round where period is not 0.
func difference(a, b, period float64) float64 {
	if period == 0 {
		return a - b
	}
	return math.Remainder(a-b, period)
}
