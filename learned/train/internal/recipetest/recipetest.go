// Package recipetest has the recordings and the checks that the tests of recipes share.
package recipetest

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

func FileOf(t *testing.T, model *learned.Model) []byte {
	var file bytes.Buffer
	if model != nil {
		if _, err := model.WriteTo(&file); err != nil {
			t.Fatal(err)
		}
	}
	return file.Bytes()
}

func MapRows(t *testing.T, f nets.Mapping, rows [][]float64) [][]float64 {
	t.Helper()
	mapped, err := fit.Map(f, numeric.SingleRows(rows))
	if err != nil {
		t.Fatal(err)
	}
	return numeric.DoubleRows(mapped)
}

// CarriedOn follows a history, and gives the outputs after steps of dt under one input.
func CarriedOn(t *testing.T, model *learned.Model, history dataset.Run, steps int, dt float64, input ...float64) []float64 {
	t.Helper()
	twin, output := model.NewTwin(), make([]float64, history.Outputs.Columns)
	err := twin.Follow(history)
	for i := 0; i < steps && err == nil; i++ {
		err = twin.Step(dt, input)
	}
	if err != nil {
		t.Fatal(err)
	}
	twin.Output(output)
	return output
}

func WantNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.6g, want %.6g ± %.2g", what, got, want, tolerance)
	}
}

// FreeRun is the model's output and state after some steps of its own interval from row.
func FreeRun(t *testing.T, model *learned.Model, row []float64, steps int, input []float64) (output, state []float64) {
	t.Helper()
	info, twin := model.Info(), model.NewTwin()
	output, state = make([]float64, info.OutputLen), make([]float64, info.State)
	err := twin.Reset(slices.Concat(row, input))
	for i := 0; i < steps && err == nil; i++ {
		err = twin.Step(info.Interval, input)
	}
	if err != nil || twin.Output(output) != nil || twin.State(state) != nil {
		t.Fatal("the free run failed: ", err)
	}
	return output, state
}
