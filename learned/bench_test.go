package learned_test

import (
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/internal/assemble"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/latent"
	"github.com/doppel/doppel/learned/internal/tape"
	"github.com/doppel/doppel/learned/internal/testmodel"
)

// BenchmarkStep shows what Step adds to its tape, as the difference between the two.
func BenchmarkStep(b *testing.B) {
	m := testmodel.Oscillator{}.Model()
	b.Run("tape", func(b *testing.B) {
		program, err := tape.Compile(m.Tapes.Step)
		must(b, err)
		machine := program.NewMachine()
		machine.Input(0)[0], machine.Input(1)[0] = 0.5, interval
		for b.Loop() {
			machine.Run()
		}
	})
	b.Run("twin", func(b *testing.B) {
		twin := twinAt(b, m, rig{11, 0})
		for b.Loop() {
			twin.Step(interval, nil)
		}
	})
}

// BenchmarkObserveDelayLine filters a state of 300 whose Jacobian has one nonzero in each row.
func BenchmarkObserveDelayLine(b *testing.B) {
	const n = 300
	shift := make([]float64, n*n)
	for i := range n {
		shift[i*n+(i+1)%n] = 1
	}
	ones := slices.Repeat([]float64{1}, n)
	m := &format.Model{Header: format.Header{Interval: 1, MaxStep: 1, State: n}}
	var t assemble.Builder
	state, _ := t.Input(1, n), t.Input(1)
	m.Tapes.Step = t.Tape(t.Join(1, t.Part(1, state, 1, n), t.Part(1, state, 0, 1)))
	m.Tapes.Jacobian = t.Tape(t.Const([]int{n, n}, shift...))
	dynamics, err := latent.Compile(m)
	must(b, err)
	tracker := dynamics.NewTracker(format.Filter{Measurement: ones[:1], Process: make([]float64, n), Start: ones, Spread: ones})
	tracker.Start(ones)
	for b.Loop() {
		must(b, tracker.Step(1, nil))
		tracker.Observe([]float32{1}, nil)
	}
}
