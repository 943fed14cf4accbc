package cli

import (
	"slices"

	"github.com/doppel/doppel/internal/recording"
	"github.com/doppel/doppel/internal/scenario"
	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/render"
	"github.com/doppel/doppel/sim"
	"github.com/doppel/doppel/viewer"
)

// truth is a source of runs for the viewer. The zero value is none.
type truth struct {
	source viewer.Truth
	// sample is some of the runs, whose spread scales the error of a row.
	sample dataset.Set
	units  map[string]string
}

// scene shows models beside t, judged as eval judges them.
func (t truth) scene(sources []string, models []viewer.Model) viewer.Scene {
	if len(models) > 0 {
		if kept := t.sample.Keeping(models[0].Info().Inputs); len(kept.Inputs) < len(t.sample.Inputs) {
			t = recordedTruth(kept)
		}
	}
	if _, simulated := t.source.(viewer.Simulator); !simulated && len(models) > 0 && t.sample.HasFrames() && t.sample.Runs[0].Frames.Size() == models[0].Info().FrameSize {
		t = recordedTruth(score.Steadied(models[0].Model, t.sample))
	}
	scene := viewer.Scene{Title: shortName(sources[0]), Sources: sources, Models: models, Truth: t.source, Units: t.units}
	// The viewer refuses a model of other columns, and says why.
	if len(models) == 0 || t.source == nil || len(models[0].Info().Outputs) != len(t.sample.Outputs) {
		return scene
	}
	model := models[0].Model
	_, simulated := t.source.(viewer.Simulator)
	report, _ := score.StoredReport(model) // nil for a model that is still being trained
	if !model.Info().HasFrames() {
		scene.RowError = score.RowError(model, t.sample)
	}
	// The threshold for a video's frames comes from its scores.
	if model.Info().HasDynamics() && (simulated || report != nil || !model.Info().HasFrames()) {
		scene.Threshold = score.Epsilon(model)
	}
	return scene
}

func recordedTruth(set dataset.Set) truth {
	return truth{source: viewer.Recordings(set), sample: set, units: unitsOf(set.Outputs)}
}

// truthOf is a scenario's simulator or its recordings, which are the test's if it has any.
func truthOf(s *scenario.Scenario) (truth, error) {
	switch {
	case s.Simulation != nil:
		return simulatedTruth(s.Simulation)
	case s.HasTest():
		set, err := s.Test()
		return recordedTruth(set), err
	}
	set, _, err := recording.Read(s.Data.Files, *s.Data)
	return recordedTruth(set), err
}

func simulatedTruth(simulation *scenario.Simulation) (t truth, err error) {
	s := &simulator{Stepper: simulation.NewStepper(), simulation: simulation, frames: simulation.Runs.Frames, layout: simulation.Layout()}
	t = truth{source: s, units: simulation.Units()}
	for _, input := range simulation.Inputs() {
		s.amplitudes = append(s.amplitudes, input.Amplitude)
	}
	// A mechanism or a grid plays on past the length of its training runs, to show where the twin fails.
	const longer, mostFrames = 4, 600
	_, mechanism := simulation.System.(sim.Mechanism)
	if mechanism || len(s.layout.Fields) > 0 {
		s.frames = max(s.frames, min(longer*s.frames, mostFrames))
	}
	if simulation.Rendered() {
		s.picture, err = simulation.Scene()
		return t, err
	}

	t.sample = s.layout
	const mostRuns, samplesInRun, mostValues = 24, 240, 1 << 19
	rows := min(simulation.Runs.Frames, mostFrames)
	if s.Stepper == nil {
		rows = samplesInRun
	}
	var states [][]float64
	for n := range max(1, min(mostRuns, mostValues/(rows*len(simulation.Columns())))) {
		run, err := simulation.Extended(scenario.Unseen, n, rows)
		if err != nil {
			return t, err
		}
		run.Name, states = "", slices.AppendSeq(states, slices.Chunk(run.Outputs.Values, run.Outputs.Columns))
		if run, err = simulation.Observed(run); err != nil {
			return t, err
		}
		t.sample.Runs = append(t.sample.Runs, run)
	}
	if s.Stepper == nil {
		t.source = viewer.Recordings(t.sample)
	} else if mechanism {
		s.picture, err = render.New(simulation.System, render.Options{}, states)
	}
	return t, err
}

// simulator is a scenario's simulation as a [viewer.Simulator]. It plays runs that training never sees.
type simulator struct {
	sim.Stepper
	simulation *scenario.Simulation
	frames     int
	layout     dataset.Set
	amplitudes []float64
	picture    *render.Scene
}

func (s *simulator) Columns() (outputs, inputs []dataset.Column) {
	return s.layout.Outputs, s.layout.Inputs
}
func (s *simulator) Fields() []dataset.Field { return s.layout.Fields }
func (s *simulator) Picture() *render.Scene  { return s.picture }
func (s *simulator) Amplitudes() []float64   { return s.amplitudes }

func (s *simulator) Run(n int) (dataset.Run, error) {
	return s.simulation.Extended(scenario.Unseen, n, s.frames)
}
