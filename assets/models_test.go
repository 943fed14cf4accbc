package assets_test

import (
	"bytes"
	"cmp"
	"errors"
	"image"
	"math"
	"path/filepath"
	"testing"

	"github.com/doppel/doppel/assets"
	"github.com/doppel/doppel/internal/scenario"
	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

func open(t *testing.T, name string) (*learned.Model, *scenario.Scenario) {
	t.Helper()
	model, err := learned.Open(filepath.Join("models", name+".doppel"))
	if err != nil {
		t.Fatal(err)
	}
	s, err := scenario.Load(name, nil)
	if err != nil {
		t.Fatal(err)
	}
	return model, s
}

func unseen(t *testing.T, s *scenario.Scenario) dataset.Set {
	t.Helper()
	set, err := s.Test()
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestEachModelIsOfItsScenario(t *testing.T) {
	for _, name := range assets.Models() {
		if model, s := open(t, name); !bytes.Equal(model.Note("scenario"), s.Text()) {
			t.Errorf("%s was trained on another scenario: run make models", name)
		}
	}
}

// validTimes are a model's VPT on its unseen clips, at ε = 0.007 and at the headline's ε. Most of the cost of
// [score.Evaluate] is that of encoding every frame and drawing the baselines, which these do not need.
func validTimes(t *testing.T, name string) (vpt [2]float64) {
	t.Helper()
	model, s := open(t, name)
	runs, history := unseen(t, s).Runs, score.ClipOptions(model.Info()).History
	rollout, drawn := score.NewRollout(model), image.NewRGBA(image.Rectangle{Max: model.Info().FrameSize})
	for _, run := range runs {
		if err := rollout.Start(run.Slice(0, history)); err != nil {
			t.Fatal(err)
		}
		row, worst := history, 0.0
		for truth, err := range run.Frames.Read(dataset.Range(history, run.Len())) {
			if err := cmp.Or(err, rollout.AdvanceTo(run, row), rollout.OutputFrame(drawn)); err != nil {
				t.Fatalf("%s, frame %d: %v", run.Name, row, err)
			}
			row, worst = row+1, max(worst, score.PixelMSE(drawn, truth))
			for i, epsilon := range []float64{0.007, score.ClipEpsilon} {
				if worst <= epsilon {
					vpt[i]++
				}
			}
		}
	}
	// The clips of a scenario are all of one length.
	frames := float64(len(runs) * (runs[0].Len() - history))
	return [2]float64{100 * vpt[0] / frames, 100 * vpt[1] / frames}
}

// Each floor is at most a point below the figure in docs/accuracy.md.
func TestModelsOfFramesMeetTheirFigures(t *testing.T) {
	for name, least := range map[string][2]float64{
		"damped-pendulum":  {100, 99.6},
		"elastic-pendulum": {98.6, 93.5},
		"double-pendulum":  {98.3, 89.4},
		"swing-stick":      {99, 93.8},
		"two-body":         {99, 99},
		"arm":              {99, 97.5},
		"arm-torus":        {99, 95.5},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			vpt := validTimes(t, name)
			if t.Logf("VPT %.1f", vpt); vpt[0] < least[0] || vpt[1] < least[1] {
				t.Errorf("want at least %v", least)
			}
		})
	}
}

// The limits are a tenth above the figure in docs/accuracy.md, and a hundredth of the mean's error.
func TestThePlumeMeetsItsFigure(t *testing.T) {
	model, s := open(t, "plume")
	report, err := score.Evaluate(t.Context(), model, unseen(t, s), score.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := report.Model.RMSE["T"]; !(got > 0 && got < 0.00029 && got < report.Mean.RMSE["T"]/100) {
		t.Errorf("the RMSE is %v K, and the mean's %v", got, report.Mean.RMSE["T"])
	}
	if inputs := model.Info().Inputs; len(inputs) != 2 || !inputs[1].Parameter {
		t.Errorf("the inputs are %+v, and should end with the crosswind as a parameter", inputs)
	}
}

func TestTwinStaysOnItsTorus(t *testing.T) {
	model, s := open(t, "arm-torus")
	run, twin, state := unseen(t, s).Runs[0], model.NewTwin(), make([]float64, model.Info().State)
	if err := twin.Follow(run.Slice(0, 2)); err != nil {
		t.Fatal(err)
	}
	for step := range 100_000 {
		if err := errors.Join(twin.Step(model.Info().Interval, run.Inputs.Row(step%run.Len())), twin.State(state)); err != nil {
			t.Fatalf("step %d: %v", step, err)
		}
		if off := max(math.Abs(math.Hypot(state[0], state[1])-1), math.Abs(math.Hypot(state[2], state[3])-1)); off > 1e-5 {
			t.Fatalf("step %d is %g off the torus", step, off)
		}
	}
}

func TestDistanceFlagsTwiceTheAmplitudeAndFewUnseenStates(t *testing.T) {
	model, s := open(t, "damped-pendulum")
	outside := func(set dataset.Set, from, steps int) float64 {
		twin, count := model.NewTwin(), 0.0
		for _, run := range set.Runs {
			if err := twin.Follow(run.Slice(from, from+2)); err != nil {
				t.Fatal(err)
			}
			for range steps {
				if err := twin.Step(model.Info().Interval, nil); err != nil {
					t.Fatal(err)
				}
			}
			if twin.Distance() > 1 {
				count++
			}
		}
		return count / float64(len(set.Runs))
	}
	for _, from := range []int{0, 10, 40} {
		if share := outside(unseen(t, s), from, 0); share >= 0.05 {
			t.Errorf("%.0f%% of the unseen states at frame %d are flagged", 100*share, from)
		}
	}
	// Training starts within π/2 of hanging, at up to 5 rad/s. The model is linear in the rate, so a start that is
	// only too fast is flagged once it has carried the rod to a new angle.
	for start, steps := range map[string]int{"[3.14, 0]": 0, "[1.57, 10]": 1, "[3.14, -10]": 0} {
		far, err := scenario.Load("damped-pendulum", []string{"runs.start=" + start, "runs.spread=[0.02, 0.1]", "runs.test=10"})
		if err != nil {
			t.Fatal(err)
		}
		if share := outside(unseen(t, far), 0, steps); share < 1 {
			t.Errorf("only %.0f%% of the starts at %s are flagged", 100*share, start)
		}
	}
}
