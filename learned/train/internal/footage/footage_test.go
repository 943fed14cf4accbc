package footage

import (
	"image"
	"iter"
	"strings"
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
		if f, err := Read(j); err != nil || (f.Validation == f.Train) != replaced || j.Data.Validation.Runs[0].Frames != frames {
			t.Errorf("%T: want the training frames to stand in: %v; got the error %v", frames, replaced, err)
		}
	}
}

// lasting is an orbit of any length.
type lasting struct {
	recipetest.Orbit
	frames int
}

func (l lasting) Len() int { return l.frames }

func TestAShortClipIsToldTheLengthThatWouldDo(t *testing.T) {
	read := func(frames int) error {
		run := recipetest.Logged(frames, 0, recipetest.AtRate(1), func(float64) []float64 { return nil })
		run.Frames = lasting{frames: frames}
		_, err := Read(recipe.NewJob(t.Context(), dataset.HoldOut(dataset.Set{Runs: []dataset.Run{run}}), &fit.Trainer{}, recipe.Watchers{}))
		return err
	}
	if err := read(34); err == nil || !strings.Contains(err.Error(), "34 frames leave 17 in a row to train on and 4 to hold out") || !strings.Contains(err.Error(), "at least 35") {
		t.Errorf("34 frames give the error %v", err)
	}
	if err := read(35); err != nil {
		t.Errorf("35 frames give the error %v", err)
	}
}
