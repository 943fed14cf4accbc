package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/doppel/doppel/learned"
)

// The shares of ONNX Runtime's time that a step may take: alone, in a crowd, and in the C export.
const stepTarget, crowdTarget, cTarget = 0.2, 0.75, 0.3

// printSteps prints a row for each model that has dynamics.
func printSteps(paths []string, o options) error {
	fmt.Printf("| model | dynamics | state | `Step` | ONNX Runtime | ratio, ≤ %v | %d twins | ratio, ≤ %v | C's ratio, ≤ %v | allocations |\n",
		stepTarget, crowd, crowdTarget, cTarget)
	fmt.Println("|---|---|--:|--:|--:|--:|--:|--:|--:|--:|")
	for _, path := range paths {
		model, err := learned.Open(path)
		if err != nil {
			return err
		}
		if model.Info().HasDynamics() {
			if err := printStep(newWorkload(path, model), o); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	return nil
}

func printStep(w *workload, o options) error {
	r, err := startRivals(w, o, graph{"step", 1}, graph{"step", crowd})
	if err != nil {
		return err
	}
	defer r.stop()
	twin := w.model.NewTwin()
	batch, err := w.model.NewBatch(crowd)
	if err != nil {
		return err
	}
	restart := func() error { return twin.SetState(w.state) }
	inputs := slices.Repeat(w.input, crowd)
	one := newMatch(stepTarget, r.job(0), restart, func() error { return twin.Step(w.dt, w.input) })
	many := newMatch(crowdTarget, r.job(1),
		func() error { return errors.Join(restart(), batch.Fill(twin)) }, func() error { return batch.Step(w.dt, inputs) })
	matches, inC := []*match{one, many}, &match{target: cTarget, ours: r.job(cStep), theirs: r.job(0)}
	if o.withC {
		matches = append(matches, inC)
	}
	if err := race(matches, o.rounds); err != nil {
		return err
	}
	info := w.model.Info()
	fmt.Printf("| %s | %s | %d | %s | %s | %s | %s | %s | %s | %v |\n", w.name, info.Dynamics, info.State,
		show(undisturbed(one.ourTimes)), show(undisturbed(one.theirTimes)), one.ratio(),
		show(undisturbed(many.ourTimes)), many.ratio(), inC.ratio(), one.allocations+many.allocations)
	return nil
}
