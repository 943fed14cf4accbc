// Package recipe is what every recipe shares. A recipe turns a [Job] into a [Model], which is
// graph code, by running tasks. Recording the model gives the tapes that package learned runs.
package recipe

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// Job is a piece of training. A recipe reads its data here, runs its tasks, and tells the user what it finds.
type Job struct {
	Context context.Context
	Data    dataset.Split
	Trainer *fit.Trainer
	// Rand is for the recipe's own goroutine: for starting weights, and whatever else is drawn
	// outside a task.
	Rand     *rand.Rand
	Watchers Watchers

	current     func() *Model
	nextPreview time.Time
}

// Watchers are the callbacks of the same names in train.Options. Each may be nil.
type Watchers struct {
	Progress   func(Progress)
	Preview    func(*learned.Model)
	Checkpoint func(done float64, current func() (*learned.Model, error))
}

// Progress has the fields of train.Progress.
type Progress struct {
	Stage         string
	Done, HeldOut float64
	Note          string
}

// NewJob is the whole of a training.
func NewJob(ctx context.Context, data dataset.Split, trainer *fit.Trainer, watchers Watchers) *Job {
	j := &Job{Context: ctx, Data: data, Trainer: trainer, Rand: rand.New(rand.NewPCG(trainer.Seed, 0)), Watchers: watchers}
	trainer.Report = j.report
	return j
}

// Fit runs a task and returns its best held-out score.
func (j *Job) Fit(task fit.Task) (float64, error) { return j.Trainer.Fit(j.Context, task) }

// Expect says what the job's remaining work will cost, in the units of [fit.Task.Cost].
func (j *Job) Expect(cost float64) { j.Trainer.Expect(cost) }

// Spend counts work that is not a task as done.
func (j *Job) Spend(cost float64) { j.Trainer.Spend(cost) }

// Header starts a model's header with what the recordings say.
func (j *Job) Header(encoder, dynamics string) format.Header {
	return format.Header{Encoder: encoder, Dynamics: dynamics, TimeName: j.Data.Train.TimeName, Interval: j.Data.Train.Interval()}
}

// Note tells the user of a choice.
func (j *Job) Note(text string) {
	if j.Watchers.Progress != nil {
		j.Watchers.Progress(Progress{Done: j.Trainer.Done(), HeldOut: math.NaN(), Note: text})
	}
}

// NoteStride tells the user if a step spans more than a row.
func (j *Job) NoteStride(stride int) {
	unit := "rows"
	if j.Data.Train.HasFrames() {
		unit = "frames"
	}
	if stride > 1 {
		j.Note(fmt.Sprintf("the motion is slow for its rate: one step of the dynamics spans %d %s", stride, unit))
	}
}

// Announce reports a stage that is not a task.
func (j *Job) Announce(stage string) { j.report(stage, j.Trainer.Done(), math.NaN()) }

// Preview lets the user watch the model that the job's next tasks train. current gives it as it stands.
func (j *Job) Preview(current func() *Model) { j.current = current }

func (j *Job) report(stage string, done, heldOut float64) {
	if j.Watchers.Progress != nil {
		j.Watchers.Progress(Progress{Stage: stage, Done: done, HeldOut: heldOut})
	}
	if j.Watchers.Preview == nil || j.current == nil || time.Now().Before(j.nextPreview) {
		return
	}
	began := time.Now()
	// Weights that cannot be recorded just now are no reason to stop: the next may be sound.
	if model, err := j.current().Build(); err == nil {
		j.Watchers.Preview(model)
	}
	j.nextPreview = time.Now().Add(max(2*time.Second, 10*time.Since(began)))
}

// Checkpoints passes a task's checkpoints on to the job's caller. It is nil if the caller wants none.
func (j *Job) Checkpoints(current func() *Model) func(done float64) {
	if j.Watchers.Checkpoint == nil {
		return nil
	}
	return func(done float64) {
		j.Watchers.Checkpoint(done, func() (*learned.Model, error) { return current().Build() })
	}
}
