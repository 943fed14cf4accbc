package fit

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned/internal/nets"
)

// Trainer runs the tasks of one training. It holds no state of its own, so tasks may run side by side.
type Trainer struct {
	Seed uint64
	// Effort multiplies the steps of every phase. 0 means 1.
	Effort float64
	// Device is nil for the CPU.
	Device *Device
	// Journal may be nil.
	Journal *Journal
	// Inspect, if set, sees each task before it starts.
	Inspect func(Task) error
}

// Source gives the random numbers that the seed and a key decide.
func (t *Trainer) Source(key string) *rand.PCG {
	sum := sha256.Sum256(fmt.Append(nil, t.Seed, " ", key))
	return rand.NewPCG(binary.BigEndian.Uint64(sum[:]), binary.BigEndian.Uint64(sum[8:]))
}

// engine takes steps on some device, for one phase.
type engine interface {
	// step draws the batch that seed decides, updates the weights, and returns the loss.
	step(seed uint64, progress float64, settings []float32) (float64, error)
	// fetch brings the optimizer's arrays to the host, and send takes them back.
	fetch() error
	send() error
	close()
}

const (
	// checkpoints is how many times a task is scored on held-out data.
	checkpoints = 20
	// setbackLimit is how often a task may return to a checkpoint, with half the learning rate,
	// after its loss has stopped being finite.
	setbackLimit   = 5
	reportInterval = 200 * time.Millisecond
)

// Fit runs a task, leaves its weights at their best, and returns their held-out score.
// The key decides its batches and names its place in the journal, so it must stand for the
// same task whenever the data and the seed are the same.
//
// Once ctx is cancelled it returns the best so far, with no error, so that a recipe runs
// quickly to its end and still makes a model. If the journal is still ahead then, nothing new has
// been learned, and it returns the context's error.
func (t *Trainer) Fit(ctx context.Context, key string, task Task) (float64, error) {
	if t.Inspect != nil {
		if err := t.Inspect(task); err != nil {
			return 0, err
		}
	}
	r := &run{Trainer: t, task: task, key: key, seed: t.Source(key).Uint64(), score: math.NaN()}
	// A device has other batches, and may have failed, so the CPU must not carry on from its places.
	if t.Device != nil {
		r.key += " on a device"
	}
	for _, phase := range task.Phases {
		r.steps += max(1, int(float64(phase.Steps)*cmp.Or(t.Effort, 1)))
		r.ends = append(r.ends, r.steps)
	}
	for _, w := range task.Weights {
		r.optimizer = append(r.optimizer, newSoap(w))
	}
	if err := r.complete(ctx); err != nil {
		return 0, fmt.Errorf("%s: %w", task.Stage, err)
	}
	return r.place.BestScore, Restore(task.Weights, r.place.Best)
}

// run is a task under way.
type run struct {
	*Trainer
	task      Task
	key       string
	seed      uint64
	optimizer []*soap
	// ends is the step at which each phase ends, and steps the last of them.
	ends  []int
	steps int
	// place is the last checkpoint.
	place    place
	score    float64
	reported time.Time
}

func (r *run) complete(ctx context.Context) error {
	var journalled bool
	var err error
	switch r.place, journalled = r.Journal.place(r.key); {
	case journalled && ctx.Err() != nil:
		// A stopped recipe skips tasks, so this place may be another task's.
		return ctx.Err()
	case journalled && r.place.Step < r.steps:
		err = Restore(arraysOf(r.optimizer), r.place.Arrays)
	case !journalled && ctx.Err() == nil:
		err = r.checkpoint(0)
	case !journalled:
		// The task follows an interrupted one, whose weights will change when training resumes.
		r.judge()
	}
	if err != nil {
		return err
	}
	step := r.place.Step
	for step < r.steps && ctx.Err() == nil {
		if step, err = r.phaseFrom(ctx, step); err != nil {
			return err
		}
	}
	if step > r.place.Step {
		// Interrupted between checkpoints. This one is not journalled, as a training that
		// resumes must see the same checkpoints as one that was never stopped.
		r.judge()
	}
	return r.Journal.flush()
}

// phaseFrom trains from step to the end of its phase, and returns the step to go on from.
func (r *run) phaseFrom(ctx context.Context, step int) (int, error) {
	phase := 0
	for r.ends[phase] <= step {
		phase++
	}
	e, err := r.newEngine(r.task.Phases[phase], step, r.ends[phase])
	if err != nil {
		return 0, err
	}
	defer e.close()

	for step < r.ends[phase] && ctx.Err() == nil {
		rate := r.task.Rate * schedule(step, r.steps) / float64(int(1)<<r.place.Setbacks)
		l := r.lotAt(step)
		loss, err := e.step(l.seed, l.progress, settingsAt(step, rate, r.task.Decay))
		if err != nil {
			return 0, err
		}
		if math.IsNaN(loss) || math.IsInf(loss, 0) {
			return r.setBack(step)
		}
		if err := r.afterStep(e, step); err != nil {
			return 0, err
		}
		step++
	}
	return step, e.fetch()
}

func (r *run) lotAt(step int) lot {
	return lot{rand.NewPCG(r.seed, uint64(step)).Uint64(), float64(step) / float64(r.steps)}
}

// newEngine is for the steps of a phase that are left, from one up to its end.
func (r *run) newEngine(phase Phase, from, end int) (engine, error) {
	if r.Device == nil {
		return newCPUEngine(r.task.Weights, r.optimizer, phase)
	}
	var expected []lot
	for step := from; step < end; step++ {
		expected = append(expected, r.lotAt(step))
	}
	return newDeviceEngine(r.Device, r.task.Weights, r.optimizer, phase, expected)
}

// schedule is the share of the peak learning rate at a step: a short rise, then a straight fall.
func schedule(step, steps int) float64 {
	warmUp := min(float64(steps)/10, 200)
	return min(1, float64(step+1)/warmUp) * (1 - float64(step)/float64(steps))
}

// afterStep does whatever is due on the host.
func (r *run) afterStep(e engine, step int) error {
	refresh := refreshDue(step)
	checkpoint := (step+1)*checkpoints/r.steps > step*checkpoints/r.steps
	report := r.task.Report != nil && time.Since(r.reported) > reportInterval
	if !refresh && !checkpoint && !report {
		return nil
	}
	if err := e.fetch(); err != nil {
		return err
	}
	if refresh {
		parallel.For(len(r.optimizer), func(i int) { r.optimizer[i].refresh() })
		if err := e.send(); err != nil {
			return err
		}
	}
	// A finite loss may have a gradient of NaN. The next loss shows that, and needs a sound checkpoint to return to.
	if checkpoint && (step+1 == r.steps || !slices.ContainsFunc(r.task.Weights, hasNaN)) {
		if err := r.checkpoint(step + 1); err != nil {
			return err
		}
	}
	if report {
		r.task.Report(float64(step+1)/float64(r.steps), r.score)
		r.reported = time.Now()
	}
	return nil
}

func hasNaN(w *nets.Weight) bool {
	return slices.ContainsFunc(w.Values, func(v float32) bool { return math.IsNaN(float64(v)) })
}

// judge scores the weights as they are, and keeps them if they are the best so far.
func (r *run) judge() {
	r.score = r.task.HeldOut()
	if math.IsNaN(r.score) {
		r.score = math.Inf(1)
	}
	if r.place.Best == nil || r.score < r.place.BestScore {
		r.place.BestScore, r.place.Best = r.score, Snapshot(r.task.Weights)
	}
}

func (r *run) checkpoint(step int) error {
	r.judge()
	if r.task.Checkpoint != nil {
		r.task.Checkpoint(float64(step) / float64(r.steps))
	}
	r.place.Step, r.place.Arrays = step, nil
	if step < r.steps {
		r.place.Arrays = Snapshot(arraysOf(r.optimizer))
	}
	return r.Journal.keep(r.key, r.place)
}

// setBack returns to the last checkpoint, after a loss that was not finite.
func (r *run) setBack(step int) (int, error) {
	if r.place.Setbacks++; r.place.Setbacks <= setbackLimit {
		return r.place.Step, Restore(arraysOf(r.optimizer), r.place.Arrays)
	}
	// A device that gives NaN may be at fault itself, so what it learned earlier is no result.
	if math.IsInf(r.place.BestScore, 1) || r.Device != nil {
		return 0, fmt.Errorf("the loss became NaN at step %d, at every learning rate tried", step)
	}
	// Nothing more can be learned, but an earlier checkpoint is sound.
	r.place.Step, r.place.Arrays = r.steps, nil
	return r.steps, r.Journal.keep(r.key, r.place)
}
