package score

import (
	"math"
	"slices"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// A model with fields is scored as its reduced form, at a cost that does not depend on their size. The mean
// squared error over a field's cells is the sum of those of its components and of its rest, which no
// forecast has any part of.

// quantities are the columns and the fields of a model that has fields. Each counts alike.
type quantities struct {
	names []string
	// of is the quantity of each column of the reduced model. The fields begin at quantity firstField.
	of         []int
	firstField int
	// rests is that of each field in training.
	rests []float64
}

// quantitiesOf is nil for a model with no fields.
func quantitiesOf(model *learned.Model) *quantities {
	if model.Bases() == nil {
		return nil
	}
	q := new(quantities)
	for k, column := range model.Info().Outputs {
		q.names, q.of, q.firstField = append(q.names, column.Name), append(q.of, k), k+1
	}
	for _, b := range model.Bases() {
		q.of = append(q.of, slices.Repeat([]int{len(q.names)}, b.Rank)...)
		q.names, q.rests = append(q.names, b.Name), append(q.rests, b.Rest)
	}
	return q
}

// weights is 1 over the variance of each quantity and over their number, or 0 for one that never moves.
func (q *quantities) weights(spread []float64) []float64 {
	weights := make([]float64, len(q.names))
	for c, s := range slices.Concat(spread, q.rests) {
		weights[q.owner(c)] += s * s
	}
	moving := len(slices.DeleteFunc(slices.Clone(weights), func(variance float64) bool { return variance == 0 }))
	for k, variance := range weights {
		if variance > 0 {
			weights[k] = 1 / variance / float64(moving)
		}
	}
	return weights
}

// owner is the quantity of place c in a reduced row that its rests follow.
func (q *quantities) owner(c int) int {
	if c < len(q.of) {
		return q.of[c]
	}
	return q.firstField + c - len(q.of)
}

// ruler measures a reduced row that its rests follow.
func (q *quantities) ruler(spread, periods []float64) ruler {
	r, weights := ruler{periods: slices.Concat(periods, make([]float64, len(q.rests)))}, q.weights(spread)
	counted := 0.0
	for c := range r.periods {
		if r.weights = append(r.weights, weights[q.owner(c)]); r.weights[c] > 0 {
			counted++
		}
	}
	// A ruler takes a mean over its columns, and these are to add.
	for c := range r.weights {
		r.weights[c] *= counted
	}
	return r
}

// withRests is a reduced row with the rests of row i of run after it, and a forecast with zeros there.
func withRests(forecast []float64, run dataset.Run, i int) (_, truth []float64) {
	if run.Rest.Columns == 0 {
		return forecast, run.Outputs.Row(i)
	}
	return slices.Concat(forecast, make([]float64, run.Rest.Columns)), slices.Concat(run.Outputs.Row(i), run.Rest.Row(i))
}

// pool sums the mean squared errors of each quantity's columns.
func (q *quantities) pool(errors *columnErrors) *columnErrors {
	pooled := newColumnErrors(len(q.names))
	for c, squares := range errors.squares {
		pooled.squares[q.owner(c)].sum += squares.value()
		pooled.squares[q.owner(c)].count = 1
	}
	return pooled
}

// wholeRowError is the error of a row of all the cells, on the scale of the ruler.
func (q *quantities) wholeRowError(info learned.Info, spread []float64) func(forecast, truth []float64) float64 {
	weights, periods := q.weights(spread), wrapPeriods(info.Outputs)
	return func(forecast, truth []float64) (sum float64) {
		measured := false
		for k, weight := range weights {
			from, to, period := k, k+1, 0.0
			if k < q.firstField {
				period = periods[k]
			} else {
				f := info.Fields[k-q.firstField]
				from, to = f.Offset, f.Offset+f.Len()
			}
			var squares average
			for c := from; c < to; c++ {
				// A masked cell is NaN in the forecast.
				if e := difference(forecast[c], truth[c], period); !math.IsNaN(e) {
					squares.add(e * e)
				}
			}
			if squares.count > 0 {
				sum, measured = sum+weight*squares.value(), true
			}
		}
		if !measured {
			return math.NaN()
		}
		return sum
	}
}
