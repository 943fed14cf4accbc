// Package train fits a model to recordings and records it for package learned to run.
//
//	model, err := train.Fit(ctx, dataset.HoldOut(recordings), train.Model{}, train.Options{})
package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// Fit learns a model from data.Train, and chooses its settings and checkpoints on
// data.Validation.
//
// If ctx is cancelled, Fit returns the best model so far together with an error that wraps the
// context's. The model is nil if training had not yet reached one.
func Fit(ctx context.Context, data dataset.Split, model Model, options Options) (*learned.Model, error) {
	j, err := newJob(ctx, data, model, options)
	if err != nil {
		return nil, err
	}
	if j.trainer.Device, err = j.openDevice(); err != nil {
		return nil, err
	}
	if j.trainer.Device == nil {
		return j.run()
	}
	j.note("training on the GPU")
	fitted, err := j.run()
	j.trainer.Device.Close()
	if err == nil || ctx.Err() != nil || options.Device == cudaBackend {
		return fitted, err
	}
	// Nobody asked for the GPU, so its failure must not be the training's.
	j.note(fmt.Sprintf("starting again on the CPU, as the GPU failed: %s", briefly(err)))
	options.Device = "cpu"
	return Fit(ctx, data, model, options)
}

// job is one training. A recipe reads its data and settings here, and runs tasks on its trainer.
type job struct {
	ctx     context.Context
	data    dataset.Split
	model   Model
	options Options
	trainer *fit.Trainer
	// rng is for the recipe's own goroutine: for starting weights, and whatever else is drawn
	// outside a task.
	rng *rand.Rand
	// sketch, once a recipe has set it, drafts the model as it stands, for a preview.
	sketch      func() *draft
	nextPreview time.Time
}

func newJob(ctx context.Context, data dataset.Split, model Model, options Options) (*job, error) {
	if err := errors.Join(model.Check(), options.Check()); err != nil {
		return nil, err
	}
	if err := checkData(data); err != nil {
		return nil, err
	}
	j := &job{ctx: ctx, data: data, model: model, options: options, rng: rand.New(rand.NewPCG(uint64(options.Seed), 0))}
	j.trainer = &fit.Trainer{Seed: uint64(options.Seed), Effort: options.Effort, Report: j.report}
	return j, nil
}

func (j *job) run() (*learned.Model, error) {
	recipe, err := recipeFor(j.model, j.data.Train)
	if err != nil {
		return nil, err
	}
	if j.trainer.Journal, err = j.openJournal(); err != nil {
		return nil, err
	}
	d, err := recipe(j)
	var model *learned.Model
	if err == nil {
		model, err = d.model()
	}
	// Half-trained parts may fail in any way, and the stop is then the cause.
	if stop := j.ctx.Err(); stop != nil {
		err = fmt.Errorf("training was stopped early: %w", stop)
	}
	return model, err
}

// fit runs a task and returns its best held-out score.
func (j *job) fit(task fit.Task) (float64, error) { return j.trainer.Fit(j.ctx, task) }

// header starts a model's header with what the recordings say.
func (j *job) header(encoder, dynamics string) format.Header {
	return format.Header{Encoder: encoder, Dynamics: dynamics, TimeName: j.data.Train.TimeName, Interval: j.data.Train.Interval()}
}

// note tells the user of a choice.
func (j *job) note(text string) {
	if j.options.Progress != nil {
		j.options.Progress(Progress{Done: j.trainer.Done(), HeldOut: math.NaN(), Note: text})
	}
}

// announce reports a stage that is not a task.
func (j *job) announce(stage string) { j.report(stage, j.trainer.Done(), math.NaN()) }

func (j *job) report(stage string, done, heldOut float64) {
	if j.options.Progress != nil {
		j.options.Progress(Progress{Stage: stage, Done: done, HeldOut: heldOut})
	}
	if j.options.Preview == nil || j.sketch == nil || time.Now().Before(j.nextPreview) {
		return
	}
	began := time.Now()
	// Weights that cannot be recorded just now are no reason to stop: the next may be sound.
	if model, err := j.sketch().model(); err == nil {
		j.options.Preview(model)
	}
	j.nextPreview = time.Now().Add(max(2*time.Second, 10*time.Since(began)))
}
