package footage

import (
	"image"
	"iter"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

// halted is the first frame of an orbit, over and over.
type halted struct{ recipetest.Orbit }

func (h halted) Read(indices []int) iter.Seq2[*image.RGBA, error] {
	return h.Orbit.Read(make([]int, len(indices)))
}

func TestStillHeldOutFramesDoNotChooseCheckpoints(t *testing.T) {
	for frames, replaced := range map[dataset.Frames]bool{recipetest.Orbit{}: false, halted{}: true} {
		set := recipetest.Orbits()
		heldOut := set.With([]dataset.Run{{Times: set.Runs[0].Times, Frames: frames}})
		j := recipe.NewJob(t.Context(), dataset.Split{Train: set, Validation: heldOut}, &fit.Trainer{Effort: 1}, recipe.Watchers{})
		if f, err := Read(j); err != nil || (f.Validation == f.Train) != replaced {
			t.Errorf("%T: want the training frames to stand in: %v; got the error %v", frames, replaced, err)
		}
	}
}
