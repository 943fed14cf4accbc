package learned_test

import (
	"os"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned"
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

// BenchmarkObserve filters long states: a delay line, whose Jacobian has one nonzero in each row, and a
// system of which many coordinates are measured, whose Jacobian is full.
func BenchmarkObserve(b *testing.B) {
	for _, c := range []struct {
		name     string
		n, codes int
		coupling float64
	}{{"delays", 300, 1, 0}, {"full", 86, 22, 1e-4}} {
		b.Run(c.name, func(b *testing.B) {
			n, ones := c.n, slices.Repeat([]float64{1}, c.n)
			jacobian := slices.Repeat([]float64{c.coupling}, n*n)
			for i := range n {
				jacobian[i*n+(i+1)%n] = 1
			}
			m := &format.Model{Header: format.Header{Interval: 1, MaxStep: 1, State: n}}
			var t assemble.Builder
			state, _ := t.Input(1, n), t.Input(1)
			m.Tapes.Step = t.Tape(t.Join(1, t.Part(1, state, 1, n), t.Part(1, state, 0, 1)))
			m.Tapes.Jacobian = t.Tape(t.Const([]int{n, n}, jacobian...))
			dynamics, err := latent.Compile(m)
			must(b, err)
			tracker := dynamics.NewTracker(format.Filter{Measurement: ones[:c.codes], Process: ones, Start: ones, Spread: ones})
			tracker.Start(ones)
			code := slices.Repeat([]float32{1}, c.codes)
			for b.Loop() {
				must(b, tracker.Step(1, nil))
				tracker.Observe(code, nil)
			}
		})
	}
}

// BenchmarkProbes gives ten cells of a 512×512 field, and then all of it. BENCH_MODEL may name a trained model to use.
func BenchmarkProbes(b *testing.B) {
	model := inField(b, 512, 512)
	if path := os.Getenv("BENCH_MODEL"); path != "" {
		var err error
		model, err = learned.Open(path)
		must(b, err)
	}
	info, twin := model.Info(), model.NewTwin()
	places, row := make([]int, 10), make([]float64, info.OutputLen)
	for k := range places {
		places[k] = (2*k + 1) * len(row) / 20
	}
	probes, err := twin.NewProbes(places...)
	succeed(b, err, twin.SetState(make([]float64, info.State)))
	for name, call := range map[string]func() error{
		"ten":   func() error { return probes.Output(row[:len(places)]) },
		"whole": func() error { return twin.Output(row) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := call(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
