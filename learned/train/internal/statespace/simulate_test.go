package statespace

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/train/internal/sequence"
)

func TestDerivativesMatchDifferences(t *testing.T) {
	const rows, nudge = 12, 1e-6
	rng := rand.New(rand.NewPCG(1, 2))
	random := func(n int) (values []float64) {
		for range n {
			values = append(values, rng.NormFloat64())
		}
		return values
	}
	s := system{outputs: 2, inputs: 1, line: newLine([][]float64{{2}}), direct: true}.reshaped(func(s *system) { s.modes = []mode{{0, 2}, {2, 1}} })
	copy(s.weights, random(len(s.weights)))
	copy(s.poles(), []float64{-0.1, 0.7, -1e-5})
	trace := sequence.Trace{Outputs: [][]float64{random(rows), random(rows)}, Inputs: [][]float64{random(rows)}}
	for k := range rows {
		trace.Times = append(trace.Times, float64(k)+0.4*rng.Float64())
	}
	trace.Outputs[1][4] = math.NaN()
	fit := outputError{series: &sequence.Series{Traces: []sequence.Trace{trace}}, length: rows, rows: rows, work: 1e9, sizes: []float64{1, 2}}
	windows, start := fit.windows(s, 1), random(s.order())

	sim := newSimulator(s, len(s.weights), 0, windows)
	errors := slices.Clone(sim.run(&windows[0], start, true))
	for j, column := range sim.columns[:len(sim.columns)-1] {
		moved, from := newSimulator(s, 0, 0, windows), slices.Clone(start)
		if j < len(start) {
			from[j] += nudge
		} else {
			moved.weights[j-len(start)] += nudge
		}
		for i, e := range moved.run(&windows[0], from, false) {
			if want := (e - errors[i]) / nudge; math.Abs(column[i]-want) > 1e-3*(1+math.Abs(want)) {
				t.Fatalf("the derivative of error %d by unknown %d is %v, want %v", i, j, column[i], want)
			}
		}
	}
}
