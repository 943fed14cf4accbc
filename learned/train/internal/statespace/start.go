package statespace

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/internal/numeric/lsq"
)

// estimator is the linear map from a few rows, dt apart, to the modes at the last of them. It takes
// the rows' codes, the first row's inputs and a 1.
//
// So few rows seldom fix the modes. Among those that give the codes, it takes the ones that move
// least beside their usual rates. A plant that is at rest thus starts at rest.
func (s *solution) estimator(rows int, dt float64) *mat.Dense {
	// A mode that would be slow at any size is also drawn to its mean, as if it might be this many
	// times its usual size.
	const farthest, slowest = 5, 1e-6
	n, known := s.order(), rows*s.outputs+s.inputs+1
	// drives maps what is known to the taps, all of the held inputs, and the constant.
	drives := mat.NewDense(s.drives(), n+known, nil)
	for t, tap := range s.line.Taps {
		drives.Set(t, n+rows*s.outputs+tap.Input, 1)
	}
	drives.Set(s.drives()-1, n+known-1, 1)
	// A path maps the first row's modes, and what is known, to something of each mode.
	after := func(path *mat.Dense, factors func(pole complex128) (f, g complex128)) *mat.Dense {
		f, g := s.matrices(factors)
		var own, driven mat.Dense
		own.Mul(f, path)
		driven.Mul(g, drives)
		own.Add(&own, &driven)
		return &own
	}

	// Each equation says that a function of the same arguments is 0, within a deviation.
	columns := make([][]float64, n+known)
	equation := func(row []float64, deviation float64) {
		for j, v := range row {
			columns[j] = append(columns[j], v/deviation)
		}
	}
	path := mat.NewDense(n, n+known, nil)
	for i := range n {
		path.Set(i, i, 1)
	}
	rates := after(path, func(pole complex128) (f, g complex128) { return pole, 1 })
	for _, m := range s.modes {
		rate := max(s.rates[m.at], slowest)
		held := cmplx.Abs(m.get(s.poles(), 1)) / rate
		for i := m.at; i < m.at+m.size; i++ {
			equation(rates.RawRowView(i), rate)
			row := slices.Clone(path.RawRowView(i))
			row[n+known-1] = -s.means[i]
			equation(row, 1/math.Sqrt(max(1e-8, 1.0/(farthest*farthest)-held*held)))
		}
	}
	for k := range rows {
		if k > 0 {
			path = after(path, func(pole complex128) (f, g complex128) { f, g, _ = hold(pole, dt); return f, g })
		}
		for o, bias := range s.bias() {
			row := make([]float64, n+known)
			for i := range n {
				floats.AddScaled(row, s.c()[i*s.outputs+o], path.RawRowView(i))
			}
			row[n+k*s.outputs+o], row[n+known-1] = -1, row[n+known-1]+bias
			// The floor keeps the normal equations well conditioned.
			equation(row, max(s.Noise[o], 1e-4))
		}
	}

	var last mat.Dense
	first := lsq.Ridge(lsq.Gram(columns), n, 0)
	if first == nil {
		return mat.NewDense(n, known, nil)
	}
	last.Mul(path.Slice(0, n, 0, n), first)
	last.Sub(path.Slice(0, n, n, n+known), &last)
	return &last
}

// inverse [outputs, order] maps a code, less the bias, to the modes. It is nil unless the code shows
// every mode clearly.
func (s system) inverse() *mat.Dense {
	const worstCondition = 300
	n := s.order()
	c := mat.NewDense(n, s.outputs, s.c())
	if n > s.outputs || !(mat.Cond(c, 2) < worstCondition) {
		return nil
	}
	var inverse mat.Dense
	if inverse.Solve(c, mat.NewDiagDense(n, slices.Repeat([]float64{1}, n))) != nil {
		return nil
	}
	return &inverse
}
