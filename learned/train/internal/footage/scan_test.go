package footage

import (
	"runtime"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/frame"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

func TestEachFrameGetsItsOwnRowWhetherReadHandedOverOrKept(t *testing.T) {
	set := recipetest.Orbits()
	set.Runs = set.Runs[:2]
	f, err := Read(recipe.NewJob(t.Context(), dataset.Split{Train: set, Validation: set}, &fit.Trainer{}, recipe.Watchers{}))
	if err != nil {
		t.Fatal(err)
	}
	// A camera that moves makes the pictures worth keeping.
	f.Framing.Camera = &frame.Camera{Moves: true}
	kept, err := f.readSample(set, set.Len())
	if err != nil || kept.pictures == nil || f.Train.pictures != nil {
		t.Fatalf("only the second sample should keep its pictures; got the error %v", err)
	}
	var want []float32
	resampler, picture := f.Framing.NewResampler(), make([]float32, f.Framing.PictureLen())
	for _, run := range set.Runs {
		for img := range run.Frames.Read(dataset.Range(0, run.Len())) {
			resampler.Shrink(picture, img)
			want = append(want, picture...)
		}
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 6} {
		runtime.GOMAXPROCS(cores)
		for _, a := range []*Sample{f.Train, kept} {
			frames := set.Len() - 3
			got, err := f.Measure(a, frames, func(_ *nets.Scope, picture *graph.Node) *graph.Node { return picture })
			if err != nil || !slices.Equal(got.Floats, want[:frames*len(picture)]) {
				t.Errorf("on %d cores, with pictures kept %v, the rows differ; the error is %v", cores, a == kept, err)
			}
		}
	}
}
