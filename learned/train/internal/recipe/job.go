// Package recipe is what every recipe shares. A recipe turns a [Job] into a [Model], which is
// graph code, by running tasks. Recording the model gives the tapes that package learned runs.
package recipe

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"math/rand/v2"
	"sync/atomic"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// Job is a piece of training. A recipe reads its data here, runs its tasks, and tells the user what
// it finds.
//
// Jobs form a tree. A job's random numbers, its tasks' batches and their places in the journal
// come from the seed and from the path of keys that leads to it, and from nothing that another job
// does. Each job belongs to one goroutine, and must run the same tasks in the same order whenever
// it has the same data and seed: a training resumes by running again, with the journal answering
// for the tasks that were finished.
type Job struct {
	Context context.Context
	Data    dataset.Split
	Trainer *fit.Trainer
	// Rand is for starting weights, and whatever else is drawn outside a task.
	Rand *rand.Rand
	// Region, if not empty, is the part of the frames that the user says holds the subject.
	Region image.Rectangle

	// private says that the job's models are not of the user's recordings, so nobody is shown them.
	private bool
	*branch
}

// branch is a job's place in the tree.
type branch struct {
	parent *branch
	path   string
	stop   context.CancelFunc
	// tasks counts those that the job has begun, and subs its sub-jobs of each key.
	tasks   int
	subs    map[string]int
	notes   []string
	current func() *Model
	meter
	*reporter
}

// NewJob is the whole of a training.
func NewJob(ctx context.Context, data dataset.Split, trainer *fit.Trainer, watchers Watchers) *Job {
	root := &branch{subs: map[string]int{}, meter: meter{share: 1}}
	root.reporter = &reporter{watchers: watchers, whole: &root.meter}
	return &Job{Context: ctx, Data: data, Trainer: trainer, Rand: rand.New(trainer.Source("")), branch: root}
}

// Sub is a part of the job, which may run on another goroutine. A key that is used again gives a
// new part. Its notes are held back until [Job.PassNotes], and its work counts towards what the job
// expects unless it has a [Job.Share].
func (j *Job) Sub(key string) *Job {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	sub := *j
	sub.branch = &branch{parent: j.branch, path: fmt.Sprintf("%s/%q%d", j.path, key, j.subs[key]), subs: map[string]int{}, reporter: j.reporter}
	j.subs[key]++
	sub.Context, sub.stop = context.WithCancel(j.Context)
	sub.Rand = rand.New(j.Trainer.Source(sub.path))
	return &sub
}

// On is the same job with other data, such as a table of codes. Its models are not previewed.
func (j *Job) On(data dataset.Split) *Job {
	other := *j
	other.Data, other.private = data, true
	return &other
}

// WithJournal is the same job, keeping its place in another journal.
func (j *Job) WithJournal(journal *fit.Journal) *Job {
	other, trainer := *j, *j.Trainer
	other.Trainer, trainer.Journal = &trainer, journal
	return &other
}

// SideBySide calls work for each of some sub-jobs, in their order and as many at once as there are
// cores, and waits for them all. An error stops the others, and is returned. If the training is
// stopped, work is still called for all, so that each can hurry to a model.
func (j *Job) SideBySide(subs []*Job, work func(i int, sub *Job) error) error {
	var failure error
	var failed atomic.Bool
	run := func(i int) {
		defer subs[i].Finish()
		if failed.Load() {
			return
		}
		if err := work(i, subs[i]); err != nil && !failed.Swap(true) {
			failure = err
			for _, sub := range subs {
				sub.stop()
			}
		}
	}
	// One task fills a device, and an inspector expects to be called in turn.
	if j.Trainer.Device == nil && j.Trainer.Inspect == nil {
		parallel.For(len(subs), run)
		return failure
	}
	for i := range subs {
		run(i)
	}
	return failure
}

// Fit runs a task and returns its best held-out score. See [fit.Trainer.Fit] for what a stop does.
func (j *Job) Fit(task fit.Task) (float64, error) {
	defer j.begin()()
	counted := 0.0
	count := func(done float64) {
		if done > counted {
			j.Spend(task.Cost * (done - counted))
			counted = done
		}
	}
	defer count(1)
	task.Report = func(done, heldOut float64) {
		count(done)
		j.report(task.Stage, heldOut)
	}
	j.tasks++
	return j.Trainer.Fit(j.Context, fmt.Sprintf("%s#%d", j.path, j.tasks), task)
}

// Effort multiplies the work that a recipe may do.
func (j *Job) Effort() float64 { return cmp.Or(j.Trainer.Effort, 1) }

// Header starts a model's header with what the recordings say.
func (j *Job) Header(encoder, dynamics string) format.Header {
	return format.Header{Encoder: encoder, Dynamics: dynamics, TimeName: j.Data.Train.TimeName, TimeForm: j.Data.Train.TimeForm, Interval: j.Data.Train.Interval()}
}
