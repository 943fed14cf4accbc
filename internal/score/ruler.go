package score

import (
	"math"

	"github.com/doppel/doppel/learned/dataset"
)

// WidestTable is the most columns that are scored one by one. Wider rows are fields.
const WidestTable = 16

// ruler measures a row's error as a share of the error that the mean row makes on the same runs,
// so that columns of any units count alike.
type ruler struct {
	// periods is one turn for each column that wraps, and 0 for others.
	periods []float64
	// weights is 1 over the mean row's squared error, or 0 for a column that never leaves its mean.
	weights []float64
}

// newRuler scales each column by its own error, or with oneUnit all by their pooled error.
func newRuler(runs []dataset.Run, mean, periods []float64, oneUnit bool) ruler {
	r := ruler{periods, make([]float64, len(periods))}
	errors := newColumnErrors(len(periods))
	for _, run := range runs {
		for i := range run.Outputs.Len() {
			r.measure(mean, run.Outputs.Row(i), errors)
		}
	}
	pooled := errors.pooled()
	for j, squares := range errors.squares {
		mse := squares.value()
		if oneUnit {
			mse = pooled
		}
		const rounding = 1e-9
		if math.Sqrt(mse) > rounding*math.Abs(mean[j]) {
			r.weights[j] = 1 / mse
		}
	}
	return r
}

// measure is the weighted mean squared error of forecast: NaN if truth is all gaps, and +Inf if
// the forecast is not finite. It also adds the errors to sums, unless that is nil.
func (r ruler) measure(forecast, truth []float64, sums *columnErrors) float64 {
	var row average
	for j, want := range truth {
		if math.IsNaN(want) {
			continue
		}
		e := math.Abs(difference(forecast[j], want, r.periods[j]))
		if math.IsNaN(e) {
			e = math.Inf(1)
		}
		if r.weights[j] > 0 {
			row.add(r.weights[j] * e * e)
		}
		if sums != nil {
			sums.squares[j].add(e * e)
			sums.absolute += e
			sums.truth += math.Abs(want)
		}
	}
	return row.value()
}

// columnErrors are a forecaster's errors in the recording's own units.
type columnErrors struct {
	squares []average
	// absolute is Σ|error| and truth is Σ|truth|.
	absolute, truth float64
}

func newColumnErrors(columns int) *columnErrors {
	return &columnErrors{squares: make([]average, columns)}
}

func (c *columnErrors) merge(other *columnErrors) {
	for j, squares := range other.squares {
		c.squares[j].merge(squares)
	}
	c.absolute += other.absolute
	c.truth += other.truth
}

// pooled is the mean squared error over all columns.
func (c *columnErrors) pooled() float64 {
	var all average
	for _, squares := range c.squares {
		all.merge(squares)
	}
	return all.value()
}

// wrapPeriods is one turn for each column that any of the descriptions says is recorded within
// one. An angle that is recorded with its whole turns must be forecast with them too.
func wrapPeriods(descriptions ...[]dataset.Column) []float64 {
	periods := make([]float64, len(descriptions[0]))
	for _, columns := range descriptions {
		for j, column := range columns {
			if column.Wraps {
				periods[j] = column.Period
			}
		}
	}
	return periods
}
