package score

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/dataset"
)

// linear is an ARX model of order p on a grid of times Step apart:
//
//	z[k+1] − z[k] = W · (z[k], z[k] − z[k−1], …, z[k−p+2] − z[k−p+1], u[k], …, u[k−p+1], 1)
//
// z is a row in the coordinates of Space, and u[k] is the mean input over step k. Differences
// span the same models as past values do, and are far better conditioned.
type linear struct {
	Space space   `json:"space"`
	Step  float64 `json:"step"`
	Order int     `json:"order"`
	// History is the fewest rows that a forecast should start from.
	History int `json:"history"`
	// Weights has a row for each coordinate of z.
	Weights [][]float64 `json:"weights"`
}

func (l *linear) features(inputs int) int { return l.Order*(l.Space.rank()+inputs) + 1 }

// fits reports whether l, which comes from a file, is shaped for such rows.
func (l *linear) fits(outputs, inputs int, interval float64) bool {
	return l != nil && l.Space.fits(outputs) && l.Order >= 1 && l.Order <= slices.Max(linearOrders) &&
		l.Step >= interval && len(l.Weights) == l.Space.rank() && allOfLength(l.Weights, l.features(inputs))
}

func allOfLength[T float32 | float64](rows [][]T, n int) bool {
	return !slices.ContainsFunc(rows, func(row []T) bool { return len(row) != n })
}

// regressors fills dst from past, which is z[k], z[k−1] …, with z[k] at the time now.
func (l *linear) regressors(dst []float64, past [][]float64, impulse signal, now float64) {
	rank, inputs := l.Space.rank(), impulse.values.Columns
	l.Space.wrap(dst[:rank], past[0])
	for j := 1; j < l.Order; j++ {
		floats.SubTo(dst[j*rank:][:rank], past[j-1], past[j])
	}
	for j := range l.Order {
		from := now - float64(j)*l.Step
		impulse.meanSlope(dst[l.Order*rank+j*inputs:][:inputs], from, from+l.Step)
	}
	dst[len(dst)-1] = 1
}

// linearRun is a linear model running free.
type linearRun struct {
	*linear
	impulse signal
	// past is z at the time now and then at earlier steps. It has one more than Order.
	past       [][]float64
	now        float64
	scratch, z []float64
}

// start begins a forecast at the end of history, under the inputs of run, which contains it.
func (l *linear) start(history, run dataset.Run) *linearRun {
	r := &linearRun{
		linear:  l,
		impulse: integral(run),
		now:     history.Times[len(history.Times)-1],
		scratch: make([]float64, l.features(run.Inputs.Columns)),
		z:       make([]float64, l.Space.rank()),
	}
	seen := l.Space.path(history)
	for j := range l.Order + 1 {
		z := make([]float64, l.Space.rank())
		seen.extended(z, r.now-float64(j)*l.Step)
		r.past = append(r.past, z)
	}
	return r
}

// forecast writes the row at time t, interpolating between steps. Calls must not go back in time.
func (r *linearRun) forecast(dst []float64, t float64) {
	for steps := math.Ceil((t-r.now)/r.Step - 1e-3); steps > 0; steps-- {
		r.regressors(r.scratch, r.past, r.impulse, r.now)
		next := r.past[r.Order]
		for i, weights := range r.Weights {
			next[i] = r.past[0][i] + floats.Dot(weights, r.scratch)
		}
		copy(r.past[1:], r.past)
		r.past[0] = next
		r.now += r.Step
	}
	back := (r.now - t) / r.Step
	for i := range r.z {
		r.z[i] = r.past[0][i] + back*(r.past[1][i]-r.past[0][i])
	}
	r.Space.row(dst, r.z)
}
