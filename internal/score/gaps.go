package score

import (
	"math"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
)

// This file is the arithmetic of rows that have gaps, which are NaN, and angles.

// hold copies row into held, except where it has gaps.
func hold(held, row []float64) {
	for j, v := range row {
		if !math.IsNaN(v) {
			held[j] = v
		}
	}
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

// meanRow is the mean of each column, which for one that wraps is the circular mean.
func meanRow(runs []dataset.Run, periods []float64) []float64 {
	along, across := make([]average, len(periods)), make([]average, len(periods))
	for _, run := range runs {
		for i := range run.Outputs.Len() {
			for j, v := range run.Outputs.Row(i) {
				if periods[j] == 0 {
					along[j].add(v)
					continue
				}
				sin, cos := math.Sincos(2 * math.Pi * v / periods[j])
				along[j].add(cos)
				across[j].add(sin)
			}
		}
	}
	mean := make([]float64, len(periods))
	for j, period := range periods {
		switch {
		case along[j].count == 0:
		case period == 0:
			mean[j] = along[j].value()
		default:
			mean[j] = math.Atan2(across[j].sum, along[j].sum) * period / (2 * math.Pi)
		}
	}
	return mean
}
