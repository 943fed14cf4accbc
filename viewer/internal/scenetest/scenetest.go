// Package scenetest makes scenes of the bundled models, for the viewer's tests.
package scenetest

import (
	"bytes"
	"testing"

	"github.com/doppel/doppel/assets"
	"github.com/doppel/doppel/internal/scenario"
	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/render"
	"github.com/doppel/doppel/sim"
	"github.com/doppel/doppel/viewer/internal/play"
)

// Frames is the length of a run.
const Frames = 240

// Model opens a bundled model.
func Model(t testing.TB, name string) play.Model {
	t.Helper()
	file, _ := assets.Model(name)
	model, err := learned.Read(bytes.NewReader(file))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return play.Model{Name: name, Model: model}
}

// Scene is the bundled models beside the simulator of a scenario, changed by sets.
func Scene(t testing.TB, name string, sets []string, models ...string) play.Scene {
	t.Helper()
	s, err := scenario.Load(name, sets)
	if err != nil {
		t.Fatal(err)
	}
	truth := &simulator{Stepper: s.Simulation.NewStepper(), simulation: s.Simulation}
	scene := play.Scene{Title: name, Truth: truth, Threshold: score.RowEpsilon}
	if s.Simulation.Rendered() {
		if truth.picture, err = s.Simulation.Scene(); err != nil {
			t.Fatal(err)
		}
		scene.Threshold = score.ClipEpsilon
	}
	for _, model := range models {
		scene.Models = append(scene.Models, Model(t, model))
	}
	return scene
}

// Session plays the first run of scene.
func Session(t testing.TB, scene play.Scene) *play.Session {
	t.Helper()
	session, err := play.New(scene, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	return session
}

type simulator struct {
	sim.Stepper
	simulation *scenario.Simulation
	picture    *render.Scene
}

func (s simulator) Picture() *render.Scene { return s.picture }

func (s simulator) Run(n int) (dataset.Run, error) {
	return s.simulation.Extended(scenario.Unseen, n, Frames)
}

func (s simulator) Columns() (outputs, inputs []dataset.Column) {
	return s.simulation.Layout().Outputs, s.simulation.Layout().Inputs
}

func (s simulator) Fields() []dataset.Field { return s.simulation.Layout().Fields }

func (s simulator) Amplitudes() (amplitudes []float64) {
	for _, input := range s.simulation.Inputs() {
		amplitudes = append(amplitudes, input.Amplitude)
	}
	return amplitudes
}
