package train_test

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
	"github.com/doppel/doppel/learned/train/internal/dmd"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
	"github.com/doppel/doppel/learned/train/internal/traintest"
)

func TestRunsOneRowLongerThanTheHistoryAreEnough(t *testing.T) {
	for name, c := range map[string]struct {
		set   dataset.Set
		model train.Model
	}{
		"pairs of snapshots": {recipetest.ShortLogs(2, 2), train.Model{Encoder: dmd.Name}},
		"three positions":    {recipetest.ShortLogs(3, 1), train.Model{}},
	} {
		t.Run(name, func(t *testing.T) {
			model := traintest.Fit(t, c.set, c.model, train.Options{Effort: 0.1})
			history := c.set.Runs[0].Slice(0, c.set.Runs[0].Len()-1)
			recipetest.WantNear(t, "the next x", recipetest.CarriedOn(t, model, history, 1, 0.1)[0], c.set.Runs[0].Outputs.Row(history.Len())[0], 0.02)
		})
	}
}

func TestMalformedSetsAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*dataset.Set){
		"input columns": func(s *dataset.Set) {
			s.Inputs = []dataset.Column{{Name: "u"}}
			for i := range s.Runs {
				s.Runs[i].Inputs.Values = make([]float64, s.Runs[i].Len())
			}
		},
		"whole rows":     func(s *dataset.Set) { s.Runs[1].Outputs.Values = append(s.Runs[1].Outputs.Values, 0) },
		"needs a period": func(s *dataset.Set) { s.Outputs[0].Wraps = true },
		"too large":      func(s *dataset.Set) { s.Runs[0].Outputs.Values[0] = math.MaxFloat64 },
	} {
		set := recipetest.ShortLogs(8, 2)
		spoil(&set)
		if _, err := train.Fit(t.Context(), dataset.HoldOut(set), train.Model{}, train.Options{Effort: 0.01}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// A stopped recipe skips trials, so its tasks no longer line up with the journal's.
func TestStoppingWhileAJournalIsReplayedLosesNothing(t *testing.T) {
	data := dataset.HoldOut(recipetest.ShortLogs(5, 1))
	options := train.Options{Effort: 0.01, Journal: filepath.Join(t.TempDir(), "journal")}
	whole, err := train.Fit(t.Context(), data, train.Model{Dynamics: "plant"}, options)
	if err != nil {
		t.Fatal(err)
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	options.Resume = true
	if model, err := train.Fit(stopped, data, train.Model{Dynamics: "plant"}, options); model != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got a model (%v) and the error %v, want none and a cancellation", model != nil, err)
	}
	if resumed, err := train.Fit(t.Context(), data, train.Model{Dynamics: "plant"}, options); err != nil || string(recipetest.FileOf(t, resumed)) != string(recipetest.FileOf(t, whole)) {
		t.Errorf("resuming again gave another model, and the error %v", err)
	}
}
