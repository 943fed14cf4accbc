package terms

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/internal/quantile"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// gaps lists the times from each row to the next.
func gaps(series *sequence.Series) (all []float64) {
	for _, t := range series.Traces {
		for k := 1; k < t.Len(); k++ {
			all = append(all, t.Times[k]-t.Times[k-1])
		}
	}
	return all
}

// spansDecades reports whether rows are spaced so differently that no even grid can stand for them.
func spansDecades(series *sequence.Series) bool {
	const ratio = 30
	all := gaps(series)
	return quantile.Of(all, 0.9) > ratio*quantile.Of(all, 0.1)
}

// pace is what a flow's own rates ask of an implicit step, in the series' unit of time.
type pace struct {
	// fastest is the largest |λ| of ∂f/∂y on the data.
	fastest float64
	// longest is the longest step: no longer than the rows are apart, nor than 1/|λ| of a mode that
	// grows or rings, which an implicit step would damp.
	longest float64
}

// paceOf is nil if the rates are not finite, or the state is too long to solve for in every step.
func paceOf(s *sum, series *sequence.Series) *pace {
	const mostOutputs, samples, nudge = 12, 200, 1e-5
	places, n := series.Places(0, 0, samples), s.outputs
	if n > mostOutputs || len(places) == 0 {
		return nil
	}
	// slopes[j][i] is ∂fᵢ/∂yⱼ at each place, by central differences.
	var slopes [][][]float64
	for j := range n {
		variables := series.Lags(places, 1)
		floats.AddConst(nudge, variables[j])
		above := s.values(variables)
		floats.AddConst(-2*nudge, variables[j])
		for i, under := range s.values(variables) {
			floats.Sub(above[i], under)
			floats.Scale(0.5/nudge, above[i])
		}
		slopes = append(slopes, above)
	}
	all := gaps(series)
	// A mode that grows fast early in a long log must not make the whole of it take for ever.
	p, shortest := &pace{longest: slices.Max(all)}, max(0.25, quantile.Of(all, 0.9)/64)
	jacobian := mat.NewDense(n, n, nil)
	for k := range places {
		jacobian.Apply(func(i, j int, _ float64) float64 { return slopes[j][i][k] }, jacobian)
		var eigen mat.Eigen
		if !(math.Abs(mat.Sum(jacobian)) < math.MaxFloat32) || !eigen.Factorize(jacobian, mat.EigenNone) {
			return nil
		}
		for _, rate := range eigen.Values(nil) {
			if p.fastest = max(p.fastest, cmplx.Abs(rate)); real(rate) > -math.Abs(imag(rate)) {
				p.longest = min(p.longest, max(shortest, 1/cmplx.Abs(rate)))
			}
		}
	}
	return p
}

// stiff reports whether RK4 would be near or past the end of its stability at a step of one unit.
func (p *pace) stiff() bool { return p.fastest > 2 }

// shares cuts a step into parts that grow geometrically, from one that resolves the fastest mode.
// So a long step is right even from a state, or under a new input, that sets that mode off.
func (p *pace) shares(step float64) []float64 {
	const growth, mostParts = 3, 16
	span := max(1, p.fastest*step)
	shares := make([]float64, min(mostParts, 1+int(math.Ceil(math.Log(span)/math.Log(growth)))))
	for i := range shares {
		shares[i] = math.Pow(span, float64(i)/float64(max(1, len(shares)-1)))
	}
	floats.Scale(1/floats.Sum(shares), shares)
	return shares
}

// divided is a window with rows that have no outputs between its own, so that a simulation which
// takes one step a row takes at least so many from each measurement to the next.
func (p *pace) divided(t sequence.Trace, steps int) sequence.Trace {
	const most = 16 // times as many
	finer := sequence.Trace{Outputs: make([][]float64, len(t.Outputs)), Inputs: make([][]float64, len(t.Inputs))}
	for k, time := range t.Times {
		gap := t.Times[min(k+1, t.Len()-1)] - time
		parts := max(1, steps*int(min(math.Ceil(gap/p.longest), most)))
		for part := range parts {
			finer.Times = append(finer.Times, time+gap*float64(part)/float64(parts))
		}
		for o, y := range t.Outputs {
			finer.Outputs[o] = append(append(finer.Outputs[o], y[k]), slices.Repeat([]float64{math.NaN()}, parts-1)...)
		}
		for j, u := range t.Inputs {
			finer.Inputs[j] = append(finer.Inputs[j], slices.Repeat(u[k:k+1], parts)...)
		}
	}
	return finer
}
