package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// trained is a model fresh from training, on its way to a file.
type trained struct {
	model *learned.Model
	// beforeRefit is the model before its last fit took in the validation rows, or nil if it had no such fit.
	beforeRefit *learned.Model
	interrupted bool
	// done is the share of the training that was done.
	done    float64
	report  *score.Report
	verdict *score.Verdict
}

// assess scores the model and judges it, and adds what it finds to the model's notes.
func (t *trained) assess(ctx context.Context, data dataset.Split, test heldOut) error {
	// Fields are read once here, and not by each step below.
	reduce := func(set dataset.Set) (dataset.Set, error) { return t.model.Reduce(ctx, set) }
	data, err := data.Mapped(reduce)
	if err != nil {
		return err
	}
	if test.set, err = reduce(test.set); err != nil {
		return err
	}
	if test.validation {
		test.cutFrom = data.Whole()
	}
	model, err := score.WithBaselines(ctx, t.model, data)
	if err != nil {
		return err
	}
	t.model = model
	evidence := score.Evidence{Recordings: data.Whole()}
	test = test.withLeadIn(model)
	if test.validation && t.beforeRefit != nil {
		evidence.BeforeRefit, test = score.WithBaselinesOf(t.beforeRefit, model), test.as(beforeRefit)
	}
	report, err := score.Evaluate(ctx, cmp.Or(evidence.BeforeRefit, model), test.set, test.options(model.Info()))
	if errors.Is(err, score.ErrNoForecast) {
		test.set, test.history, test.what = evidence.Recordings, 0, "training data, since the held-out data are too short"
		test, evidence.BeforeRefit = test.bounded(), nil
		report, err = score.Evaluate(ctx, model, test.set, test.options(model.Info()))
	}
	if err != nil {
		return err
	}
	report.Data, t.report, evidence.Report = test.what, report, report
	if !test.simulated || evidence.BeforeRefit != nil {
		evidence.HeldOut = test.set
	}
	if test.simulated {
		// These are whole, and are drawn as the training runs are.
		evidence.Recordings = test.set
	} else if model, err = score.WithFingerprints(ctx, model, evidence.Recordings); err != nil {
		return err
	}
	if t.verdict, err = score.Judge(ctx, model, evidence); err != nil {
		return err
	}
	if model, err = score.WithVerdict(model, t.verdict); err != nil {
		return err
	}
	if start := startOn(model, test.set, report.History); start != nil {
		model = model.WithNote(startNote, start)
	}
	if t.interrupted {
		model = model.WithNote(unfinishedNote, []byte("true"))
	}
	if model, err = score.WithReport(model, report); err == nil {
		t.model = model
	}
	return err
}

// startOn is the start note for the first of set's runs that a twin can start on, or nil.
func startOn(model *learned.Model, set dataset.Set, history int) []byte {
	rollout := score.NewRollout(model)
	state := make([]float64, model.Info().State)
	for _, run := range set.Runs {
		if _, err := rollout.StartWithin(run, max(1, history)); err == nil && rollout.State(state) == nil {
			text, _ := json.Marshal(storedStart{state, rollout.Input}) // nil if an input is all gaps
			return text
		}
	}
	return nil
}

func (t *trained) status() string {
	switch {
	case t.interrupted:
		return "interrupted"
	case !t.verdict.Passed:
		return "failed"
	}
	return "trained"
}

// save writes the model at path, or beside it if it failed or would replace a better one.
// It returns the file's name.
func (t *trained) save(path string) (string, error) {
	if t.interrupted && !t.improvesOn(path) || !t.interrupted && !t.verdict.Passed {
		path = beside(path, t.status())
	}
	return path, t.model.Save(path)
}

// improvesOn reports whether an interrupted model may take path: that is, if no model is there,
// or only one that was itself interrupted and scored no better.
func (t *trained) improvesOn(path string) bool {
	old, err := learned.Open(path)
	if err != nil {
		return true
	}
	scores, _ := score.StoredReport(old)
	return old.Note(unfinishedNote) != nil && scores != nil && t.report.Model.MSE.Finite() && !(scores.Model.MSE < t.report.Model.MSE)
}

// rescue keeps a model that could not be scored, and returns the error to end with.
func (t *trained) rescue(path string, cause error) error {
	path = beside(path, "unscored")
	if err := t.model.Save(path); err != nil {
		return errors.Join(cause, err)
	}
	return fmt.Errorf("%w (the model is kept as %s)", cause, path)
}

// outcome is the error that the command ends with, once the model is saved.
func (t *trained) outcome(saved string) error {
	switch {
	case t.interrupted:
		if !t.verdict.Passed {
			saved += ", which does not yet pass"
		}
		return fmt.Errorf("%w at %.0f%%: the best model so far is %s; add --resume to carry on", errInterrupted, 100*t.done, saved)
	case !t.verdict.Passed:
		return fmt.Errorf("training failed: %s (the model is kept as %s)", failure(t.verdict), saved)
	}
	return nil
}

// beside turns rig.doppel into rig.TAG.doppel.
func beside(path, tag string) string {
	return withoutExtension(path) + "." + tag + filepath.Ext(path)
}

// checkModelPath also refuses to replace a file that is no model, as in `doppel train -o *.csv`.
func checkModelPath(path string, inputs []string) error {
	if err := checkOutputFile(path, inputs...); err != nil {
		return err
	}
	old, err := os.Stat(path)
	if err != nil {
		return nil
	}
	if !old.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: a model needs a plain file, with its journal beside it", path)
	}
	if old.Size() > 0 && filepath.Ext(path) != modelExtension {
		if _, err := learned.Open(path); err != nil {
			return fmt.Errorf("cannot write %s: that would replace a file which is not a model", path)
		}
	}
	return nil
}
