package recording

import (
	"math"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
)

const (
	// glitchFactor is how many times their range a glitch lies beyond all other values of its column.
	glitchFactor = 10
	// Fewer rows than glitchRows say too little about a column's range.
	glitchRows = 50
)

// dropGlitches makes gaps of the values, such as −9999, that a logger writes when a sensor fails.
// One of them would set its column's scale, and leave the real motion too small to learn or score.
func (r *reader) dropGlitches(t *table) {
	outputs := t.run.Outputs
	for k, j := range t.outputs {
		rows := glitches(outputs, k)
		if len(rows) > 0 {
			r.note(t.Path, "made gaps of %s far beyond all others in %s, such as %s",
				plural(len(rows), "value"), t.Columns[j].Name, formatNumber(outputs.Row(rows[0])[k]))
		}
		for _, i := range rows {
			outputs.Row(i)[k] = math.NaN()
		}
	}
}

// glitches lists the rows at which column k is far beyond its other values. A glitch stands alone or
// repeats itself, so there are none if the column moves while it is out there.
func glitches(table dataset.Table, k int) []int {
	low, high := unbrokenRange(table, k)
	if !(low < high) {
		return nil
	}
	var rows []int
	for i := range table.Len() {
		v := table.Row(i)[k]
		if !(v < low || v > high) {
			continue
		}
		if n := len(rows); n > 0 && rows[n-1] == i-1 && table.Row(i - 1)[k] != v {
			return nil
		}
		rows = append(rows, i)
	}
	return rows
}

// unbrokenRange widens the range of the middle four fifths of column k, until the next value is
// over glitchFactor ranges away. It is empty where there are too few values.
func unbrokenRange(table dataset.Table, k int) (low, high float64) {
	var sample []float64
	for i := 0; i < table.Len(); i += table.Len()/1000 | 1 {
		if v := table.Row(i)[k]; !math.IsNaN(v) {
			sample = append(sample, v)
		}
	}
	if len(sample) < glitchRows {
		return 0, 0
	}
	slices.Sort(sample)
	low, high = sample[len(sample)/10], sample[len(sample)*9/10]
	for width := 0.0; high-low > width; {
		width = high - low
		least, most := low-glitchFactor*width, high+glitchFactor*width
		for i := k; i < len(table.Values); i += table.Columns {
			if v := table.Values[i]; least <= v && v <= most {
				low, high = min(low, v), max(high, v)
			}
		}
	}
	return low, high
}
