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
