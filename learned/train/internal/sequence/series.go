package sequence

import (
	"math"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/numeric"
)

// Series is a table's recordings, prepared for fits in float64. Recipes share it, and never change it.
type Series struct {
	Outputs, Inputs []format.Channel
	// OneUnit says that the outputs are coordinates of one space, so that their errors add as they are.
	OneUnit bool
	// Unit is the seconds that a usual step of a trace takes: one row's, unless a very long log was thinned.
	Unit float64
	// Stride is how many such steps advance the fastest output by about 0.3 radians of phase.
	Stride int
	Traces []Trace
}

// Trace is a run as columns of scaled values. Angles are unwrapped.
type Trace struct {
	// Times are in the series' units.
	Times []float64
	// Outputs are NaN in a gap, and where they are held out. A simulation runs on through both.
	Outputs [][]float64
	// Inputs are the means from each time until the next.
	Inputs [][]float64
}

// Len is the number of rows.
func (t Trace) Len() int { return len(t.Times) }

// Slice is the rows from from up to to, not a copy.
func (t Trace) Slice(from, to int) Trace {
	cut := func(columns [][]float64) (parts [][]float64) {
		for _, column := range columns {
			parts = append(parts, column[from:to])
		}
		return parts
	}
	return Trace{t.Times[from:to], cut(t.Outputs), cut(t.Inputs)}
}

// Measured reports whether row k has any output.
func (t Trace) Measured(k int) bool {
	return slices.ContainsFunc(t.Outputs, func(y []float64) bool { return !math.IsNaN(y[k]) })
}

// A series has about seriesRows rows at most, however long the recordings are.
const seriesRows = 200_000

// NewSeries prepares the training rows of data, and then the same with the held-out rows too. With
// oneUnit the outputs keep their own scale, which must be about 1.
func NewSeries(data dataset.Split, recordings []Recording, oneUnit bool) (train, all *Series, err error) {
	set := data.Train
	s := Series{OneUnit: oneUnit, Unit: set.Interval()}
	if s.Outputs, err = Standardise(set.Outputs, set.Runs, OutputsOf); err != nil {
		return nil, nil, err
	}
	if s.Inputs, err = Standardise(set.Inputs, set.Runs, InputsOf); err != nil {
		return nil, nil, err
	}
	for j := 0; j < len(s.Outputs) && oneUnit; j++ {
		s.Outputs[j].Offset, s.Outputs[j].Scale = 0, 1
	}
	const rowsAStep = 4 // that thinning leaves
	stride, rows := NewClock(data, s.Unit).Stride, set.Len()+data.Validation.Len()
	every := max(1, min(stride/rowsAStep, (rows+seriesRows-1)/seriesRows))
	s.Unit, s.Stride = float64(every)*s.Unit, stride/every

	train, all = new(s), new(s)
	for _, r := range sampled(recordings, every*seriesRows) {
		kept := thinned(r.Run, every)
		trace := s.trace(r.Run, kept)
		if trace.Len() < 2 {
			continue
		}
		all.Traces = append(all.Traces, trace)
		from, _ := slices.BinarySearch(kept, r.HeldFrom)
		to, _ := slices.BinarySearch(kept, r.HeldTo)
		if to-from == trace.Len() {
			continue
		}
		trace.Outputs = slices.Clone(trace.Outputs)
		for j := 0; j < len(trace.Outputs) && from < to; j++ {
			trace.Outputs[j] = slices.Clone(trace.Outputs[j])
			copy(trace.Outputs[j][from:], slices.Repeat([]float64{math.NaN()}, to-from))
		}
		train.Traces = append(train.Traces, trace)
	}
	return train, all, nil
}

// sampled is the recordings, or if they have more than so many rows, pieces spread evenly over them.
func sampled(recordings []Recording, rows int) []Recording {
	const fewestPieces = 16
	total := 0
	for _, r := range recordings {
		total += r.Len()
	}
	if total <= rows {
		return recordings
	}
	var pieces []Recording
	for _, r := range recordings {
		for from, length := 0, rows/fewestPieces; from < r.Len(); from += length {
			to := min(from+length, r.Len())
			within := func(row int) int { return min(max(row, from), to) - from }
			pieces = append(pieces, Recording{r.Slice(from, to), within(r.HeldFrom), within(r.HeldTo)})
		}
	}
	return numeric.Spaced(pieces, max(fewestPieces, len(pieces)*rows/total))
}

// thinned lists the first row of every so many. Where that lacks an output, it also lists the first
// of those rows to have it, or else a slow sensor could fall wholly between the rows that are kept.
func thinned(run dataset.Run, every int) (kept []int) {
	seen := make([]bool, run.Outputs.Columns)
	for k := range run.Len() {
		keep := k%every == 0
		if keep {
			clear(seen)
		}
		for j, y := range run.Outputs.Row(k) {
			if !seen[j] && !math.IsNaN(y) {
				seen[j], keep = true, true
			}
		}
		if keep {
			kept = append(kept, k)
		}
	}
	return kept
}

// trace takes the given rows.
func (s *Series) trace(run dataset.Run, rows []int) Trace {
	var t Trace
	times := make([]float64, run.Len())
	for k := range times {
		times[k] = (run.Times[k] - run.Times[0]) / s.Unit
	}
	for _, row := range rows {
		t.Times = append(t.Times, times[row])
	}
	for j, c := range s.Outputs {
		continuous, column := run.Continuous(j, c.Column), make([]float64, t.Len())
		for k, row := range rows {
			if column[k] = run.Outputs.Row(row)[j]; !math.IsNaN(column[k]) {
				column[k] = (continuous[row] - c.Offset) / c.Scale
			}
		}
		t.Outputs = append(t.Outputs, column)
	}
	for j, c := range s.Inputs {
		column, held := make([]float64, run.Len()), 0.0
		for k := range column {
			if u := run.Inputs.Row(k)[j]; !math.IsNaN(u) {
				held = (u - c.Offset) / c.Scale
			}
			column[k] = held
		}
		t.Inputs = append(t.Inputs, heldMeans(times, column, t.Times, 0))
	}
	return t
}

// Delayed is the mean, over each step, of what input j was the given units of time earlier.
func (t Trace) Delayed(j int, delay float64) []float64 {
	if delay == 0 {
		return t.Inputs[j]
	}
	return heldMeans(t.Times, t.Inputs[j], t.Times, delay)
}

// heldMeans gives the mean of a delayed signal from each of the edges to the next, and its value
// at the last. Each value is held from its time, and the first also before that.
func heldMeans(times, values, edges []float64, delay float64) []float64 {
	// Times are rounded, so one this near to an edge is on it.
	const near = 1e-6
	means, i := make([]float64, len(edges)), 0
	for k := range edges {
		from, to := edges[k]-delay, edges[min(k+1, len(edges)-1)]-delay
		for i+1 < len(times) && times[i+1] <= from+near {
			i++
		}
		means[k] = values[i]
		for next := i + 1; next < len(times) && times[next] < to-near; next++ {
			means[k] += (values[next] - values[next-1]) * (to - times[next]) / (to - from)
		}
	}
	return means
}

// Len is the number of rows in all traces.
func (s *Series) Len() int { return Rows(s.Traces) }

// Rows is the number of them in some traces.
func Rows(traces []Trace) (rows int) {
	for _, t := range traces {
		rows += t.Len()
	}
	return rows
}

// Longest is the number of rows in the longest trace.
func (s *Series) Longest() (rows int) {
	for _, t := range s.Traces {
		rows = max(rows, t.Len())
	}
	return rows
}

// Turns has, for each output that is recorded within one turn, that turn as scaled. It is 0 for the others.
func (s *Series) Turns() []float64 {
	turns := make([]float64, len(s.Outputs))
	for j, c := range s.Outputs {
		if c.Wraps {
			turns[j] = c.Period / c.Scale
		}
	}
	return turns
}
