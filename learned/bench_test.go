package learned_test

import (
	"testing"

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
