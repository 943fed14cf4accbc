// Package dataset is the plain data that doppel learns from and is scored on:
// runs of measurements or of frames, with the inputs that drove them.
//
// It knows no file format. A host program fills a [Set] and hands it to training.
package dataset

import (
	"image"
	"iter"
	"slices"
)

// Set is a number of runs of one system, all with the same columns.
type Set struct {
	// TimeName is the header of the time column, or empty where the recordings had none.
	TimeName string
	// TimeForm says how it was written where each date or time of day was one number, as in hhmmss.
	TimeForm string
	// Outputs describes the measured columns. It is empty where the runs are frames.
	Outputs []Column
	// Fields describes the measured arrays, whose values are in each run's Cells.
	Fields []Field
	// Inputs describes the columns that drive the system.
	Inputs []Column
	Runs   []Run
}

// Column says what one measured quantity is.
type Column struct {
	Name string `json:"name"`
	// Unit is from the recording's row of units. It is empty where there was none.
	Unit string `json:"unit,omitempty"`
	// RateOf names the output of which this one is the rate, if any, and RateGain
	// converts between their units: d(RateOf)/dt = RateGain × this, with t in seconds.
	RateOf   string  `json:"rate_of,omitempty"`
	RateGain float64 `json:"rate_gain,omitempty"`
	// Period is one full turn where the column is an angle, and 0 otherwise.
	Period float64 `json:"period,omitempty"`
	// Wraps says that the angle is recorded within [WrapLow, WrapLow+Period).
	Wraps   bool    `json:"wraps,omitempty"`
	WrapLow float64 `json:"wrap_low,omitempty"`
	// Parameter marks an input that is constant in each run and differs between runs. Such inputs
	// come last, and training keeps only those that help on held-out runs.
	Parameter bool `json:"parameter,omitempty"`
	// ComponentOf names the field of which this output is a principal component, in a set that was reduced.
	// Such outputs come last.
	ComponentOf string `json:"component_of,omitempty"`
}

// Run is one unbroken recording. Nothing steps from one run into the next.
type Run struct {
	Name string
	// Times are seconds, strictly increasing from any origin. They are nil where the
	// rows are samples in no order, from which only an autoencoder can be learned.
	Times []float64
	// Outputs has a row for each time, unless the run is Frames.
	Outputs Table
	Frames  Frames
	// Cells has a row for each time, if the set has fields.
	Cells Cells
	// Rest has a row for each time in a run that was reduced: for each field, the root mean square of what
	// its components leave out.
	Rest Table
	// Inputs has a row for each time. A row is held from its time until the next.
	Inputs Table
	// First is the index of this piece's first row in the unbroken run that it was cut from.
	First int

	// place is the position, from 1, of that run among those given to HoldOut, or else 0.
	place int
}

// Len is the number of rows or frames.
func (r Run) Len() int {
	if r.Frames != nil {
		return r.Frames.Len()
	}
	if r.Cells != nil {
		return r.Cells.Len()
	}
	return r.Outputs.Len()
}

// Slice is the part of r from row from up to row to. It shares r's memory.
func (r Run) Slice(from, to int) Run {
	part := Run{Name: r.Name, Outputs: r.Outputs.Slice(from, to), Rest: r.Rest.Slice(from, to), Inputs: r.Inputs.Slice(from, to), First: r.First + from, place: r.place}
	if r.Times != nil {
		part.Times = r.Times[from:to]
	}
	if r.Frames != nil {
		part.Frames = frameRange{r.Frames, from, to}
	}
	if r.Cells != nil {
		part.Cells = cellRange{r.Cells, from, to}
	}
	return part
}

// Table is a matrix stored row by row. NaN marks a gap.
type Table struct {
	Columns int
	Values  []float64
}

// Len is the number of rows.
func (t Table) Len() int {
	if t.Columns == 0 {
		return 0
	}
	return len(t.Values) / t.Columns
}

// Row is row i, not a copy. It is empty for a table with no columns.
func (t Table) Row(i int) []float64 { return t.Values[i*t.Columns : (i+1)*t.Columns] }

// Slice is the rows from from up to to, not a copy.
func (t Table) Slice(from, to int) Table {
	return Table{t.Columns, t.Values[from*t.Columns : to*t.Columns]}
}

// Frames is a sequence of opaque pictures of one size, made or decoded as they are read.
// It is safe to read from several goroutines at once.
type Frames interface {
	Len() int
	Size() image.Point
	// Read yields the frames at indices, which increase. A frame is valid until the next is
	// yielded. One call with many indices is far cheaper than many calls.
	Read(indices []int) iter.Seq2[*image.RGBA, error]
}

// Range is the indices from from up to to, for [Frames.Read].
func Range(from, to int) []int {
	indices := make([]int, max(0, to-from))
	for i := range indices {
		indices[i] = from + i
	}
	return indices
}

type frameRange struct {
	whole    Frames
	from, to int
}

func (f frameRange) Len() int          { return f.to - f.from }
func (f frameRange) Size() image.Point { return f.whole.Size() }

func (f frameRange) Read(indices []int) iter.Seq2[*image.RGBA, error] {
	return f.whole.Read(shifted(indices, f.from))
}

// HasFrames reports whether the runs are pictures rather than tables.
func (s Set) HasFrames() bool { return len(s.Runs) > 0 && s.Runs[0].Frames != nil }

// With is a set of the same columns and other runs.
func (s Set) With(runs []Run) Set {
	s.Runs = runs
	return s
}

// Len is the number of rows or frames in all runs.
func (s Set) Len() int {
	n := 0
	for _, run := range s.Runs {
		n += run.Len()
	}
	return n
}

// Interval is the usual time between rows in seconds, or 0 where the rows have no times.
// It is the mean of the steps near the median step, so that neither dropped rows nor
// rounded time stamps bias it.
func (s Set) Interval() float64 {
	var steps []float64
	for _, run := range s.Runs {
		for i := 1; i < len(run.Times); i++ {
			steps = append(steps, run.Times[i]-run.Times[i-1])
		}
	}
	if len(steps) == 0 {
		return 0
	}
	slices.Sort(steps)
	median := steps[len(steps)/2]
	sum, count := 0.0, 0
	for _, step := range steps {
		if step > 0.8*median && step < 1.2*median {
			sum += step - median
			count++
		}
	}
	return median + sum/float64(count)
}
