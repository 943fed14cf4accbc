package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/doppel/doppel/learned"
)

// printCalls prints a row for each model of a table or a field that has dynamics. Linearize is over one interval, as
// is the Step before each Observe.
func printCalls(paths []string, o options) error {
	fmt.Println("| model | state | history | `Open` | `NewTwin` | `Reset` | `Step`, `Observe` | `Linearize` | `Output` | `Distance` |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|")
	for _, path := range paths {
		model, err := learned.Open(path)
		if err != nil {
			return err
		}
		if info := model.Info(); info.HasDynamics() && !info.HasFrames() {
			if err := printCallsOf(newWorkload(path, model), path, o); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	return nil
}

func printCallsOf(w *workload, path string, o options) error {
	info, twin := w.model.Info(), w.model.NewTwin()
	history, err := w.ownRows(info.History)
	if err != nil {
		return err
	}
	last := history[len(history)-1]
	a, b, output := make([]float64, info.State*info.State), make([]float64, info.State*len(w.input)), make([]float64, info.OutputLen)
	restart := func() error { return twin.Reset(history...) }
	fmt.Printf("| %s | %d | %d |", w.name, info.State, info.History)
	for _, call := range []func() error{
		func() error { _, err := learned.Open(path); return err },
		func() error { w.model.NewTwin(); return nil },
		restart,
		func() error { return errors.Join(twin.Step(info.Interval, w.input), twin.Observe(last)) },
		func() error { return twin.Linearize(a, b, info.Interval, w.input) },
		func() error { return twin.Output(output) },
		func() error { twin.Distance(); return nil },
	} {
		var times []float64
		for range max(o.rounds/10, 1) {
			if err := burst(inGo(restart, call), &times); err != nil {
				return err
			}
		}
		fmt.Printf(" %s |", show(undisturbed(times)))
	}
	fmt.Println()
	return nil
}

// ownRows is a history that the model makes itself: its outputs, and then the input.
func (w *workload) ownRows(count int) (rows [][]float64, err error) {
	info, twin := w.model.Info(), w.model.NewTwin()
	err = twin.SetState(w.state)
	for len(rows) < count && err == nil {
		output := make([]float64, info.OutputLen)
		err = errors.Join(twin.Step(info.Interval, w.input), twin.Output(output))
		rows = append(rows, slices.Concat(output, w.input))
	}
	return rows, err
}
