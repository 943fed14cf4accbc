package scenario

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/doppel/doppel/assets"
	"github.com/doppel/doppel/learned/dataset"
)

func load(t *testing.T, name string, sets ...string) *Scenario {
	t.Helper()
	s, err := Load(name, sets)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func split(t *testing.T, s *Scenario) dataset.Split {
	t.Helper()
	split, err := s.Split()
	if err != nil {
		t.Fatal(err)
	}
	return split
}

func simulate(t *testing.T, s *Scenario, stream Stream, count int) []dataset.Run {
	t.Helper()
	runs, err := s.Simulation.runs(stream, count)
	if err != nil {
		t.Fatal(err)
	}
	return runs
}

func TestBundledScenariosLoadAndRun(t *testing.T) {
	for _, name := range assets.Scenarios() {
		simulate(t, load(t, name), Unseen, 2)
		if line := assets.Description(name); line == "" || strings.HasPrefix(line, "[") {
			t.Errorf("%s does not begin with a description", name)
		}
	}
}

func TestBenchmarkScenesKeepTheirGeometry(t *testing.T) {
	// The height below the centre of each link's tail and tip, and its width, when all hang straight down.
	for name, want := range map[string][]float64{
		"damped-pendulum":  {0, 52, 12},
		"double-pendulum":  {0, 34, 7.2, 34, 64, 7.2},
		"elastic-pendulum": {0, 24, 7.2, 21.2, 41.2, 7.2},
		"swing-stick":      {-19, 59, 2.5, -37, 19, 2.5},
	} {
		scene, err := load(t, name).Simulation.Scene()
		if err != nil {
			t.Fatal(err)
		}
		var got []float64
		for _, link := range scene.Parts(make([]float64, 6)) {
			got = append(got, link.Tail.Y-64, link.Tip.Y-64, link.Width)
		}
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-3 }) {
			t.Errorf("%s: %v, want %v", name, got, want)
		}
	}
}

func TestRenderedRunsHideTheirStates(t *testing.T) {
	set := split(t, load(t, "arm", "runs.count=2")).Train
	run := set.Runs[0]
	if len(set.Outputs) != 0 || run.Outputs.Len() != 0 || run.Frames.Len() != 60 || run.Inputs.Len() != 60 {
		t.Fatalf("outputs %v, %d states, %d frames, %d inputs", set.Outputs, run.Outputs.Len(), run.Frames.Len(), run.Inputs.Len())
	}
	var pictures [][]byte
	for frame, err := range run.Frames.Read([]int{0, 59}) {
		if err != nil {
			t.Fatal(err)
		}
		pictures = append(pictures, slices.Clone(frame.Pix))
	}
	if bytes.Equal(pictures[0], pictures[1]) {
		t.Error("the arm does not move")
	}
}

func TestSimulatedColumnsAreInferredFromTheirNumbers(t *testing.T) {
	s := load(t, "driven-pendulum", "runs.count=60")
	table := dataset.Set{Outputs: []dataset.Column{{Name: "theta1"}, {Name: "omega1"}}, Runs: simulate(t, s, Training, 60)}
	got, want := split(t, s).Train.Outputs, dataset.Infer(table).Outputs
	if !slices.Equal(got, want) || got[1].RateOf != "theta1" {
		t.Errorf("columns are %+v, want %+v as for any table", got, want)
	}
}

func TestANinthOfTheRunsValidate(t *testing.T) {
	for count, want := range map[string][2]int{"90": {80, 10}, "8": {7, 1}, "2": {1, 1}, "1": {2, 1}} {
		data := split(t, load(t, "damped-pendulum", "runs.count="+count))
		if got := [2]int{len(data.Train.Runs), len(data.Validation.Runs)}; got != want {
			t.Errorf("count %s splits as %v, want %v", count, got, want)
		}
	}
	_, err := load(t, "damped-pendulum", "runs.count=1", "runs.frames=5").Split()
	wantError(t, err, "count is 1", "too few to validate on")
}

func TestARunDependsOnlyOnSeedStreamAndNumber(t *testing.T) {
	first := func(stream Stream, sets ...string) []dataset.Run {
		return simulate(t, load(t, "arm", sets...), stream, 3)
	}
	runs := first(Training)
	if !reflect.DeepEqual(runs, first(Training, "runs.count=3", "runs.test=1")) {
		t.Error("the count changes the runs")
	}
	for _, other := range slices.Concat(first(Unseen), first(Training, "runs.seed=1"), runs[1:]) {
		if slices.Equal(other.Outputs.Row(0), runs[0].Outputs.Row(0)) {
			t.Error("two runs start alike")
		}
	}
	long, err := load(t, "arm").Simulation.Extended(Training, 2, 200)
	if err != nil || long.Len() != 200 || !reflect.DeepEqual(long.Slice(0, 60), runs[2]) {
		t.Errorf("an extended run does not begin as the run does (error %v)", err)
	}
}

func TestRecordedInputsReplayTheRun(t *testing.T) {
	s := load(t, "arm", "runs.torques=0,0.4")
	if inputs := s.Simulation.Inputs(); len(inputs) != 1 || inputs[0].Name != "torque2" {
		t.Fatalf("inputs are %v, want only torque2", inputs)
	}
	run := simulate(t, s, Training, 1)[0]
	state, stepper := slices.Clone(run.Outputs.Row(0)), s.Simulation.NewStepper()
	for row := range run.Len() - 1 {
		if err := stepper.Step(state, run.Inputs.Row(row), 1.0/30); err != nil || !slices.Equal(state, run.Outputs.Row(row+1)) {
			t.Fatalf("row %d: %v, want %v (error %v)", row+1, state, run.Outputs.Row(row+1), err)
		}
	}
}

func TestTorquesAreSmoothAndFillTheirRange(t *testing.T) {
	var all []float64
	for _, run := range simulate(t, load(t, "driven-pendulum"), Training, 20) {
		torques := run.Inputs.Values
		for i := range len(torques) - 1 {
			// The steepest easing crosses the whole range, at 1.5 times its mean slope, in 8/3 frames.
			if jump := math.Abs(torques[i+1] - torques[i]); jump > 4*1.5*3/8 {
				t.Fatalf("the torque jumps by %v", jump)
			}
		}
		all = append(all, torques...)
	}
	if low, high := slices.Min(all), slices.Max(all); low < -2 || low > -1.9 || high < 1.9 || high > 2 {
		t.Errorf("torques run from %v to %v, want nearly ±2", low, high)
	}
}

func TestOrbitsAreBoundApartAndInFrame(t *testing.T) {
	s := load(t, "two-body")
	scene, err := s.Simulation.Scene()
	if err != nil {
		t.Fatal(err)
	}
	for i := range 30 {
		run, err := s.Simulation.Extended(Training, i, 300)
		if err != nil {
			t.Fatal(err)
		}
		for state := range slices.Chunk(run.Outputs.Values, 8) {
			if gap := math.Hypot(state[2]-state[0], state[3]-state[1]); gap < 0.5 {
				t.Fatalf("the bodies come within %v", gap)
			}
			for _, body := range scene.Parts(state) {
				if max(math.Abs(body.Joint.X-64), math.Abs(body.Joint.Y-64))+body.Width/2 > 64 {
					t.Fatalf("a body leaves the frame at %v", body.Joint)
				}
			}
		}
	}
}

func TestHopelessRunsAreReported(t *testing.T) {
	_, err := load(t, "double-pendulum", "runs.max.energy=-5").Split()
	wantError(t, err, "run 0", "rejected", "runs.max.energy = -5")
	_, err = load(t, "two-body", "runs={start=[0,0,1,0,0,0,0,0]}").Split()
	wantError(t, err, "after t = 0.78", "collision")
}
