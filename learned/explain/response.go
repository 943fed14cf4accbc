package explain

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// FrequencyResponse is the transfer function from the named input to each output, at each of some frequencies in Hz.
func (l *Linear) FrequencyResponse(input string, frequencies []float64) [][]complex128 {
	responses, n := make([][]complex128, len(l.Outputs)), len(l.A)
	for o := range responses {
		responses[o] = make([]complex128, len(frequencies))
	}
	var h, q, c *mat.Dense
	if n > 0 {
		h, q = hessenberg(dense(l.A))
		c = product(dense(l.C), q)
	}
	for j, name := range l.Inputs {
		for k := 0; k < len(frequencies) && name == input; k++ {
			s := complex(0, 2*math.Pi*frequencies[k])
			var x []complex128
			if n > 0 {
				x = resolve(h, s, times(q.T(), mat.Col(nil, j, dense(l.B))))
			}
			for o := range responses {
				y := complex(l.D[o][j], 0)
				for i, v := range x {
					y += complex(c.At(o, i), 0) * v
				}
				responses[o][k] += y * cmplx.Exp(-s*complex(l.Delay[j], 0))
			}
		}
	}
	return responses
}

func dense(rows [][]float64) *mat.Dense {
	return mat.NewDense(len(rows), len(rows[0]), slices.Concat(rows...))
}

// resolve solves (s·I − H)·x = b for a Hessenberg H, by elimination with pivoting, in n² steps.
func resolve(h *mat.Dense, s complex128, b []float64) []complex128 {
	n := len(b)
	rows := make([][]complex128, n)
	for i := range rows {
		rows[i] = make([]complex128, n+1)
		for j, v := range h.RawRowView(i) {
			rows[i][j] = complex(-v, 0)
		}
		rows[i][i], rows[i][n] = rows[i][i]+s, complex(b[i], 0)
	}
	for i := 1; i < n; i++ {
		if cmplx.Abs(rows[i][i-1]) > cmplx.Abs(rows[i-1][i-1]) {
			rows[i], rows[i-1] = rows[i-1], rows[i]
		}
		cmplxs.AddScaled(rows[i], -rows[i][i-1]/rows[i-1][i-1], rows[i-1])
	}
	x := make([]complex128, n)
	for i, row := range slices.Backward(rows) {
		for j := i + 1; j < n; j++ {
			row[n] -= row[j] * x[j]
		}
		x[i] = row[n] / row[i]
	}
	return x
}

// StepResponse is each output at the times 0, dt, 2·dt …, after the named input rises by 1 at time 0.
func (l *Linear) StepResponse(input string, dt float64, count int) [][]float64 {
	responses := make([][]float64, len(l.Outputs))
	for o := range responses {
		responses[o] = make([]float64, count)
	}
	for j, name := range l.Inputs {
		if name != input {
			continue
		}
		first := math.Ceil(l.Delay[j]/dt - 1e-9)
		var phi *mat.Dense
		var x, drive []float64
		if len(l.A) > 0 {
			a, b := dense(l.A), mat.Col(nil, j, dense(l.B))
			_, early := hold(a, max(0, first*dt-l.Delay[j]))
			var psi *mat.Dense
			phi, psi = hold(a, dt)
			x, drive = times(early, b), times(psi, b)
		}
		for k := int(min(first, float64(count))); k < count; k++ {
			for o, row := range l.C {
				responses[o][k] += floats.Dot(row, x) + l.D[o][j]
			}
			if phi != nil {
				x = floats.AddTo(x, times(phi, x), drive)
			}
		}
	}
	return responses
}
