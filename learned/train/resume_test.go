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
	"strings"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

// clipped is a spring seen by a sensor that saturates. No closed form is exact for it, so every round is played.
func clipped() dataset.Split {
	set := recipetest.Bursts()
	for _, run := range set.Runs {
		for i, v := range run.Outputs.Values {
			run.Outputs.Values[i] = math.Tanh(v)
		}
	}
	return dataset.HoldOut(set)
}

func TestAWholeContestGivesTheSameBytesHoweverItIsRun(t *testing.T) {
	// With so little effort a plant is deferred, and stops after its trials. It is trained in full only if it is chosen.
	t.Run("every recipe", func(t *testing.T) { wantSameBytes(t, train.Model{}) })
	t.Run("a plant", func(t *testing.T) { wantSameBytes(t, train.Model{Dynamics: "plant"}) })
}

func wantSameBytes(t *testing.T, m train.Model) {
	data := clipped()
	options := train.Options{Effort: 0.005, Device: "cpu"}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	whole, err := train.Fit(t.Context(), data, m, options)
	if err != nil {
		t.Fatal(err)
	}
	contest, err := train.ContestOf(whole)
	if err != nil || slices.ContainsFunc(contest.Contestants, func(c train.Contestant) bool { return c.Error == nil && !strings.HasPrefix(c.Absent, "a trial") }) {
		t.Fatalf("not every recipe competed: %+v (%v)", contest, err)
	}

	// The first stop comes before any task has kept its place, unless a recipe was chosen, which then hurries to
	// a model. The second comes in gradient descent.
	runtime.GOMAXPROCS(2)
	options.Journal = filepath.Join(t.TempDir(), "journal")
	for i, stopAt := range []float64{0.05, 0.25} {
		ctx, stop := context.WithCancel(t.Context())
		options.Resume, options.Progress = i > 0, func(p train.Progress) {
			if p.Done >= stopAt {
				stop()
			}
		}
		_, err := train.Fit(ctx, data, m, options)
		if stop(); !errors.Is(err, context.Canceled) {
			t.Fatalf("got the error %v, want a cancellation", err)
		}
		if _, err := os.Stat(options.Journal); (err == nil) != (i > 0 || m.Dynamics != "") {
			t.Fatalf("after a stop at %v, looking for the journal gives the error %v", stopAt, err)
		}
	}
	options.Progress = nil
	resumed, err := train.Fit(t.Context(), data, m, options)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(recipetest.FileOf(t, resumed), recipetest.FileOf(t, whole)) {
		t.Error("the model that was stopped and resumed on two cores is not the unbroken one of one core")
	}
}

// A plant that lost for want of a journal would leave another winner than the seed gives.
func TestAJournalThatCannotBeWrittenEndsTheTraining(t *testing.T) {
	options := train.Options{Effort: 0.005, Device: "cpu", Journal: filepath.Join(t.TempDir(), "missing", "journal")}
	if _, err := train.Fit(t.Context(), clipped(), train.Model{}, options); err == nil || !strings.Contains(err.Error(), options.Journal) {
		t.Errorf("got the error %v, want one that names the journal", err)
	}
}
