package score

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/dataset"
)

var (
	linearOrders  = []int{1, 2, 3, 4, 6, 8}
	linearStrides = []int{1, 2, 4, 8, 16, 32, 64} // rows in a step
)

const (
	linearEquations = 5000
	linearFeatures  = 100
)

// linearSearch fits linear models to tables, or to the codes of frames.
type linearSearch struct {
	train, validation []dataset.Run
	// periods is one turn for each column that wraps. interval is the seconds between rows.
	periods  []float64
	interval float64
	// oneUnit says that columns' errors can be added without scaling.
	oneUnit bool
}

// best fits each rank, order and stride by least squares, and returns the one that runs free
// best on validation. It may see no more rows before a forecast than history, as the model it
// competes with does. It is nil if the runs are too short for any.
func (s linearSearch) best(ctx context.Context, history int) (*linear, error) {
	type candidate struct {
		*linear
		paths []signal
		error float64
	}
	var candidates []candidate
	for _, space := range spaces(s.train, s.periods) {
		paths := make([]signal, len(s.train))
		for i, run := range s.train {
			paths[i] = space.path(run)
		}
		for _, order := range linearOrders {
			for _, stride := range linearStrides {
				l := &linear{Space: space, Step: float64(stride) * s.interval, Order: order, History: (order-1)*stride + 1}
				if order == 2 && history > 1 {
					// Noise biases a fit at a short stride, so a longer one may be better
					// even if its start has to be extrapolated.
					l.History = min(l.History, history)
				}
				if l.History <= history && (order == 1 || l.features(s.train[0].Inputs.Columns) <= linearFeatures) {
					candidates = append(candidates, candidate{l, paths, math.Inf(1)})
				}
			}
		}
	}
	impulses := make([]signal, len(s.train))
	for i, run := range s.train {
		impulses[i] = integral(run)
	}
	ruler := newRuler(s.validation, meanRow(s.train, s.periods), s.periods, s.oneUnit)
	err := inParallel(ctx, len(candidates), func(_ context.Context, i int) error {
		if c := &candidates[i]; s.fit(c.linear, c.paths, impulses) {
			c.error = s.freeRunError(c.linear, ruler, history)
		}
		return nil
	})
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return !Number(c.error).Finite() })
	if err != nil || len(candidates) == 0 {
		return nil, err
	}
	return slices.MinFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.error, b.error) }).linear, nil
}

// fit sets l's weights, and reports whether there were enough data to.
func (s linearSearch) fit(l *linear, paths, impulses []signal) bool {
	rank, rows := l.Space.rank(), 0
	for _, path := range paths {
		rows += len(path.times)
	}
	every := rows/linearEquations + 1
	z := make([][]float64, l.Order+1) // z[k+1], z[k], …
	for j := range z {
		z[j] = make([]float64, rank)
	}
	var x, y dataset.Table
	regressors, change := make([]float64, l.features(s.train[0].Inputs.Columns)), make([]float64, rank)
	seen := 0
	for r, path := range paths {
		for _, now := range path.times {
			if seen++; seen%every != 0 {
				continue
			}
			measured := true
			for j := 0; j < len(z) && measured; j++ {
				measured = path.at(z[j], now+float64(1-j)*l.Step) < 0.6*s.interval
			}
			if !measured {
				continue
			}
			if l.regressors(regressors, z[1:], impulses[r], now); complete(regressors) {
				appendRow(&x, regressors)
				appendRow(&y, floats.SubTo(change, z[0], z[1]))
			}
		}
	}
	if x.Len() < 2*len(regressors) {
		return false
	}
	l.Weights = leastSquares(x, y)
	return l.Weights != nil
}

// leastSquares finds W, a row for each column of y, that minimises ‖y − x Wᵀ‖. It solves the
// normal equations with each column scaled to length 1, so that units do not matter, and with
// a ridge just large enough for columns that repeat each other.
func leastSquares(x, y dataset.Table) [][]float64 {
	const ridge = 1e-12
	design := mat.NewDense(x.Len(), x.Columns, x.Values)
	lengths := make([]float64, x.Columns)
	for j := range lengths {
		lengths[j] = max(mat.Norm(design.ColView(j), 2), math.SmallestNonzeroFloat32)
	}
	for i := range x.Len() {
		floats.Div(x.Row(i), lengths)
	}
	var gram mat.SymDense
	gram.SymOuterK(1, design.T())
	for j := range lengths {
		gram.SetSym(j, j, gram.At(j, j)+ridge)
	}
	var moments, solution mat.Dense
	moments.Mul(design.T(), mat.NewDense(y.Len(), y.Columns, y.Values))
	var cholesky mat.Cholesky
	if !cholesky.Factorize(&gram) || cholesky.SolveTo(&solution, &moments) != nil {
		return nil
	}
	weights := make([][]float64, y.Columns)
	for i := range weights {
		weights[i] = mat.Col(nil, i, &solution)
		floats.Div(weights[i], lengths)
	}
	return weights
}

// freeRunError is the mean error of l's forecasts of the validation runs. It takes each row's
// error, not the square, so that the lost ends of long runs do not outweigh their beginnings.
func (s linearSearch) freeRunError(l *linear, ruler ruler, history int) float64 {
	var total average
	row := make([]float64, len(s.periods))
	for _, run := range s.validation {
		if run.Len() <= history {
			continue
		}
		free := l.start(run.Slice(0, history), run)
		for i := history; i < run.Len(); i++ {
			free.forecast(row, run.Times[i])
			total.add(math.Sqrt(ruler.measure(row, run.Outputs.Row(i), nil)))
		}
	}
	return total.value()
}
