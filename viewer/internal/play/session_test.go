package play_test

import (
	"image"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/render"
	"github.com/doppel/doppel/viewer/internal/play"
	"github.com/doppel/doppel/viewer/internal/scenetest"
)

const pendulum = "damped-pendulum"

func pendulumSession(t *testing.T, sets ...string) *play.Session {
	return scenetest.Session(t, scenetest.Scene(t, pendulum, sets, pendulum))
}

// onTheMoon is a truth that the pendulum's twin soon parts from.
const onTheMoon = "system.gravity=1.6"

func TestClockKeepsToTheWallAtAnyFrameRate(t *testing.T) {
	var states [][]float64
	for _, rate := range []int{1, 7, 30, 144} {
		s := pendulumSession(t)
		for range 2 * rate {
			s.Advance(1 / float64(rate))
		}
		if got := s.Run.Time(s.Cursor) - s.Run.Time(s.First); math.Abs(got-2) > 1e-9 {
			t.Errorf("at %d frames a second, 2 s moved the cursor by %v s", rate, got)
		}
		states = append(states, s.Tracks[0].States.Row(s.Cursor))
		if !slices.Equal(states[0], states[len(states)-1]) {
			t.Errorf("at %d frames a second the twin is at %v, not %v", rate, states[len(states)-1], states[0])
		}
	}
}

func TestRunsFollowEachOtherUnlessPaused(t *testing.T) {
	s := pendulumSession(t)
	s.ScaleSpeed(2)
	lap := s.Lap()
	s.Advance(lap - 0.01)
	if s.RunNumber != 0 || s.Cursor != s.Run.Len()-1 {
		t.Fatalf("just before its lap ends, run %d is at row %d", s.RunNumber, s.Cursor)
	}
	s.Advance(0.02)
	s.Step(3)
	s.Advance(100)
	if s.RunNumber != 1 || s.Cursor != s.First+3 || s.Playing {
		t.Errorf("run %d, row %d, playing %v; want run 1 paused at row %d", s.RunNumber, s.Cursor, s.Playing, s.First+3)
	}
}

// The twin must be the one that package learned gives from two frames, whatever the truth does next.
func TestTwinSeesOnlyTheFirstTwoFrames(t *testing.T) {
	s := pendulumSession(t, onTheMoon)
	s.Seek(40)
	picture := s.Run.Picture()
	first, second := picture.NewFrame(), picture.NewFrame()
	picture.Draw(first, s.Run.Row(0))
	picture.Draw(second, s.Run.Row(1))
	twin := s.Tracks[0].NewTwin()
	if err := twin.ResetFrames([]image.Image{first, second}); err != nil {
		t.Fatal(err)
	}
	for range 39 {
		if err := twin.Step(s.Run.Interval(), nil); err != nil {
			t.Fatal(err)
		}
	}
	if err := twin.OutputFrame(first); err != nil {
		t.Fatal(err)
	}
	if s.Look(); s.First != 1 || score.PixelMSE(first, s.Tracks[0].Shown.Frame) > 1e-8 {
		t.Errorf("the twin started at row %d, and is not the free one", s.First)
	}
}

func TestScrubbingBackShowsWhatWasShown(t *testing.T) {
	s := pendulumSession(t)
	s.Seek(20)
	truth, predicted := slices.Clone(s.Look().Pix), slices.Clone(s.Tracks[0].Shown.Frame.Pix)
	s.Seek(90)
	s.Seek(20)
	if !slices.Equal(s.Look().Pix, truth) || !slices.Equal(s.Tracks[0].Shown.Frame.Pix, predicted) {
		t.Error("row 20 has changed")
	}
}

func TestBreakIsTheFirstRowOverTheThreshold(t *testing.T) {
	s := pendulumSession(t, onTheMoon)
	s.Seek(30)
	s.Settle()
	track := s.Tracks[0]
	want := slices.IndexFunc(track.Errors, func(e float64) bool { return e > s.Scene.Threshold })
	if leg := track.LegAt(30); leg.Break != want || want <= s.First || leg.Cause == play.Valid || leg.Cause == play.Encoder {
		t.Errorf("the leg is %+v, and the errors are %v", *leg, track.Errors[:31])
	}
}

func TestAViewThatCannotBeReconstructedBlamesTheEncoder(t *testing.T) {
	s := pendulumSession(t, `render.colours=["#ff0000"]`)
	if leg := s.Tracks[0].LegAt(s.First); leg.Cause != play.Encoder {
		t.Errorf("the leg is %+v", *leg)
	}
}

func TestSynchronisingTrackingAndReconstructingEachMendTheError(t *testing.T) {
	for name, mend := range map[string]func(*play.Session){
		"synchronise": (*play.Session).Synchronise,
		"reconstruct": (*play.Session).ToggleReconstruction,
		"track": func(s *play.Session) {
			s.ToggleTracking()
			for range 30 {
				s.Step(1)
			}
		},
	} {
		s := pendulumSession(t, "system.gravity=8")
		s.Seek(60)
		s.Settle()
		s.Seek(s.Tracks[0].LegAt(60).Break)
		wrong := func() bool { return score.PixelMSE(s.Look(), s.Tracks[0].Shown.Frame) > s.Scene.Threshold }
		if !wrong() {
			t.Fatal("the twin has not parted from the truth")
		}
		if mend(s); wrong() {
			t.Errorf("%s: the twin is still wrong", name)
		}
	}
}

func TestALinkThatIsLetGoStartsTruthAndTwinThere(t *testing.T) {
	s := pendulumSession(t)
	if s.Grab(render.Point{X: 1, Y: 1}) {
		t.Error("the corner of the frame was grabbed")
	}
	s.Step(5)
	if !s.Grab(s.Run.Picture().Parts(s.Run.Row(s.Cursor))[0].Tip) {
		t.Fatal("the tip was not grabbed")
	}
	s.Pull(render.Point{X: 104, Y: 104})
	if s.Advance(1); s.Cursor != s.First {
		t.Error("time passed while the link was held")
	}
	s.Release()
	if start := s.Run.Row(0); math.Abs(start[0]-math.Pi/4) > 1e-6 || start[1] != 0 {
		t.Errorf("the truth starts at %v, want π/4 at rest", start)
	}
	s.Advance(0.5)
	if e := s.Tracks[0].Errors[s.Cursor]; s.Cursor != s.First+15 || !(e < s.Scene.Threshold) {
		t.Errorf("half a second later the cursor is at row %d, with an error of %v", s.Cursor, e)
	}
}

// With no gravity or damping, a torque τ gives a rod of inertia I the rate τt/I.
func TestKeysDriveTheSimulator(t *testing.T) {
	scene := scenetest.Scene(t, "arm", []string{
		"system.lengths=[1]", "system.widths=[0]", "system.masses=[3]", "system.joint_damping=[0]",
		"runs.spread=[0,0]", "runs.torques=[2]", "render.widths=[8]", `render.colours=["#000000"]`,
	})
	s := scenetest.Session(t, scene)
	for _, step := range []struct{ push, seconds, rate float64 }{{1, 1, 2}, {0, 1, 2}, {-1, 2, -2}, {0, 5, -2}, {0, 1, -2}} {
		s.Drive([]float64{step.push, 0, 0})
		s.Advance(step.seconds)
		if rate := s.Run.Row(s.Cursor)[1]; math.Abs(rate-step.rate) > 1e-6 {
			t.Fatalf("after %+v the rate is %v", step, rate)
		}
	}
	if !s.Run.ByHand || s.RunNumber != 0 {
		t.Error("the driven run was not carried on past its end")
	}
}

func TestADraggedLatentStateIsDecodedAndPlayedOn(t *testing.T) {
	s := pendulumSession(t)
	track := s.Tracks[0]
	s.Seek(12)
	state, frame := slices.Clone(track.Shown.State), slices.Clone(track.Shown.Frame.Pix)
	next := func() []float64 {
		s.Step(1)
		return slices.Clone(track.Shown.State)
	}
	want := next()
	s.Seek(3)
	s.SetLatent(state)
	if s.Look(); !slices.Equal(track.Shown.Frame.Pix, frame) {
		t.Error("the state of row 12 decodes to another frame at row 3")
	}
	s.Release()
	if got := next(); !floats.EqualApprox(got, want, 1e-5) {
		t.Errorf("it steps to %v, want %v", got, want)
	}
}

func TestABadSceneIsRefusedAndTheOldOnePlaysOn(t *testing.T) {
	s := pendulumSession(t)
	s.Seek(10)
	for want, scene := range map[string]play.Scene{
		"frames of 128×128, but this system has frames of 64×64": scenetest.Scene(t, pendulum, []string{"render.size=64"}, pendulum),
		"the limit is 4":  scenetest.Scene(t, pendulum, nil, slices.Repeat([]string{pendulum}, 5)...),
		"nothing to show": {},
		"are empty":       {Truth: play.Recordings(dataset.Set{})},
	} {
		if err := s.Replace(scene); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if err := s.Replace(scenetest.Scene(t, pendulum, nil, pendulum, pendulum)); err != nil || s.Cursor != 10 || len(s.Tracks) != 2 {
		t.Errorf("a good scene gave %v, and %d tracks at row %d", err, len(s.Tracks), s.Cursor)
	}
}

func TestNewModelsTakeOverARunBegunByHand(t *testing.T) {
	s := pendulumSession(t)
	s.Grab(s.Run.Picture().Parts(s.Run.Row(s.Cursor))[0].Tip)
	s.Release()
	s.Advance(1)
	run, cursor, scene := s.Run, s.Cursor, s.Scene
	scene.Models = slices.Repeat(scene.Models, 2)
	if err := s.Replace(scene); err != nil || s.Run != run || s.Cursor != cursor || !s.Tracks[1].Has(cursor) {
		t.Errorf("got %v, at row %d of %+v", err, s.Cursor, s.Run)
	}
}

func TestATwinPlaysAloneFromItsStart(t *testing.T) {
	beside := pendulumSession(t)
	beside.Seek(beside.First + 30)
	model := scenetest.Model(t, pendulum)
	model.Start = beside.Tracks[0].States.Row(beside.First)
	alone := scenetest.Session(t, play.Scene{Models: []play.Model{model}})
	alone.Advance(1)
	if got, want := alone.Tracks[0].Shown.State, beside.Tracks[0].Shown.State; alone.Look() != nil || !floats.EqualApprox(got, want, 1e-4) {
		t.Errorf("alone it reaches %v, want %v", got, want)
	}
}
