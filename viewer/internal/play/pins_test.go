package play_test

import (
	"math"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/viewer/internal/play"
	"github.com/doppel/doppel/viewer/internal/scenetest"
)

const driven = "driven-pendulum"

func TestAPinnedInputDrivesTheSimulatorAndTheTwinUntilItIsLetGo(t *testing.T) {
	scene := scenetest.Scene(t, driven, nil, driven)
	s, free := scenetest.Session(t, scene), scenetest.Session(t, scene)
	s.Seek(60)
	s.Seek(20)
	s.Pin(0, 2)
	s.Seek(60)
	angle := s.Run.Row(60)[0]
	if twin := s.Tracks[0].Outputs.Row(60)[0]; math.Abs(angle-free.Run.Row(60)[0]) < 0.5 || math.Abs(twin-angle) > 0.02 || s.Run.Row(20)[0] != free.Run.Row(20)[0] {
		t.Errorf("the truth is at %v rad and the twin at %v; with no pin the truth is at %v", angle, twin, free.Run.Row(60)[0])
	}
	s.Skip(1)
	free.Skip(1)
	s.Seek(10)
	s.UnpinAll()
	if s.Run.Input(9)[0] != 2 || s.Run.Input(10)[0] != free.Run.Input(10)[0] {
		t.Errorf("in the next run the input goes from %v to %v", s.Run.Input(9), s.Run.Input(10))
	}
}

func TestAPinAsksWhatIfOfARecordingAndLeavesItAsItWas(t *testing.T) {
	scene := scenetest.Scene(t, driven, nil, driven)
	simulated := scenetest.Session(t, scene)
	run, _ := scene.Truth.Run(0)
	set := dataset.Set{Runs: []dataset.Run{run}}
	set.Outputs, set.Inputs = scene.Truth.Columns()
	scene.Truth = play.Recordings(set)
	s, recorded := scenetest.Session(t, scene), slices.Clone(run.Inputs.Values)
	for _, session := range []*play.Session{s, simulated} {
		session.Seek(20)
		session.Pin(0, 2)
		session.Seek(60)
	}
	track := s.Tracks[0]
	if got, want := track.Outputs.Row(60)[0], simulated.Run.Row(60)[0]; math.Abs(got-want) > 0.02 || !slices.Equal(run.Inputs.Values, recorded) {
		t.Errorf("the twin is at %v rad, want %v, or the recording has changed", got, want)
	}
	if !(slices.Max(track.Errors[20:61]) > scene.Threshold) || track.LegAt(60).Cause != play.Valid || s.Run.Supposed(0, 19) {
		t.Errorf("the leg is %+v, with the errors %v", *track.LegAt(60), track.Errors[20:61])
	}
}

func TestKeysLeaveAParameterAlone(t *testing.T) {
	s := scenetest.Session(t, scenetest.Scene(t, "plume", nil))
	crosswind := s.Run.Input(0)[1]
	s.Drive([]float64{1, 1, 0})
	for range 2 {
		s.Advance(s.Run.Duration() + 0.1)
	}
	if got := s.Run.Input(s.Cursor); !s.Run.ByHand || got[1] != crosswind || crosswind == 0 {
		t.Errorf("the inputs are %v, and the crosswind was %v", got, crosswind)
	}
}
