package recording

import (
	"iter"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
)

func (t *table) rows() int {
	return max(len(t.run.Times), t.run.Inputs.Len(), t.run.Outputs.Len(), len(t.fileRows))
}

func (t *table) everyRow() []int { return dataset.Range(0, t.rows()) }

// breakAt begins a new run at each of rows.
func (t *table) breakAt(rows ...int) {
	t.breaks = append(t.breaks, rows...)
	slices.Sort(t.breaks)
	t.breaks = slices.Compact(t.breaks)
}

// spans yields the first row of each run, and the row after its last.
func (t *table) spans() iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		from := 0
		for _, to := range append(slices.Clip(t.breaks), t.rows()) {
			if to > from && !yield(from, to) {
				return
			}
			from = to
		}
	}
}

// keepRows leaves only these rows, in this order. They must increase if the table has breaks.
func (t *table) keepRows(rows []int) {
	gather := func(table dataset.Table) dataset.Table {
		kept := dataset.Table{Columns: table.Columns, Values: make([]float64, 0, len(rows)*table.Columns)}
		for _, i := range rows {
			kept.Values = append(kept.Values, table.Row(i)...)
		}
		return kept
	}
	t.run.Times = gather(dataset.Table{Columns: 1, Values: t.run.Times}).Values
	t.run.Outputs, t.run.Inputs = gather(t.run.Outputs), gather(t.run.Inputs)
	if t.fields != nil {
		old := slices.Clone(t.fileRows)
		t.fileRows = t.fileRows[:0]
		for _, i := range rows {
			t.fileRows = append(t.fileRows, old[i])
		}
	}
	for k, row := range t.breaks {
		t.breaks[k], _ = slices.BinarySearch(rows, row)
	}
}

// pick keeps some of a table's columns, in a new order and in the same memory.
func pick(t dataset.Table, columns []int) dataset.Table {
	picked := dataset.Table{Columns: len(columns), Values: t.Values[:t.Len()*len(columns)]}
	old := make([]float64, t.Columns)
	for i := range t.Len() {
		copy(old, t.Row(i))
		for k, j := range columns {
			picked.Values[i*len(columns)+k] = old[j]
		}
	}
	return picked
}

// columnRange is the least and greatest value in column k. With no values, low is above high.
func columnRange(table dataset.Table, k int) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for i := k; i < len(table.Values); i += table.Columns {
		// A NaN passes both tests by.
		v := table.Values[i]
		if v < low {
			low = v
		}
		if v > high {
			high = v
		}
	}
	return low, high
}

// rangeOver is the range of column k in a table of each run.
func rangeOver(runs []dataset.Run, k int, tableOf func(dataset.Run) dataset.Table) Range {
	all := Range{math.Inf(1), math.Inf(-1)}
	for _, run := range runs {
		low, high := columnRange(tableOf(run), k)
		all = Range{min(all.Low, low), max(all.High, high)}
	}
	return all
}

// sortedSteps are the steps from each of values to the next, least first.
func sortedSteps(values []float64) []float64 {
	var steps []float64
	for i := 1; i < len(values); i++ {
		steps = append(steps, values[i]-values[i-1])
	}
	slices.Sort(steps)
	return steps
}

// evenlySpaced reports whether four in five of some sorted steps are forwards and about equal.
func evenlySpaced(steps []float64) bool {
	return len(steps) > 0 && steps[len(steps)*9/10] < 1.5*steps[len(steps)/10]
}

// meanSize is the mean of the absolute values that it is given, without NaNs. Of none it is NaN.
type meanSize struct{ sum, count float64 }

func (m *meanSize) add(v float64) {
	if !math.IsNaN(v) {
		m.sum, m.count = m.sum+math.Abs(v), m.count+1
	}
}

func (m meanSize) value() float64 { return m.sum / m.count }
