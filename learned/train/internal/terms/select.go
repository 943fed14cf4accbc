package terms

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/internal/numeric/lsq"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// equations are a linear regression for each output: of its change, on the columns of a library.
type equations struct {
	// columns end with those of the coming inputs, if feed-through is possible.
	columns, changes [][]float64
	// durations, unless it is nil, has the time that each row spans.
	durations []float64
	// places, for a flow, has where each row begins.
	places []sequence.Place
}

// mostEquations is the most rows of a regression.
const mostEquations = 1500

// mapEquations are those of a map, one for each step.
func mapEquations(grid *sequence.Series, l *library, lags int) (e equations) {
	places := grid.Places(lags-1, 1, mostEquations)
	e.columns = l.evaluate(grid.Lags(places, lags))
	for j := range grid.Inputs {
		e.columns = append(e.columns, grid.Input(places, j, 1))
	}
	for o := range grid.Outputs {
		e.changes = append(e.changes, grid.Change(places, o))
	}
	return e
}

// flowEquations are the weak form of y′ = Σ w·term, which takes no derivative of noisy data
// (Messenger and Bortz, Weak SINDy, 2021). Over some steps in a row, with a bump φ for their weights,
//
//	Σ φ·Δy = Σ w·Σ φ·∫term dt.
//
// Each integral is by two-point Gauss quadrature, on the polynomial through the rows nearby.
func flowEquations(series *sequence.Series, l *library, steps int) (e equations) {
	places := series.Places(0, steps, mostEquations)
	e.columns, e.changes = lsq.NewColumns(len(l.terms), len(places)), lsq.NewColumns(len(series.Outputs), len(places))
	e.places = places
	lengths := make([]float64, len(places))
	for step := range steps {
		bump := math.Pow(math.Sin(math.Pi*float64(step+1)/float64(steps+1)), 2)
		for _, share := range []float64{0.5 - 0.5/math.Sqrt(3), 0.5 + 0.5/math.Sqrt(3)} {
			variables := lsq.NewColumns(len(series.Outputs)+len(series.Inputs), len(places))
			for i, p := range places {
				t, k := series.Traces[p.Trace], p.Row+step
				lengths[i] = bump * (t.Times[k+1] - t.Times[k]) / 2
				for o, y := range t.Outputs {
					variables[o][i] = interpolate(t.Times, y, k, share)
					e.changes[o][i] += bump * (y[k+1] - y[k]) / 2
				}
				for j, u := range t.Inputs {
					variables[len(t.Outputs)+j][i] = u[k]
				}
			}
			for term, column := range l.evaluate(variables) {
				floats.Mul(column, lengths)
				floats.Add(e.columns[term], column)
			}
		}
	}
	if spansDecades(series) {
		// The first term is 1.
		e.durations = e.columns[0]
	}
	return e
}

// regressions gives the best sums of each length for one output's changes. An equation's error is
// noise, which is the same in all, and that of the quadrature, which grows with its duration. So
// where durations differ, there are sums for each of the weights 1/(duration + d), with d a decade
// apart. Their squares are shares of the weighted change, so that those of all weights compare.
func (e equations) regressions(change []float64) (subsets []lsq.Subset) {
	const longestSum, exact = 24, 1e-14
	add := func(columns [][]float64, change []float64) {
		path := lsq.Stepwise(columns, change, min(longestSum, len(change)/3))
		for _, subset := range path {
			subset.Squares = subset.Squares/(path[0].Squares+math.SmallestNonzeroFloat64) + exact
			subsets = append(subsets, subset)
		}
	}
	add(e.columns, change)
	if e.durations == nil {
		return subsets
	}
	for d := slices.Min(e.durations); d < slices.Max(e.durations); d *= 10 {
		sizes := slices.Clone(e.durations)
		floats.AddConst(d, sizes)
		columns := lsq.NewColumns(len(e.columns)+1, len(sizes))
		for j, column := range append(slices.Clip(e.columns), change) {
			floats.DivTo(columns[j], column, sizes)
		}
		add(columns[:len(e.columns)], columns[len(e.columns)])
	}
	return subsets
}

// interpolate is y at a share of the way from row k to the next, on the Lagrange polynomial through
// up to six measured rows round them.
func interpolate(times, y []float64, k int, share float64) (value float64) {
	const rows = 6
	first, last := k, k+1
	for grew := true; grew && last-first+1 < rows; {
		grew = false
		if first > 0 && !math.IsNaN(y[first-1]) {
			first, grew = first-1, true
		}
		if last+1 < len(y) && last-first+1 < rows && !math.IsNaN(y[last+1]) {
			last, grew = last+1, true
		}
	}
	time := times[k] + share*(times[k+1]-times[k])
	for i := first; i <= last; i++ {
		part := y[i]
		for j := first; j <= last; j++ {
			if j != i {
				part *= (time - times[j]) / (times[i] - times[j])
			}
		}
		value += part
	}
	return value
}

// prices are what a term must take off the logarithm of an output's squared error, for a short sum
// and for longer ones.
var prices = []float64{0.6, 0.08, 0.01}

// cheapest is the subset with the least logarithm of its squares, plus a price for each term. No term is
// cheaper than the Bayesian information criterion makes it, with so many rows.
func cheapest(path []lsq.Subset, price float64, rows int) lsq.Subset {
	price = max(price, math.Log(float64(rows))/float64(rows))
	costs := make([]float64, len(path))
	for i, subset := range path {
		costs[i] = math.Log(subset.Squares) + price*float64(len(subset.Columns))
	}
	return path[floats.MinIdx(costs)]
}

// choice is a sum, with the feed-through of a map or nil.
type choice struct {
	*sum
	direct *nets.Weight
}

// choose gives the different sums that the prices buy, the shortest first.
func (e equations) choose(l *library) (choices []choice) {
	rows, outputs := len(e.changes[0]), len(e.changes)
	if rows < 4 {
		return nil
	}
	var paths [][]lsq.Subset
	for _, change := range e.changes {
		paths = append(paths, e.regressions(change))
	}
	for _, price := range prices {
		c := choice{sum: &sum{library: l, outputs: outputs}}
		var coefficients []float64
		for o, path := range paths {
			best := cheapest(path, price, rows)
			for i, column := range best.Columns {
				if input := column - len(l.terms); input < 0 {
					c.summands, coefficients = append(c.summands, summand{o, column}), append(coefficients, best.Weights[i])
				} else {
					if c.direct == nil {
						c.direct = nets.Zeros(len(e.columns)-len(l.terms), outputs)
					}
					c.direct.Values[input*outputs+o] = float32(best.Weights[i])
				}
			}
		}
		c.coefficients = &nets.Weight{Shape: []int{1, len(coefficients)}, Values: numeric.Singles(coefficients)}
		if len(coefficients) > 0 && (len(choices) == 0 || !slices.Equal(choices[len(choices)-1].summands, c.summands)) {
			choices = append(choices, c)
		}
	}
	return choices
}

// regressed is the sum of the given summands, by least squares. It is nil if the rows are too few.
func (e equations) regressed(l *library, summands []summand) *sum {
	const ridge = 1e-8
	s := &sum{library: l, outputs: len(e.changes), coefficients: new(nets.Weight)}
	for o, change := range e.changes {
		var columns [][]float64
		for _, m := range summands {
			if m.output == o {
				s.summands, columns = append(s.summands, m), append(columns, e.columns[m.term])
			}
		}
		if len(columns) == 0 {
			continue
		}
		weights := lsq.Ridge(lsq.Gram(append(columns, change)), len(columns), ridge)
		if weights == nil || len(change) < 3*len(columns) {
			return nil
		}
		s.coefficients.Values = append(s.coefficients.Values, numeric.Singles(weights.RawMatrix().Data)...)
	}
	return s.clone()
}
