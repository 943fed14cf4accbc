package rollout_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
	"github.com/doppel/doppel/learned/train/internal/traintest"
)

func TestPaperDynamicsLearnAnOscillatorFromATable(t *testing.T) {
	const interval, steps = 0.2, 15
	var runs [][][]float64
	for r := range 18 {
		var rows [][]float64
		for i := range 30 {
			sin, cos := math.Sincos(float64(r) + interval*float64(i))
			rows = append(rows, []float64{cos * (1 + float64(r%5)/4), -sin * (1 + float64(r%5)/4)})
		}
		runs = append(runs, rows)
	}
	set := recipetest.TableSet(interval, runs...)
	set.Outputs[1].RateOf, set.Outputs[1].RateGain = set.Outputs[0].Name, 1
	for _, dynamics := range []string{dynamics.NeuralODEKind, dynamics.HNNKind, dynamics.SympNetKind} {
		model := traintest.Fit(t, set, train.Model{Dynamics: dynamics, Width: 16}, train.Options{Effort: 0.3})
		// One row of a position and its rate is enough to start from.
		got, _ := recipetest.FreeRun(t, model, []float64{1.4, 0}, steps, nil)
		if want := []float64{1.4 * math.Cos(steps*interval), -1.4 * math.Sin(steps*interval)}; floats.Distance(got, want, 2) > 0.1 {
			t.Errorf("%s: after %d steps the state is %.3f, want %.3f", dynamics, steps, got, want)
		}
	}
}
