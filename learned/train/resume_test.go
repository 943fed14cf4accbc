package train_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

// clipped is a spring seen by a sensor that saturates. No closed form is exact for it, so every round is played.
func clipped() dataset.Split {
	set := recipetest.Spring(450)
	for _, run := range set.Runs {
		for i, v := range run.Outputs.Values {
			run.Outputs.Values[i] = math.Tanh(v)
		}
	}
	return dataset.HoldOut(set)
}

func TestAWholeContestGivesTheSameBytesHoweverItIsRun(t *testing.T) {
	data := clipped()
	options := train.Options{Effort: 0.005, Device: "cpu"}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	whole, err := train.Fit(t.Context(), data, train.Model{}, options)
	if err != nil {
		t.Fatal(err)
	}
	contest, err := train.ContestOf(whole)
	if err != nil || slices.ContainsFunc(contest.Contestants, func(c train.Contestant) bool { return c.Error == nil }) {
		t.Fatalf("not every recipe competed: %+v (%v)", contest, err)
	}
	runtime.GOMAXPROCS(2)

	for name, c := range map[string]struct {
		stopAt    float64
		journaled bool
	}{"in a closed form": {0.05, false}, "in gradient descent": {0.5, true}} {
		t.Run("stopped "+name, func(t *testing.T) {
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			options := options
			options.Journal = filepath.Join(t.TempDir(), "journal")
			options.Progress = func(p train.Progress) {
				if p.Done >= c.stopAt {
					stop()
				}
			}
			if _, err := train.Fit(ctx, data, train.Model{}, options); !errors.Is(err, context.Canceled) {
				t.Fatalf("got the error %v, want a cancellation", err)
			}
			if _, err := os.Stat(options.Journal); (err == nil) != c.journaled {
				t.Fatalf("want a journal: %v; looking for it gives %v", c.journaled, err)
			}
			options.Resume, options.Progress = true, nil
			resumed, err := train.Fit(t.Context(), data, train.Model{}, options)
			if err != nil {
				t.Fatal(err)
			}
			if !bytes.Equal(recipetest.FileOf(t, resumed), recipetest.FileOf(t, whole)) {
				t.Error("the model that was resumed on two cores is not the unbroken one of one core")
			}
		})
	}
}
