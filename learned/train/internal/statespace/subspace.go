package statespace

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/internal/numeric/lsq"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// subspace is states found from the data alone, by subspace identification (Van Overschee and
// De Moor, Subspace Identification for Linear Systems, 1996). A state is what the past says about
// the future. So the future outputs are regressed on the past and on the inputs to come, and the
// states are the principal components of the past's share in that.
type subspace struct {
	stride int
	// These are columns over the same rows. The states, now and a step later, come strongest first.
	states, next, drives, outputs [][]float64
}

// newSubspace looks at up to so many steps, stride units long, of the past and of the future. The
// series' inputs are the taps. It is nil if there are too few rows.
func newSubspace(series *sequence.Series, stride, horizon, order int) *subspace {
	const mostRows, rowsAnUnknown, ridge = 6000, 2, 1e-12
	grid, outputs, taps := series.Grid(stride), len(series.Outputs), len(series.Traces[0].Inputs)
	var places []sequence.Place
	for ; horizon > 0; horizon = horizon * 3 / 4 {
		places = grid.Places(horizon, horizon, mostRows)
		if len(places) >= rowsAnUnknown*horizon*(outputs+2*taps) && 3*horizon <= grid.Longest() || horizon == 1 && len(places) > 1 {
			break
		}
	}
	if horizon == 0 {
		return nil
	}
	rows := func(count, from, to int, column func([]sequence.Place, int, int) []float64) (columns [][]float64) {
		for after := from; after < to; after++ {
			for j := range count {
				columns = append(columns, column(places, j, after))
			}
		}
		return columns
	}
	// With no inputs, the past may include the present: no feed-through hides the state in it.
	now := 1 - min(taps, 1)
	pastAt := func(shift int) [][]float64 {
		return slices.Concat(rows(outputs, shift+now-horizon, shift+now, grid.Output), rows(taps, shift-horizon, shift, grid.Input))
	}
	past, ones := pastAt(0), [][]float64{sequence.Ones(places)}
	coming, future := slices.Concat(rows(taps, 0, horizon, grid.Input), ones), rows(outputs, 0, horizon, grid.Output)
	gram := lsq.Gram(slices.Concat(past, coming, future))
	all := lsq.Ridge(gram, len(past)+len(coming), ridge)
	known := lsq.Ridge(lsq.Gram(slices.Concat(coming, past)), len(coming), ridge)
	if all == nil || known == nil {
		return nil
	}

	// The share's covariance counts only the part of the past that the coming inputs do not give.
	var covariance, share, partial mat.Dense
	covariance.Mul(block(gram, 0, len(past), len(past), len(past)+len(coming)), known)
	covariance.Sub(block(gram, 0, len(past), 0, len(past)), &covariance)
	weights := all.Slice(0, len(past), 0, len(future))
	partial.Mul(&covariance, weights)
	share.Mul(weights.T(), &partial)
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(len(future), share.RawMatrix().Data), true) {
		return nil
	}
	var axes, filters mat.Dense
	eigen.VectorsTo(&axes)
	filters.Mul(weights, &axes)

	s := &subspace{stride: stride, drives: slices.Concat(rows(taps, 0, 1, grid.Input), ones), outputs: future[:outputs]}
	variances, later := eigen.Values(nil), pastAt(1)
	for j := len(future) - 1; j >= max(0, len(future)-order) && variances[j] > 1e-15*slices.Max(variances); j-- {
		state, next := make([]float64, len(places)), make([]float64, len(places))
		weights := mat.Col(nil, j, &filters)
		floats.Scale(math.Sqrt(float64(len(places))/variances[j]), weights)
		lsq.AddProduct(state, past, weights)
		lsq.AddProduct(next, later, weights)
		s.states, s.next = append(s.states, state), append(s.next, next)
	}
	return s
}

func block(m mat.Matrix, top, bottom, left, right int) *mat.Dense {
	return mat.DenseCopyOf(m).Slice(top, bottom, left, right).(*mat.Dense)
}

// system fills in an empty one by regression on the first states. It leaves D at 0.
func (s *subspace) system(empty system, order int) (system, bool) {
	const ridge = 1e-13
	if s == nil || order > len(s.states) {
		return empty, false
	}
	known := order + len(s.drives)
	w := lsq.Ridge(lsq.Gram(slices.Concat(s.states[:order], s.drives, s.next[:order], s.outputs)), known, ridge)
	if w == nil {
		return empty, false
	}
	end := order + len(s.outputs)
	found, ok := empty.diagonalised(w.Slice(0, order, 0, order).T(), w.Slice(order, known, 0, order).T(), w.Slice(0, order, order, end).T(), float64(s.stride))
	if ok {
		copy(found.bias(), w.RawRowView(known - 1)[order:])
	}
	return found, ok
}
