// Package recipetest has the recordings and the checks that the tests of recipes share.
package recipetest

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// FileOf is the model's file, which is empty for nil.
func FileOf(t *testing.T, model *learned.Model) []byte {
	var file bytes.Buffer
	if model != nil {
		if _, err := model.WriteTo(&file); err != nil {
			t.Fatal(err)
		}
	}
	return file.Bytes()
}

// MapRows applies graph code to rows.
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

// WantNear checks a number.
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

// WantCodes checks that codes are data with what the model embeds in place of each observation. A row
// that has a gap must have no code.
func WantCodes(t *testing.T, model *learned.Model, data dataset.Split, codes *dataset.Split) {
	t.Helper()
	if codes == nil {
		t.Fatal("there are no codes")
	}
	twin, want := model.NewTwin(), make([]float64, model.Info().Code)
	coded := slices.Concat(codes.Train.Runs, codes.Validation.Runs)
	for r, run := range slices.Concat(data.Train.Runs, data.Validation.Runs) {
		if got := coded[r]; got.Len() != run.Len() || !slices.Equal(got.Times, run.Times) || !slices.Equal(got.Inputs.Values, run.Inputs.Values) {
			t.Fatalf("run %d has other times or inputs among the codes", r)
		}
		for i := range run.Len() {
			var err error
			switch {
			case run.Frames != nil:
				for img, failure := range run.Frames.Read([]int{i}) {
					err = cmp.Or(failure, twin.EmbedFrame(want, img))
				}
			case floats.HasNaN(run.Outputs.Row(i)):
				if !floats.HasNaN(coded[r].Outputs.Row(i)) {
					t.Fatalf("row %d of run %d has a gap, and a code", i, r)
				}
				continue
			default:
				err = twin.Embed(want, run.Outputs.Row(i))
			}
			if got := coded[r].Outputs.Row(i); err != nil || !floats.EqualApprox(got, want, 1e-4) {
				t.Fatalf("row %d of run %d has the code %v, want %v; the error is %v", i, r, got, want, err)
			}
		}
	}
}
