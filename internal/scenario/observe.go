package scenario

import (
	"fmt"
	"image"
	"iter"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/render"
	"github.com/doppel/doppel/sim"
)

// TimeName is the name of a simulated table's time column.
const TimeName = "t"

// validateEvery is the inverse of the share of the runs that are for validation.
const validateEvery = 9

// Observed is a run as a learner sees it: if the scenario is rendered, frames in place of its
// states, and of a grid, its cells.
func (s *Simulation) Observed(run dataset.Run) (dataset.Run, error) {
	if _, grid := s.System.(sim.Grid); grid {
		run.Cells, run.Outputs = dataset.CellsOf(run.Outputs), dataset.Table{}
	}
	if !s.Rendered() {
		return run, nil
	}
	scene, err := s.Scene()
	if err != nil {
		return dataset.Run{}, err
	}
	run.Frames, run.Outputs = frames{scene, run.Outputs}, dataset.Table{}
	return run, nil
}

// observedSet is the first count runs of a stream as a learner sees them. What its columns are is
// inferred from the numbers, as for any table, since a model may know nothing of the equations.
func (s *Simulation) observedSet(stream Stream, count int) (dataset.Set, error) {
	runs, err := s.runs(stream, count)
	if err != nil {
		return dataset.Set{}, err
	}
	for i := range runs {
		if runs[i], err = s.Observed(runs[i]); err != nil {
			return dataset.Set{}, err
		}
	}
	set := s.Layout().With(runs)
	if len(set.Outputs) == 0 {
		return set, nil
	}
	return dataset.Infer(set), nil
}

// Layout is a set with no runs that names what a learner sees.
func (s *Simulation) Layout() (set dataset.Set) {
	if _, ok := s.System.(sim.Dynamic); ok {
		set.TimeName = TimeName
	}
	for _, input := range s.inputs {
		set.Inputs = append(set.Inputs, dataset.Column{Name: input.Name, Parameter: input.Parameter})
	}
	if grid, ok := s.System.(sim.Grid); ok {
		quantity, shape := grid.Field()
		set.Fields = []dataset.Field{{Name: quantity.Name, Shape: shape}}
	} else if !s.Rendered() {
		for _, column := range s.Columns() {
			set.Outputs = append(set.Outputs, dataset.Column{Name: column.Name})
		}
	}
	return set
}

// Units gives the unit of each column, field and input, by its name.
func (s *Simulation) Units() map[string]string {
	units, outputs := map[string]string{}, s.Columns()
	if grid, ok := s.System.(sim.Grid); ok {
		outputs = outputs[:1]
		outputs[0], _ = grid.Field()
	}
	for _, output := range outputs {
		units[output.Name] = output.Unit
	}
	for _, input := range s.inputs {
		units[input.Name] = input.Unit
	}
	return units
}

// split validates on the last ninth of the runs. A lone run, and runs with a parameter, are held
// out as recordings are.
func (s *Simulation) split() (dataset.Split, error) {
	set, err := s.observedSet(Training, s.Runs.Count)
	if err != nil {
		return dataset.Split{}, err
	}
	if _, parameters := dataset.SplitInputs(set.Inputs); len(parameters) == 0 && s.Runs.Count > 1 {
		cut := s.Runs.Count - max(1, s.Runs.Count/validateEvery)
		return dataset.Split{Train: set.With(set.Runs[:cut:cut]), Validation: set.With(set.Runs[cut:])}, nil
	}
	const fewestRows = 3 // two to start from and one to predict
	split := dataset.HoldOut(set)
	if split.Validation.Len() < fewestRows {
		return dataset.Split{}, s.document.blame("runs",
			fmt.Errorf("count is 1, and one run of %d frames leaves too few to validate on: give more of either", s.Runs.Frames))
	}
	return split, nil
}

// frames draws a run's states as they are read.
type frames struct {
	scene  *render.Scene
	states dataset.Table
}

func (f frames) Len() int          { return f.states.Len() }
func (f frames) Size() image.Point { return f.scene.Size() }

func (f frames) Read(indices []int) iter.Seq2[*image.RGBA, error] {
	return func(yield func(*image.RGBA, error) bool) {
		frame := f.scene.NewFrame()
		for _, i := range indices {
			if i < 0 || i >= f.Len() {
				yield(nil, fmt.Errorf("there is no frame %d in a run of %d", i, f.Len()))
				return
			}
			f.scene.Draw(frame, f.states.Row(i))
			if !yield(frame, nil) {
				return
			}
		}
	}
}
