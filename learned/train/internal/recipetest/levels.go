package recipetest

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// Levels is random levels from −1 to 1, each held for up to longest rows.
func Levels(seed uint64, rows, longest int) []float64 {
	rng := rand.New(rand.NewPCG(seed, 0))
	var levels []float64
	for len(levels) < rows {
		level := 2*rng.Float64() - 1
		for range 1 + rng.IntN(longest) {
			levels = append(levels, level)
		}
	}
	return levels[:rows]
}

// Driven is a log, a second a row, of one input u and the output y that a system gives for it,
// with white noise of the given deviation.
func Driven(u []float64, noise float64, system func(u []float64) []float64) dataset.Set {
	rng, y := rand.New(rand.NewPCG(1, 2)), system(u)
	run := dataset.Run{Name: "log", Outputs: dataset.Table{Columns: 1, Values: y}, Inputs: dataset.Table{Columns: 1, Values: u}}
	for k := range y {
		run.Times, y[k] = append(run.Times, float64(k)), y[k]+noise*rng.NormFloat64()
	}
	return dataset.Set{Outputs: []dataset.Column{{Name: "y"}}, Inputs: []dataset.Column{{Name: "u"}}, Runs: []dataset.Run{run}}
}

// FreeRunError is the root mean square error of the first output, when a twin follows the first
// rows of a run and forecasts the rest.
func FreeRunError(t *testing.T, model *learned.Model, run dataset.Run, history int) float64 {
	t.Helper()
	twin, row, squares := model.NewTwin(), make([]float64, run.Outputs.Columns), 0.0
	err := twin.Follow(run.Slice(0, history))
	for k := history; k < run.Len() && err == nil; k++ {
		if err = twin.Step(run.Times[k]-run.Times[k-1], run.Inputs.Row(k-1)); err == nil {
			err = twin.SetInput(run.Inputs.Row(k))
		}
		if err == nil {
			err = twin.Output(row)
		}
		squares += math.Pow(row[0]-run.Outputs.Row(k)[0], 2)
	}
	if err != nil {
		t.Fatal(err)
	}
	return math.Sqrt(squares / float64(run.Len()-history))
}
