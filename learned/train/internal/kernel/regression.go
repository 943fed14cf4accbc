package kernel

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/internal/numeric/lsq"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// regression is a design's normal equations.
type regression struct {
	design
	grid *sequence.Series
	// metric maps the lags to a/σ, and the centres are in those terms.
	metric  *mat.Dense
	centres [][]float64
	// columns are the lags, the bumps, any coming inputs, the constant, and then the outputs' changes.
	columns [][]float64
	gram    *mat.SymDense
}

// newRegression is nil if too few rows follow each other.
func newRegression(series *sequence.Series, d design) *regression {
	const rowsACentre = 8
	r := &regression{design: d, grid: series.Grid(d.stride)}
	places := r.grid.Places(d.lags-1, 1, rowsACentre*max(d.centres, 500))
	lags := r.grid.Lags(places, d.lags)
	if len(places) <= len(lags)+1 {
		return nil
	}
	if r.metric = newMetric(lags, d); r.metric == nil {
		return nil
	}
	raw := lags
	lags = lsq.NewColumns(len(raw), len(places))
	for j, column := range lags {
		for i, own := range raw {
			floats.AddScaled(column, r.metric.At(i, j), own)
		}
	}
	chosen := numeric.Spaced(dataset.Range(0, len(places)), d.centres)
	bumps, squares := lsq.NewColumns(len(chosen), len(places)), make([]float64, len(places))
	for _, column := range lags {
		for i, a := range column {
			squares[i] += a * a
		}
	}
	for c, row := range chosen {
		centre := make([]float64, len(lags))
		for j, column := range lags {
			centre[j] = column[row]
			floats.AddScaled(bumps[c], 2*centre[j], column)
		}
		for i, product := range bumps[c] {
			bumps[c][i] = math.Exp(max(product-squares[i]-squares[row], -80))
		}
		r.centres = append(r.centres, centre)
	}
	r.columns = slices.Concat(lags, bumps)
	for j := 0; j < len(series.Inputs) && d.direct; j++ {
		r.columns = append(r.columns, r.grid.Input(places, j, 1))
	}
	r.columns = append(r.columns, sequence.Ones(places))
	for j := range series.Outputs {
		r.columns = append(r.columns, r.grid.Change(places, j))
	}
	r.gram = lsq.Gram(r.columns)
	return r
}

// newMetric turns the lags to their principal axes, and divides each by a power of its spread and
// then by σ. Rows that are close in time are nearly the same, and what tells them apart lies along
// the least axes.
func newMetric(lags [][]float64, d design) *mat.Dense {
	const least = 1e-9 // of the greatest variance, so that rounding is not blown up
	covariance, rows := lsq.Gram(lags), float64(len(lags[0]))
	means := make([]float64, len(lags))
	for j, column := range lags {
		means[j] = floats.Sum(column) / rows
	}
	covariance.SymRankOne(covariance, -rows, mat.NewVecDense(len(means), means))
	var eigen mat.EigenSym
	if !eigen.Factorize(covariance, true) {
		return nil
	}
	var metric mat.Dense
	eigen.VectorsTo(&metric)
	variances, total := eigen.Values(nil), 1e-12
	gains := make([]float64, len(variances))
	for j, variance := range variances {
		gains[j] = math.Pow(max(variance/slices.Max(variances), least), -d.whitening/2)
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

// solve gives the map, and its errors one step ahead. The ridge is for each row, and spares the linear part.
func (r *regression) solve(ridge float64) (narx dynamics.NARX, errors sequence.Errors, ok bool) {
	const spared = 1e-3
	outputs, inputs, lags, rows := len(r.grid.Outputs), len(r.grid.Inputs), len(r.centres[0]), len(r.columns[0])
	known, features := len(r.columns)-outputs, lags+len(r.centres)
	penalties := slices.Repeat([]float64{spared * ridge * float64(rows)}, known)
	copy(penalties[lags:], slices.Repeat([]float64{ridge * float64(rows)}, len(r.centres)))
	w := lsq.Penalised(r.gram, penalties)
	if w == nil {
		return narx, errors, false
	}
	tally := sequence.NewTally(outputs)
	for o := range outputs {
		misses := slices.Clone(r.columns[known+o])
		for j, column := range r.columns[:known] {
			floats.AddScaled(misses, -w.At(j, o), column)
		}
		for _, miss := range misses {
			tally.Add(o, miss)
		}
	}
	errors = tally.Errors()
	// The noise of several rows goes into one step's error, so that of one row is less.
	floats.Scale(0.5, errors.Noise)

	values := numeric.Singles(w.RawMatrix().Data)
	b := &bumps{
		metric: nets.WeightOf(r.metric, 1), outputs: outputs, centres: nets.Dense{Matrix: nets.Zeros(lags, len(r.centres)), Bias: nets.Zeros(len(r.centres))},
		sum: nets.Dense{Matrix: &nets.Weight{Shape: []int{features, outputs}, Values: values[:features*outputs]}, Bias: &nets.Weight{Shape: []int{outputs}, Values: values[(known-1)*outputs:]}},
	}
	for c, centre := range r.centres {
		for j, x := range centre {
			b.centres.Matrix.Values[j*len(r.centres)+c] = float32(2 * x)
		}
		b.centres.Bias.Values[c] = float32(-floats.Dot(centre, centre))
	}
	narx = dynamics.NARX{Code: outputs, Inputs: inputs, Lags: r.lags, Next: b}
	if r.direct {
		narx.Direct = &nets.Weight{Shape: []int{inputs, outputs}, Values: values[features*outputs : (known-1)*outputs]}
	}
	return narx, errors, true
}

// bumps is the regression as graph code. With a and c divided by σ, −‖a − c‖² is 2a·c − ‖c‖² − ‖a‖².
type bumps struct {
	metric       *nets.Weight
	outputs      int
	centres, sum nets.Dense
}

// Weights leaves out the centres.
func (b *bumps) Weights() []*nets.Weight { return b.sum.Weights() }

// Apply gives the next row, less its feed-through.
func (b *bumps) Apply(s *nets.Scope, lags *graph.Node) *graph.Node {
	a := graph.MatMul(lags, s.Node(b.metric))
	heights := graph.Exp(graph.Sub(b.centres.Apply(s, a), graph.ReduceAndKeep(graph.Square(a), graph.ReduceSum, -1)))
	return graph.Add(nets.Columns(lags, 0, b.outputs), b.sum.Apply(s, nets.Join(a, heights)))
}
