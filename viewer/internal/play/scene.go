// Package play is what the viewer knows: the run being shown, each twin's history of it, the
// clock and the selection. It draws nothing and needs no window.
package play

import (
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/render"
	"github.com/doppel/doppel/sim"
)

// MaxModels is how many models can be compared at once.
const MaxModels = 4

// Scene is what to show: models of one system, and the truth to compare them with.
type Scene struct {
	Title string
	// Sources are the names and paths that the scene was loaded from. It is loaded again when
	// one of them is saved.
	Sources []string
	Models  []Model
	// Truth is nil where the twins are to play alone.
	Truth Truth
	// Units gives the unit of a column, by its name.
	Units map[string]string
	// Threshold is the error above which a prediction is no longer valid, or 0 if there is none.
	// A frame's error is its mean squared difference from the truth, with values from 0 to 1.
	Threshold float64
	// RowError is a row's mean squared error, with each column scaled by its spread. If it is
	// nil, the spread is taken from the first run.
	RowError func(predicted, truth []float64) float64
}

// Model is a learned model under a name.
type Model struct {
	Name string
	*learned.Model
	// Start and Input are the state from which the twin plays where there is no truth, and the
	// input that it is held at. Nil means zeros.
	Start, Input []float64
}

// Truth is a source of runs.
type Truth interface {
	// Columns describes the runs. Outputs is empty where they are frames.
	Columns() (outputs, inputs []dataset.Column)
	// Run is run n, from 0 upwards without end. A source with few runs repeats them.
	Run(n int) (dataset.Run, error)
}

// Fielded is a truth whose outputs include fields. A simulator's state is then its columns and its cells.
type Fielded interface {
	Truth
	Fields() []dataset.Field
}

// Simulator is a truth that can be dragged and driven. The outputs of its runs are its states.
type Simulator interface {
	Truth
	sim.Stepper
	// Picture draws its states, or is nil if they have no picture. Where Columns gives no
	// outputs and there are no fields, the picture is all that the twins see.
	Picture() *render.Scene
	// Amplitudes is how far from 0 a key or a slider may take each input.
	Amplitudes() []float64
}

// shape is what a model and its truth must agree on.
type shape struct {
	frame           image.Point
	outputs, inputs []string
	// fields has each one's name and shape.
	fields string
}

func shapeOf(frame image.Point, outputs, inputs []dataset.Column, fields []dataset.Field) shape {
	names := func(columns []dataset.Column) (names []string) {
		for _, column := range columns {
			names = append(names, column.Name)
		}
		return names
	}
	var described []string
	for _, field := range fields {
		described = append(described, fmt.Sprintf("%s of shape %v", field.Name, field.Shape))
	}
	return shape{frame, names(outputs), names(inputs), strings.Join(described, ", ")}
}

func modelShape(m *learned.Model) shape {
	info := m.Info()
	return shapeOf(info.FrameSize, info.Outputs, info.Inputs, info.Fields)
}

// fits reports whether a model of shape s can run beside a truth. One with no dynamics has no
// use for inputs.
func (s shape) fits(truth shape, dynamic bool) bool {
	return s.frame == truth.frame && s.fields == truth.fields && slices.Equal(s.outputs, truth.outputs) && (!dynamic || slices.Equal(s.inputs, truth.inputs))
}

// Comparable reports whether two models work on the same frames or columns.
func Comparable(a, b *learned.Model) bool {
	return modelShape(a).fits(modelShape(b), a.Info().HasDynamics() && b.Info().HasDynamics())
}

func (s shape) String() string {
	text := fmt.Sprintf("frames of %d×%d", s.frame.X, s.frame.Y)
	if n := len(s.outputs); n > 4 {
		text = fmt.Sprintf("the %d columns %s to %s", n, s.outputs[0], s.outputs[n-1])
	} else if n > 0 {
		text = fmt.Sprintf("the columns %v", s.outputs)
	}
	if s.fields != "" && len(s.outputs) > 0 {
		text += " and " + s.fields
	} else if s.fields != "" {
		text = s.fields
	}
	if len(s.inputs) > 0 {
		text += fmt.Sprintf(" with the inputs %v", s.inputs)
	}
	return text
}

// checkModels reports the first model that cannot be shown beside run.
func checkModels(models []Model, run *Run) error {
	if len(models) > MaxModels {
		return fmt.Errorf("%d models are too many to compare: the limit is %d", len(models), MaxModels)
	}
	if len(models) == 0 && run.Alone {
		return errors.New("there is nothing to show: give a model, a scenario or both")
	}
	truth := shapeOf(run.FrameSize, run.Columns, run.InputColumns, run.Fields)
	for _, m := range models {
		if !modelShape(m.Model).fits(truth, m.Info().HasDynamics()) {
			return fmt.Errorf("%s works on %v, but this system has %v", m.Name, modelShape(m.Model), truth)
		}
		if m.Info().HasDynamics() && !run.Ordered() {
			return fmt.Errorf("%s predicts through time, but these samples have no times", m.Name)
		}
	}
	return nil
}
