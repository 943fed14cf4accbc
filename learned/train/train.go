// Package train fits a model to recordings and records it for package learned to run.
//
//	model, err := train.Fit(ctx, dataset.HoldOut(recordings), train.Model{}, train.Options{})
package train

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// Fit learns a model from data.Train, and chooses its settings and checkpoints on
// data.Validation. Of any parameters it keeps those that help: [dataset.Split.Keeping], given the
// model's inputs, is then the data as it used them.
//
// If ctx is cancelled, Fit returns the best model so far together with an error that wraps the
// context's. The model is nil if training had not yet reached one.
func Fit(ctx context.Context, data dataset.Split, model Model, options Options) (*learned.Model, error) {
	j, err := newTraining(ctx, data, model, options)
	if err != nil {
		return nil, err
	}
	if j.Trainer.Device, err = j.openDevice(); err != nil {
		return nil, err
	}
	if j.Trainer.Device == nil {
		return j.run()
	}
	j.Note("training on the GPU")
	fitted, err := j.run()
	j.Trainer.Device.Close()
	if err == nil || ctx.Err() != nil || options.Device == cudaBackend {
		return fitted, err
	}
	// Nobody asked for the GPU, so its failure must not be the training's.
	j.Note(fmt.Sprintf("starting again on the CPU, as the GPU failed: %s", briefly(err)))
	options.Device = "cpu"
	return Fit(ctx, data, model, options)
}

// training is the job of a whole call of Fit, with the caller's settings.
type training struct {
	*recipe.Job
	model   Model
	options Options
}

func newTraining(ctx context.Context, data dataset.Split, model Model, options Options) (*training, error) {
	if err := errors.Join(model.Check(), options.Check()); err != nil {
		return nil, err
	}
	if err := checkData(data); err != nil {
		return nil, err
	}
	fields := new(withBases)
	options = fields.options(options)
	options.fields = fields
	watchers := recipe.Watchers{Preview: options.Preview, Checkpoint: options.Checkpoint}
	if options.Progress != nil {
		watchers.Progress = func(p recipe.Progress) { options.Progress(Progress(p)) }
	}
	job := recipe.NewJob(ctx, data, &fit.Trainer{Seed: uint64(options.Seed), Effort: options.Effort}, watchers)
	job.Region = model.region()
	return &training{job, model, options}, nil
}

func (j *training) run() (*learned.Model, error) {
	learn, err := recipeFor(j.model, j.Data.Train.Keeping(nil))
	if err != nil {
		return nil, err
	}
	if j.options.fields.bases, err = j.reduceFields(); err != nil {
		return nil, err
	}
	if j.Trainer.Journal, err = j.openJournal(); err != nil {
		return nil, err
	}
	j.chooseParameters()
	o, err := learn(j)
	var model *learned.Model
	if err == nil {
		// What was passed over counts as done.
		const winnerKnown = 0.95
		j.SkipTo(winnerKnown)
		j.Announce("building the model")
		model, err = j.options.fields.model(j.deliver(o))
	}
	// Half-trained parts may fail in any way, and the stop is then the cause.
	if stop := j.Context.Err(); stop != nil {
		err = fmt.Errorf("training was stopped early: %w", stop)
	}
	return model, err
}

// linearNote names the note that holds the linear baseline, as a model file of its own.
const linearNote = "linear"

// deliver records the winner, with the linear baseline and the record of the contest as its notes.
func (j *training) deliver(o *outcome) (*learned.Model, error) {
	model, before, err := j.buildWithBand(o)
	if err != nil {
		return nil, err
	}
	if o.linear == nil && j.options.Baseline && model.Info().HasDynamics() && !model.Info().HasFrames() && j.Context.Err() == nil {
		o.linear = j.linearBaseline()
	}
	notes := map[string][]byte{}
	if o.linear != nil {
		var file bytes.Buffer
		if err := o.linear.WriteFile(&file); err != nil {
			return nil, err
		}
		notes[linearNote] = file.Bytes()
	}
	if o.contest != nil {
		if notes[contestNote], err = json.Marshal(o.contest); err != nil {
			return nil, err
		}
	}
	noted := func(m *learned.Model) *learned.Model {
		for name, note := range notes {
			m = m.WithNote(name, note)
		}
		return m
	}
	if before != nil && j.options.BeforeRefit != nil {
		j.options.BeforeRefit(noted(before))
	}
	return j.withAccount(o.model, noted(model)), nil
}
