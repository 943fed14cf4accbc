package judge

import (
	"math"
	"slices"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

const (
	// Errors are noise if nothing up to lags rows before explains more than about this share of their variance.
	lags, explained = 3, 0.1
	// residuals is how many rows of errors are compared with the inputs.
	residuals = 2048
)

// whiteness sums the products of an output's errors with those up to lags rows before.
type whiteness struct {
	latest, sums [lags + 1]float64
	count        float64
}

func (w *whiteness) add(miss float64) {
	copy(w.latest[1:], w.latest[:])
	w.latest[0], w.count = miss, w.count+1
	for lag, earlier := range w.latest {
		w.sums[lag] += miss * earlier
	}
}

// include adds the sums of another run.
func (w *whiteness) include(other whiteness) {
	for lag, product := range other.sums {
		w.sums[lag] += product
	}
	w.count += other.count
}

// white reports whether enough of a group's errors were seen to tell that at most about a tenth of
// their variance carries over from row to row.
func white(outputs []whiteness, group []int) bool {
	const fewest = 50
	var sum whiteness
	for _, c := range group {
		for lag, product := range outputs[c].sums {
			sum.sums[lag] += product
		}
		sum.count = max(sum.count, outputs[c].count)
	}
	allowed := (explained + 2/math.Sqrt(sum.count)) * sum.sums[0]
	return sum.count >= fewest && !slices.ContainsFunc(sum.sums[1:], func(product float64) bool { return math.Abs(product) > allowed })
}

// residual is the errors at a row of a run that has these inputs.
type residual struct {
	inputs dataset.Table
	row    int
	misses []float64
}

// driven reports whether a group's errors are in part a function of an input, now or a few rows before.
// Where the input is white, so is whatever a model misses of its effect. The measure is the correlation
// ratio: the share of the errors' squares that their means in bins of the input take.
func driven(sample []residual, inputs []learned.Range, group []int) bool {
	const bins = 12
	for i, input := range inputs {
		for lag := 0; lag <= lags && input.Low < input.High; lag++ {
			var between, chance, squares float64
			for _, c := range group {
				var sums, own, counts [bins]float64
				for _, r := range sample {
					if u, miss := r.inputs.Row(r.row - lag)[i], r.misses[c]; !math.IsNaN(u) && !math.IsNaN(miss) {
						bin := int(min(max(bins*(u-input.Low)/(input.High-input.Low), 0), bins-1))
						sums[bin], own[bin], counts[bin] = sums[bin]+miss, own[bin]+miss*miss, counts[bin]+1
					}
				}
				for bin, count := range counts {
					if count > 0 {
						between, chance, squares = between+sums[bin]*sums[bin]/count, chance+own[bin]/count, squares+own[bin]
					}
				}
			}
			if between > explained*squares+2*chance {
				return true
			}
		}
	}
	return false
}
