package score

import "github.com/doppel/doppel/learned/dataset"

// Trace is one run's forecast beside the truth, thinned to what a picture can show.
type Trace struct {
	Run string
	// Times are seconds since the forecast began. For a model with no dynamics they are nil.
	Times []float64
	// Truth and Forecast are rows of outputs. They are empty for frames.
	Truth, Forecast dataset.Table
	// Codes are the true rows' codes, and ForecastCodes the forecast's.
	Codes, ForecastCodes dataset.Table

	every int
}

const (
	tracedRuns   = 3
	tracedRows   = 3000
	tracedValues = 500_000
)

// newTrace is nil for all but the first few runs. A nil trace wants no rows.
func newTrace(index int, run dataset.Run) *Trace {
	if index >= tracedRuns {
		return nil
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
}

func appendRow(table *dataset.Table, row []float64) {
	table.Columns, table.Values = len(row), append(table.Values, row...)
}
