// Package freerun runs a twin free along a recording, through the calls that a host makes.
package freerun

import (
	"math"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// Runner is a twin with the input that it holds.
type Runner struct {
	*learned.Twin
	// Input has the last value of each that was logged.
	Input []float64
	// Lost says that the twin could not start, or has ceased to be finite.
	Lost   bool
	ranges []learned.Range
}

// New is not yet started.
func New(model *learned.Model) *Runner {
	ranges := model.Info().InputRanges
	return &Runner{Twin: model.NewTwin(), Input: make([]float64, len(ranges)), ranges: ranges}
}

// Start follows up to history rows before the first that is to be forecast, or more if those have gaps.
// Nothing is left of an earlier run.
func (r *Runner) Start(run dataset.Run, first, history int) error {
	const spare = 64
	err := r.Follow(run.Slice(max(0, first-history), first))
	if err != nil {
		err = r.Follow(run.Slice(max(0, first-history-spare), first))
	}
	r.Lost = err != nil
	for c := range r.Input {
		r.Input[c] = lastInput(run, c, first, r.ranges[c])
	}
	return err
}

// lastInput is the last value of input c that was logged before a row, or else the middle of its range.
func lastInput(run dataset.Run, c, before int, usual learned.Range) float64 {
	for row := before - 1; row >= 0; row-- {
		if u := run.Inputs.Row(row)[c]; !math.IsNaN(u) {
			return u
		}
	}
	return (usual.Low + usual.High) / 2
}

// Coast moves on by dt, under the input that is held.
func (r *Runner) Coast(dt float64) { r.Lost = r.Lost || r.Step(dt, r.Input) != nil }

// Reach steps from the row before to this one, whose inputs then take over.
func (r *Runner) Reach(run dataset.Run, row int) {
	r.Coast(run.Times[row] - run.Times[row-1])
	for c, u := range run.Inputs.Row(row) {
		if !math.IsNaN(u) {
			r.Input[c] = u
		}
	}
}

// Look writes the twin's row, unless it is lost.
func (r *Runner) Look(row []float64) {
	r.Lost = r.Lost || r.SetInput(r.Input) != nil || r.Output(row) != nil
}
