package network

import (
	"math"
	"math/cmplx"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/internal/latent"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/internal/numeric/lsq"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// settling is a Gauss–Newton step towards the x that gives a row and that moves least, beside its
// usual pace. A plant that is at rest thus starts at rest.
type settling struct {
	// byMotion [size, size] maps x less the next x to the step, and byOutput [outputs, size] the row less x's own.
	byMotion, byOutput *nets.Weight
	// lifetimes has the steps in which each mode that decays falls by a factor of e.
	lifetimes []float64
}

// newSettling takes the system's slopes, at mean inputs, across the mean of some states. It is nil
// where x is made of the outputs.
func (t twin) newSettling(states [][]float64, noise []float64) *settling {
	// The slopes are secants this long. A move costs as much as if x might be off by farthest.
	const span, farthest = 0.5, 30
	if !t.Latent {
		return nil
	}
	n, mean := t.Size, make([]float64, t.Size)
	for _, x := range states {
		floats.AddScaled(mean, 1/float64(len(states)), x)
	}
	ends := &numeric.Table{Width: n}
	for i := range 2 * n {
		ends.Floats = append(ends.Floats, numeric.Singles(mean)...)
		ends.Row(i)[i/2] += span * (float32(i%2) - 0.5)
	}
	values, err := fit.Map(func(s *nets.Scope, x *graph.Node) *graph.Node {
		var v *graph.Node
		if t.inputs > 0 {
			v = graph.BroadcastToDims(s.Scalar(0), x.Shape().Dim(0), len(t.Line.Taps)+t.inputs)
		}
		return nets.Join(graph.Sub(t.step(s, x, nil, v), x), t.output(s, x, v))
	}, ends)
	if err != nil {
		return nil
	}

	slopes := mat.NewDense(n, n, nil)
	slopes.Apply(func(r, i int, _ float64) float64 { return float64(values.Row(2*i + 1)[r]-values.Row(2 * i)[r]) / span }, slopes)

	// Each residual gets a target of its own, so the solution is the whole pseudo-inverse.
	deviations := append(append([]float64{}, t.Paces...), noise...)
	columns := lsq.NewColumns(n+len(deviations), len(deviations))
	for r, deviation := range deviations {
		deviation = max(deviation, 1e-5)
		for i := range n {
			columns[i][r] = float64(values.Row(2*i + 1)[r]-values.Row(2 * i)[r]) / span / deviation
		}
		columns[n+r][r] = 1 / deviation
	}
	penalties := make([]float64, n)
	floats.AddConst(1.0/(farthest*farthest), penalties)
	inverse := lsq.Penalised(lsq.Gram(columns), penalties)
	if inverse == nil {
		return nil
	}
	return &settling{nets.WeightOf(inverse.Slice(0, n, 0, n).T(), 1), nets.WeightOf(inverse.Slice(0, n, n, len(deviations)).T(), 1), lifetimes(slopes)}
}

// lifetimes are those of the modes of x ← x + change·x that decay.
func lifetimes(change *mat.Dense) (steps []float64) {
	var eigen mat.Eigen
	if !latent.Finite(mat.Sum(change)) || !eigen.Factorize(change, mat.EigenNone) {
		return nil
	}
	for _, value := range eigen.Values(nil) {
		if kept := cmplx.Abs(1 + value); kept < 1 {
			steps = append(steps, -1/math.Log(kept))
		}
	}
	return steps
}

// memory is the steps of history that show the slowest mode which any history of up to longest steps can.
func (s *settling) memory(longest int) (steps int) {
	const lifetimes = 3
	if s == nil {
		return 0
	}
	for _, lifetime := range s.lifetimes {
		if lifetime < float64(longest) {
			steps = max(steps, min(int(lifetimes*lifetime), longest))
		}
	}
	return steps
}
