package score

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// WidestTable is the most columns that are scored one by one. Wider rows are fields.
const WidestTable = 16

// rounding is the share of a value within which it counts as unchanged.
const rounding = 1e-9

// ruler measures a row's error in units of each column's spread, so that columns of any units count alike.
type ruler struct {
	// periods is one turn for each column that wraps, and 0 for others.
	periods []float64
	// weights is 1 over the squared spread, or 0 for a column that never leaves its mean.
	weights []float64
}

// newRuler is the ruler by which mean has an error of 1 on runs.
func newRuler(runs []dataset.Run, mean, periods []float64, oneUnit bool) ruler {
	return rulerOf(spreadAbout(runs, mean, periods), periods, oneUnit)
}

// trainingRuler is the ruler of model's training data, for runs with these columns. No later data
// change it, so a forecast far from the training data is held to the same ε as one within them.
func trainingRuler(info learned.Info, q *quantities, b *baselines, columns []dataset.Column) ruler {
	spread := trainingSpread(info, b)
	if q != nil {
		return q.ruler(spread, wrapPeriods(info.Outputs, columns))
	}
	return rulerOf(spread, wrapPeriods(info.Outputs, columns), len(spread) > WidestTable)
}

func trainingSpread(info learned.Info, b *baselines) []float64 {
	if b != nil && b.Spread != nil {
		return b.Spread
	}
	return info.OutputScales
}

// rulerOf scales each column by its own spread, or with oneUnit all by their pooled spread.
func rulerOf(spread, periods []float64, oneUnit bool) ruler {
	r := ruler{periods, make([]float64, len(periods))}
	pooled := floats.Dot(spread, spread) / float64(len(spread))
	for j, s := range spread {
		mse := s * s
		if oneUnit {
			mse = pooled
		}
		if mse > 0 {
			r.weights[j] = 1 / mse
		}
	}
	return r
}

// spreadAbout is mean's root mean squared error in each column of runs, or 0 where that is only rounding.
func spreadAbout(runs []dataset.Run, mean, periods []float64) []float64 {
	spread := make([]float64, len(periods))
	r, errors := ruler{periods, spread}, newColumnErrors(len(periods))
	for _, run := range runs {
		for i := range run.Outputs.Len() {
			r.measure(mean, run.Outputs.Row(i), errors)
		}
	}
	for j, squares := range errors.squares {
		if s := math.Sqrt(squares.value()); s > rounding*math.Abs(mean[j]) {
			spread[j] = s
		}
	}
	return spread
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
