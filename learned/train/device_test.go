package train

import (
	"errors"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

func TestAutoLooksForAGPUOnlyForManyFrames(t *testing.T) {
	clips := func(count int) dataset.Set {
		return dataset.Set{Runs: slices.Repeat([]dataset.Run{{Frames: recipetest.Orbit{}}}, count)}
	}
	table := dataset.Set{Runs: []dataset.Run{{Outputs: dataset.Table{Columns: 1, Values: make([]float64, 100_000)}}}}
	for _, c := range []struct {
		name   string
		set    dataset.Set
		effort float64
		want   bool
	}{
		{"a long table", table, 10, false},
		{"a short clip", clips(30), 0, false},
		{"many clips", clips(2000), 0, true},
		{"many clips at little effort", clips(2000), 0.1, false},
	} {
		if j := (training{Job: &recipe.Job{Data: dataset.Split{Train: c.set}}, options: Options{Effort: c.effort}}); j.worthAGPU() != c.want {
			t.Errorf("%s: worthAGPU is %v", c.name, !c.want)
		}
	}
}

func TestBackendErrorsAreCutToTheirReason(t *testing.T) {
	for message, want := range map[string]string{
		"executing node 2 (DotGeneral): loading cuBLAS: could not find cuBLAS library (tried: libcublas.so.13)\n  Search locations:": "could not find cuBLAS library",
		"no CUDA-capable GPU devices found (driver 13.0). Verify that":                                                               "no CUDA-capable GPU devices found",
		"cuInit: CUDA_ERROR_UNKNOWN (999)\nmore":                                                                                     "cuInit: CUDA_ERROR_UNKNOWN (999)",
	} {
		if got := briefly(errors.New(message)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
