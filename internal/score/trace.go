package score

import (
	"github.com/doppel/doppel/internal/plots/thin"
	"github.com/doppel/doppel/learned/dataset"
)

// Trace is one run's forecast beside the truth, thinned to what a picture can show.
type Trace struct {
	Run string
	// Times are seconds since the forecast began. For a model with no dynamics they are nil.
	Times []float64
	// Truth and Forecast are rows of outputs. They are empty for frames.
	Truth, Forecast dataset.Table
	// Low and High bound the forecast's band, if that was scored. They are empty for frames.
	Low, High dataset.Table
	// Codes are the true rows' codes, and ForecastCodes the forecast's.
	Codes, ForecastCodes dataset.Table

	// every is the stride of the rows that it wants. A table's trace wants them all, and sheds those
	// that are no peak whenever it has grown to most rows.
	every, most int
	// pixel is the seconds within which peaks are sought.
	pixel float64
}

const (
	tracedRuns   = 3
	tracedRows   = 3000
	tracedValues = 500_000
	tracedPixels = 1000
)

// newTrace is nil for all but the first few runs. A nil trace wants no rows.
func newTrace(index int, run dataset.Run) *Trace {
	if index >= tracedRuns {
		return nil
	}
	if n := run.Len(); n > tracedRows && run.Times != nil && run.Frames == nil && run.Outputs.Columns <= WidestTable {
		return &Trace{Run: run.Name, every: 1, most: tracedRows, pixel: (run.Times[n-1] - run.Times[0]) / tracedPixels}
	}
	rows := max(8, min(tracedRows, tracedValues/max(1, run.Outputs.Columns)))
	return &Trace{Run: run.Name, every: (run.Len() + rows - 1) / rows}
}

func (t *Trace) wants(row int) bool { return t != nil && row%t.every == 0 }

func (t *Trace) add(truth, forecast, code, forecastCode []float64) {
	appendRow(&t.Truth, truth)
	appendRow(&t.Forecast, forecast)
	appendRow(&t.Codes, code)
	appendRow(&t.ForecastCodes, forecastCode)
	if t.most > 0 && len(t.Times) >= t.most {
		t.shed()
		t.most = max(t.most, 2*len(t.Times))
	}
}

// addBand comes before the add of the same row.
func (t *Trace) addBand(low, high []float64) {
	appendRow(&t.Low, low)
	appendRow(&t.High, high)
}

// tables are all that have a row for each of Times.
func (t *Trace) tables() []*dataset.Table {
	return []*dataset.Table{&t.Truth, &t.Forecast, &t.Low, &t.High, &t.Codes, &t.ForecastCodes}
}

// shed keeps only the rows that the curve of some column needs.
func (t *Trace) shed() {
	needed := make([]bool, len(t.Times))
	for _, table := range t.tables() {
		for j := range table.Columns {
			at := func(i int) (x, y float64) { return t.Times[i] / t.pixel, table.Row(i)[j] }
			thin.Each(0, len(needed), at, func(i int) { needed[i] = true })
		}
	}
	times := dataset.Table{Columns: 1, Values: t.Times}
	for _, table := range append(t.tables(), &times) {
		kept := table.Values[:0]
		for i := range table.Len() {
			if needed[i] {
				kept = append(kept, table.Row(i)...)
			}
		}
		table.Values = kept
	}
	t.Times = times.Values
}

func appendRow(table *dataset.Table, row []float64) {
	table.Columns, table.Values = len(row), append(table.Values, row...)
}
