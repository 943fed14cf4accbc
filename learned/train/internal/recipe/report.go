package recipe

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/doppel/doppel/learned"
)

// Watchers are the callbacks of the same names in train.Options. Each may be nil, and no two calls overlap.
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

// reporter tells the watchers about all the jobs of a training.
type reporter struct {
	mutex    sync.Mutex
	watchers Watchers
	whole    *meter
	// running lists the jobs that have a task under way, the oldest first. Only that one is heard,
	// so that the stage does not flicker.
	running     []*branch
	nextPreview time.Time
}

// begin counts the job as running until end is called.
func (b *branch) begin() (end func()) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.running = append(b.running, b)
	return func() {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		b.running = slices.DeleteFunc(b.running, func(other *branch) bool { return other == b })
	}
}

// Note tells the user of a choice. A sub-job holds it back.
func (j *Job) Note(text string) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.note(text)
}

func (b *branch) note(text string) {
	if b.parent != nil {
		b.notes = append(b.notes, text)
	} else if b.watchers.Progress != nil {
		b.watchers.Progress(Progress{Done: b.whole.done, HeldOut: math.NaN(), Note: text})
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

// Notes are those that a sub-job has held back.
func (j *Job) Notes() []string {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return slices.Clone(j.notes)
}

// PassNotes makes those notes its parent's.
func (j *Job) PassNotes() {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	for _, text := range j.notes {
		j.parent.note(text)
	}
	j.notes = nil
}

// Announce reports a stage that is not a task.
func (j *Job) Announce(stage string) { j.report(stage, math.NaN()) }

// Preview lets the user watch the model that the job's next tasks train. current gives it as it stands.
func (j *Job) Preview(current func() *Model) {
	if !j.private {
		j.current = current
	}
}

func (j *Job) report(stage string, heldOut float64) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if len(j.running) > 0 && j.running[0] != j.branch {
		return
	}
	if j.watchers.Progress != nil {
		j.watchers.Progress(Progress{Stage: stage, Done: j.whole.done, HeldOut: heldOut})
	}
	if j.watchers.Preview == nil || j.current == nil || time.Now().Before(j.nextPreview) {
		return
	}
	began := time.Now()
	// Weights that cannot be recorded just now are no reason to stop: the next may be sound.
	if model, err := j.current().Build(); err == nil {
		j.watchers.Preview(model)
	}
	j.nextPreview = time.Now().Add(max(2*time.Second, 10*time.Since(began)))
}

// Checkpoints passes a task's checkpoints on to the job's caller. It is nil if the caller wants none.
func (j *Job) Checkpoints(current func() *Model) func(done float64) {
	if j.watchers.Checkpoint == nil || j.private {
		return nil
	}
	return func(done float64) {
		j.mutex.Lock()
		defer j.mutex.Unlock()
		j.watchers.Checkpoint(done, func() (*learned.Model, error) { return current().Build() })
	}
}
