package train

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// Comparison is how a backend's loss and gradients for one stage of training differ from the CPU's.
type Comparison = fit.Comparison

// CheckBackend says in one line why a GoMLX backend, such as "cuda", cannot be used, if it cannot.
func CheckBackend(backend string) error {
	device, err := openBackend(backend)
	if err == nil {
		device.Close()
	}
	return err
}

// Compare checks a GoMLX backend, such as "cuda", before it is trusted with a training. It runs
// model's recipe on the CPU for a single step of each phase, and computes the loss and gradients
// of each distinct task on the backend too. A backend other than "cuda" must have been imported.
func Compare(ctx context.Context, backend string, data dataset.Split, model Model) ([]Comparison, error) {
	j, err := newTraining(ctx, data, model, Options{Effort: math.SmallestNonzeroFloat64})
	if err != nil {
		return nil, err
	}
	learn, err := recipeFor(model, data.Train)
	if err != nil {
		return nil, err
	}
	if _, err := j.reduceFields(); err != nil {
		return nil, err
	}
	device, err := openBackend(backend)
	if err != nil {
		return nil, err
	}
	defer device.Close()

	var all []Comparison
	seen := map[string]bool{}
	j.Trainer.Inspect = func(task fit.Task) error {
		key := outline(task)
		if seen[key] {
			return nil
		}
		seen[key] = true
		c, err := device.Compare(task)
		if err != nil {
			return fmt.Errorf("%s, on device %s: %w", task.Stage, backend, err)
		}
		all = append(all, c)
		return nil
	}
	_, err = learn(j)
	return all, cmp.Or(err, ctx.Err())
}

// outline is the shapes of a task's weights and feeds, which its trials and restarts share.
func outline(task fit.Task) string {
	var shapes [][]int
	for _, w := range task.Weights {
		shapes = append(shapes, w.Shape)
	}
	for _, feed := range task.Phases[0].Objective(1).Feeds {
		shapes = append(shapes, feed.Shape)
	}
	return fmt.Sprint(shapes)
}
