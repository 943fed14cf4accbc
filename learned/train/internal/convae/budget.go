package convae

import (
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// budget is the arithmetic that a task may spend, so that methods can be compared at equal cost.
// It is counted, not timed, and so a training repeats exactly.
type budget struct {
	// work is in the operations that a tape counts, and covers the trials of learning rates.
	work float64
	// mostSteps keeps a small problem from spending it all.
	mostSteps int
	// rates are the learning rates to try.
	rates []float64
	// hopeless, unless it is 0, is a score that some trial must get below for the task to go on.
	hopeless float64
}

// rateTrialShare is the length of a trial of one learning rate, beside the full training.
const rateTrialShare = 0.06

// spend runs task within b, at the learning rate that does best on held-out data in a short
// trial. The steps of the task's phases give only their proportions.
func spend(j *recipe.Job, b budget, task fit.Task) (float64, error) {
	work, steps := 0.0, 0
	for _, phase := range task.Phases {
		each, err := stepWork(task.Weights, phase)
		if err != nil {
			return 0, err
		}
		work, steps = work+each*float64(phase.Steps), steps+phase.Steps
	}
	trials := 1 + rateTrialShare*float64(len(b.rates))
	task = stretched(task, min(b.work/trials/work, float64(b.mostSteps)/float64(steps)))
	task.Cost /= trials

	start := fit.Snapshot(task.Weights)
	least := math.Inf(1)
	task.Rate = b.rates[0]
	for _, rate := range b.rates {
		trial := stretched(task, rateTrialShare)
		trial.Stage, trial.Rate, trial.Cost = "choosing a learning rate", rate, rateTrialShare*task.Cost
		score, err := j.Fit(trial)
		if err != nil || j.Context.Err() != nil {
			return score, err
		}
		if score < least {
			least, task.Rate = score, rate
		}
		if err := fit.Restore(task.Weights, start); err != nil {
			return 0, err
		}
	}
	if b.hopeless > 0 && least > b.hopeless {
		return 0, recipe.Unsuited(fmt.Sprintf("its short trials had a loss of %.2g", least))
	}
	score, err := j.Fit(task)
	if err == nil {
		j.Note(fmt.Sprintf("%s: trials chose a learning rate of %g, which reached a held-out error of %.3g", task.Stage, task.Rate, score))
	}
	return score, err
}

// stretched is task with factor times the steps.
func stretched(task fit.Task, factor float64) fit.Task {
	task.Phases = slices.Clone(task.Phases)
	for i := range task.Phases {
		task.Phases[i].Steps = int(factor * float64(task.Phases[i].Steps))
	}
	return task
}

// stepWork is the work of one update: the loss, twice that for its gradient, and the optimizer.
func stepWork(weights []*nets.Weight, phase fit.Phase) (float64, error) {
	const perWeight = 1000
	objective := phase.Objective(phase.Batch)
	var shapes [][]int
	for _, feed := range objective.Feeds {
		shapes = append(shapes, feed.Shape)
	}
	loss, err := fit.Record(weights, func(s *nets.Scope, feeds []*graph.Node) []*graph.Node {
		return []*graph.Node{objective.Loss(s, feeds)}
	}, shapes...)
	if err != nil {
		return 0, err
	}
	work := 3 * loss.Work()
	for _, w := range weights {
		work += perWeight * float64(len(w.Values))
	}
	return work, nil
}
