package kernel

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/internal/numeric/lsq"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// regression is a design's normal equations.
type regression struct {
	design
	series, grid *sequence.Series
	// metric maps the lags to a, of which there are so many, and the basis maps a to its functions.
	metric               *mat.Dense
	variables, functions int
	basis
	// columns are a, the functions, any coming inputs, the constant, and then the outputs' changes.
	columns [][]float64
	gram    *mat.SymDense
	// likeliest is the ridge that the data suggest.
	likeliest float64
}

// newRegression is nil if too few rows follow each other.
func newRegression(series *sequence.Series, d design) *regression {
	const rowsAFunction = 8
	r := &regression{design: d, series: series, grid: series.Grid(d.stride)}
	rows := rowsAFunction * max(d.size, 500)
	grids := staggered(series, d.stride, rows).Grid(d.stride)
	places := grids.Places(d.lags-1, 1, rows)
	lags := grids.Lags(places, d.lags)
	if len(places) <= len(lags)+1 {
		return nil
	}
	if d.parameters > 0 {
		r.metric = varyingMetric(len(lags), d.parameters)
	} else if r.metric = newMetric(lags, d); r.metric == nil {
		return nil
	}
	var changes [][]float64
	for j := range series.Outputs {
		changes = append(changes, grids.Change(places, j))
	}
	if d.jitter > 0 {
		shake(lags[:d.lags*len(changes)], changes, d.jitter)
	}
	a := lsq.NewColumns(len(lags), len(places))
	for j, column := range a {
		lsq.AddProduct(column, lags, mat.Col(nil, j, r.metric))
	}
	if d.parameters > 0 {
		if r.basis, r.columns = newVarying(a, d.parameters, d.degree); r.basis == nil {
			return nil
		}
	} else if d.degree == radial {
		r.basis, r.columns = newCones(a, d.size)
	} else if d.degree == 1 {
		r.basis = linear{}
	} else {
		r.basis, r.columns = newMonomials(a, d.degree, min(d.size, len(places)/2))
	}
	r.variables, r.functions, r.columns = len(a), len(r.columns), slices.Concat(a, r.columns)
	for j := 0; j < len(series.Inputs) && d.direct; j++ {
		r.columns = append(r.columns, grids.Input(places, j, 1))
	}
	r.columns = slices.Concat(r.columns, [][]float64{sequence.Ones(places)}, changes)
	r.gram = lsq.Gram(r.columns)
	r.likeliest = r.evidence()
	return r
}

// staggered has each trace of a series again from its second row, its third, and so on within a
// stride, until their grids together have about so many rows.
func staggered(series *sequence.Series, stride, rows int) *sequence.Series {
	copies := min(stride, 1+rows*stride/series.Len())
	all := *series
	all.Traces = nil
	for i := range copies {
		for _, t := range series.Traces {
			if first := i * stride / copies; first < t.Len()-1 {
				all.Traces = append(all.Traces, t.Slice(first, t.Len()))
			}
		}
	}
	return &all
}

// shake adds noise to the lags of the outputs, and takes that of the latest off the changes. The map
// then learns to come back to the data, which noise-free rows do not show (Wikner et al., arXiv:2211.05262).
func shake(lags, changes [][]float64, deviation float64) {
	rng := rand.New(rand.NewPCG(1, 1))
	for j, column := range lags {
		for i := range column {
			noise := deviation * rng.NormFloat64()
			if column[i] += noise; j < len(changes) {
				changes[j][i] -= noise
			}
		}
	}
}

// newMetric turns the lags to their principal axes, the greatest first, and divides each by a power of
// its spread and then by σ. Rows that are close in time are nearly the same, and what tells them apart
// lies along the least axes.
func newMetric(lags [][]float64, d design) *mat.Dense {
	const least = 1e-9 // of the greatest variance, so that rounding is not blown up
	covariance, rows := lsq.Gram(lags), float64(len(lags[0]))
	means := make([]float64, len(lags))
	for j, column := range lags {
		means[j] = floats.Sum(column) / rows
	}
	covariance.SymRankOne(covariance, -rows, mat.NewVecDense(len(means), means))
	// The eigenvalues come in rising order, so those of the negative have the greatest variance first.
	covariance.ScaleSym(-1, covariance)
	var eigen mat.EigenSym
	if !eigen.Factorize(covariance, true) {
		return nil
	}
	var metric mat.Dense
	eigen.VectorsTo(&metric)
	variances, total := numeric.Scaled(eigen.Values(nil), -1), 1e-12
	gains := make([]float64, len(variances))
	for j, variance := range variances {
		gains[j] = math.Pow(max(variance/variances[0], least), -d.whitening/2)
		total += gains[j] * gains[j] * max(0, variance) / rows
	}
	floats.Scale(1/math.Sqrt(d.width*total), gains)
	metric.Mul(&metric, mat.NewDiagDense(len(gains), gains))
	return &metric
}

// serves reports whether a design differs from the regression's in nothing but its ridge.
func (r *regression) serves(d design) bool {
	d.ridge = r.ridge
	return d == r.design
}

// A ridge is for each row. The least is the variance of a float32's rounding, which is noise on each function.
const leastRidge, mostRidge = 4e-15, 1.0

// evidence comes near the ridge that makes the data likeliest, by a few rounds of MacKay's rule
// (Bayesian Interpolation, 1992): the errors' variance over that of the weights.
func (r *regression) evidence() float64 {
	const rounds, near = 4, 3
	ridge := 1e-8
	for range rounds {
		w, errors := r.weights(ridge)
		if w == nil || r.functions == 0 {
			break
		}
		size := mat.Norm(w.Slice(r.variables, r.variables+r.functions, 0, len(errors.Total)), 2)
		// About half of the weights are taken to be fixed by the data.
		next := floats.Dot(errors.Total, errors.Total) * float64(r.functions) / 2 / (size*size + math.SmallestNonzeroFloat64) / float64(len(r.columns[0]))
		before := ridge
		if ridge = min(max(next, leastRidge, r.floor), mostRidge); max(ridge/before, before/ridge) < near {
			break
		}
	}
	return ridge
}

// weights solves the equations, and gives the errors one step ahead. The ridge spares the linear part.
// The weights are nil if the data are not finite.
func (r *regression) weights(ridge float64) (*mat.Dense, sequence.Errors) {
	const spared = 1e-3
	outputs, rows := len(r.grid.Outputs), float64(len(r.columns[0]))
	known := len(r.columns) - outputs
	penalties := slices.Repeat([]float64{max(leastRidge, r.floor, spared*ridge) * rows}, known)
	copy(penalties[r.variables:], slices.Repeat([]float64{ridge * rows}, r.functions))
	w := lsq.Penalised(r.gram, penalties)
	if w == nil {
		return nil, sequence.Errors{}
	}
	tally := sequence.NewTally(outputs)
	for o, misses := range lsq.Residuals(r.columns[:known], r.columns[known:], w) {
		for _, miss := range misses {
			tally.Add(o, miss)
		}
	}
	return w, tally.Errors()
}

// solve gives the map with a multiple of the likeliest ridge, and its errors one step ahead. It
// reports false if that ridge is out of bounds, or the data are not finite.
func (r *regression) solve(multiple float64) (narx dynamics.NARX, errors sequence.Errors, ok bool) {
	ridge := multiple * r.likeliest
	if ridge < max(leastRidge/ridgeStep, r.floor) || ridge > mostRidge*ridgeStep {
		return narx, errors, false
	}
	w, errors := r.weights(ridge)
	if w == nil || math.IsNaN(floats.Sum(errors.Total)) {
		return narx, errors, false
	}
	// The noise of several rows goes into one step's error, so that of one row is less.
	floats.Scale(0.5, errors.Noise)

	outputs, inputs, features := len(r.grid.Outputs), len(r.grid.Inputs), r.variables+r.functions
	values := numeric.Singles(w.RawMatrix().Data)
	values, bias := values[:len(values)-outputs], values[len(values)-outputs:]
	sum := nets.Dense{Matrix: &nets.Weight{Shape: []int{features, outputs}, Values: values[:features*outputs]}, Bias: &nets.Weight{Shape: []int{outputs}, Values: bias}}
	narx = dynamics.NARX{Code: outputs, Inputs: inputs, Lags: r.lags, Next: &expansion{nets.WeightOf(r.metric, 1), r.basis, sum}}
	if r.direct {
		narx.Direct = &nets.Weight{Shape: []int{inputs, outputs}, Values: values[features*outputs:]}
	}
	return narx, errors, true
}

// expansion is the regression as graph code.
type expansion struct {
	metric *nets.Weight
	basis
	sum nets.Dense
}

// Weights leaves out the basis.
func (e *expansion) Weights() []*nets.Weight { return e.sum.Weights() }

// Apply gives the next row, less its feed-through.
func (e *expansion) Apply(s *nets.Scope, lags *graph.Node) *graph.Node {
	a := graph.MatMul(lags, s.Node(e.metric))
	return graph.Add(nets.Columns(lags, 0, len(e.sum.Bias.Values)), e.sum.Apply(s, nets.Join(a, e.apply(s, a))))
}
