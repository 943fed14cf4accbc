//go:build linux && (amd64 || arm64)

package train

import (
	"fmt"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/fit/cudatest"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

func TestMain(m *testing.M) { cudatest.Main(m) }

func TestDriverThatCannotLoadTheKernelsIsRefusedAndAutoTakesTheCPU(t *testing.T) {
	const tooOld = "the NVIDIA driver is older than CUDA 12.4 (release 550)"
	driver := cudatest.Use(t)
	if err := CheckBackend(cudaBackend); err != nil {
		t.Fatalf("a driver that loads the kernels is refused: %v", err)
	}
	for _, c := range []struct {
		code      int32
		log, want string
	}{
		{cudatest.UnsupportedPTXVersion, "", tooOld},
		{cudatest.InvalidPTX, "ptxas application ptx input, line 9; fatal   : Unsupported .version 8.4; current version is '7.0'", tooOld},
		{cudatest.InvalidPTX, "ptxas fatal   : SM version specified by .target is higher than default SM version assumed", "the GPU is older than NVIDIA's Turing (compute capability 7.5)"},
	} {
		driver.RefuseKernels(t, c.code, c.log)
		var notes []string
		clips := dataset.Set{Runs: slices.Repeat([]dataset.Run{{Frames: recipetest.Orbit{}}}, 2000)}
		j := training{Job: recipe.NewJob(t.Context(), dataset.Split{Train: clips}, &fit.Trainer{}, recipe.Watchers{
			Progress: func(p recipe.Progress) { notes = append(notes, p.Note) },
		})}
		want := "cannot train on device cuda: " + c.want
		if device, err := j.openDevice(); device != nil || err != nil || !slices.Equal(notes, []string{"training on the CPU: " + want}) {
			t.Errorf("auto gives %v, %v, and the notes %q", device, err, notes)
		}
		j.options.Device = cudaBackend
		if _, err := j.openDevice(); fmt.Sprint(err) != want {
			t.Errorf("got %q, want %q", err, want)
		}
	}
}
