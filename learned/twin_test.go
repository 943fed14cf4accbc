package learned_test

import (
	"errors"
	"image"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/assemble"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/tape"
	"github.com/doppel/doppel/learned/internal/testmodel"
)

const interval = testmodel.Interval

var (
	states    = testmodel.Oscillator{Driven: true}
	positions = testmodel.Oscillator{Sight: testmodel.Positions, Driven: true}
	frames    = testmodel.Oscillator{Sight: testmodel.Frames, Driven: true}
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t testing.TB, m *format.Model) *learned.Model {
	t.Helper()
	model, err := learned.Read(testmodel.File(m))
	must(t, err)
	return model
}

// rig is the true oscillator.
type rig struct{ x, v float64 }

func (r *rig) step(dt, u float64) { r.x, r.v = testmodel.Solve(r.x, r.v, u, dt) }

func (r rig) state() []float64 {
	return []float64{(r.x - testmodel.Rest) / testmodel.Amplitude, r.v / (testmodel.Omega * testmodel.Amplitude)}
}

// twinAt is a twin in the rig's state.
func twinAt(t testing.TB, m *format.Model, r rig) *learned.Twin {
	t.Helper()
	twin := load(t, m).NewTwin()
	must(t, twin.SetState(r.state()))
	return twin
}

func stateOf(t testing.TB, twin *learned.Twin) []float64 {
	t.Helper()
	state := make([]float64, 2)
	must(t, twin.State(state))
	return state
}

// miss is the distance between a twin's state and the rig's, in amplitudes.
func miss(t testing.TB, twin *learned.Twin, r rig) float64 {
	t.Helper()
	got, want := stateOf(t, twin), r.state()
	return math.Hypot(got[0]-want[0], got[1]-want[1])
}

func near(got, want []float64, tolerance float64) bool {
	return slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= tolerance })
}

func TestPathDoesNotDependOnTheRate(t *testing.T) {
	for _, steps := range []int{1, 7, 60, 1000, 100_000} {
		twin, r := load(t, states.Model()).NewTwin(), rig{11, -2}
		must(t, twin.Reset([]float64{r.x, r.v}))
		for range steps {
			must(t, twin.Step(1/float64(steps), []float64{0.7}))
		}
		r.step(1, 0.7)
		output := make([]float64, 2)
		must(t, twin.Output(output))
		const share = 2e-4 // of the swing: float32 rounding adds up over many steps
		if !near(output[:1], []float64{r.x}, share*testmodel.Amplitude) || !near(output[1:], []float64{r.v}, share*testmodel.Amplitude*testmodel.Omega) {
			t.Errorf("%d steps reach %v, want %v", steps, output, r)
		}
	}
}

func TestStepsTooShortForFloat32StillMove(t *testing.T) {
	r := rig{11, 3}
	twin := twinAt(t, states.Model(), r)
	for range 1000 {
		must(t, twin.Step(1e-9, []float64{0}))
	}
	r.step(1e-6, 0)
	if e := miss(t, twin, r); e > 1e-8 {
		t.Errorf("a move of 2e-6 is off by %g", e)
	}
}

// counter is a model whose first coordinate counts the runs of its step, and whose second is
// squared by each.
func counter() *format.Model {
	m := testmodel.Oscillator{}.Model()
	step := func(n int) *tape.Tape {
		var b assemble.Builder
		state := b.Input(n, 2)
		b.Input(1)
		first := b.Const([]int{1, 2}, 1, 0)
		return b.Tape(b.Map(tape.Where, first, b.Map(tape.Add, state, first), b.Map(tape.Mul, state, state)))
	}
	m.Tapes.Step, m.Tapes.Batch = step(1), step(testmodel.BatchLen)
	return m
}

func TestLongStepsAreSplitWithSomeSlack(t *testing.T) {
	twin := load(t, counter()).NewTwin()
	for steps, want := range map[float64]float64{0.3: 1, 1: 1, 1.05: 1, 1.2: 2, 2.05: 2, 99.5: 100} {
		must(t, twin.SetState([]float64{0, 0}))
		must(t, twin.Step(steps*testmodel.MaxStep, nil))
		if got := stateOf(t, twin)[0]; got != want {
			t.Errorf("a dt of %v steps runs the tape %v times, want %v", steps, got, want)
		}
	}
}

func TestDivergenceLeavesTheState(t *testing.T) {
	twin := load(t, counter()).NewTwin()
	must(t, twin.SetState([]float64{0, 2}))
	if err := twin.Step(20*testmodel.MaxStep, nil); !errors.Is(err, learned.ErrDiverged) || !near(stateOf(t, twin), []float64{0, 2}, 0) {
		t.Errorf("got %v, and the state %v", err, stateOf(t, twin))
	}
}

func TestDiscreteModelTakesOnlyWholeSteps(t *testing.T) {
	r := rig{11, 1}
	twin := twinAt(t, testmodel.Oscillator{Discrete: true}.Model(), r)
	for _, steps := range []float64{0.001, 0.5, 1.5, 2.9} {
		if err := twin.Step(steps*interval, nil); err == nil || !strings.Contains(err.Error(), "whole multiples of 0.02 s") {
			t.Errorf("%v steps give %v", steps, err)
		}
	}
	must(t, twin.Step(3.001*interval, nil))
	if r.step(3*interval, 0); miss(t, twin, r) > 1e-6 {
		t.Errorf("three steps are off by %g", miss(t, twin, r))
	}
}

func TestModelWithoutDynamicsOnlyEncodesAndDecodes(t *testing.T) {
	model := load(t, testmodel.Oscillator{Still: true}.Model())
	twin, output := model.NewTwin(), make([]float64, 2)
	must(t, twin.Reset([]float64{9, 1}, []float64{11, 2}))
	must(t, twin.Follow(dataset.Run{Outputs: dataset.Table{Columns: 2, Values: []float64{9, 1, 10, 0}}}))
	if state := stateOf(t, twin); !near(state, []float64{0, 0}, 0) {
		t.Errorf("following a run gives %v, not its last row", state)
	}
	must(t, twin.Observe([]float64{12, 3}))
	must(t, twin.Output(output))
	_, batchErr := model.NewBatch(4)
	if err := twin.Step(1, nil); !errors.Is(err, learned.ErrNoDynamics) || !errors.Is(batchErr, learned.ErrNoDynamics) || !near(output, []float64{12, 3}, 1e-6) {
		t.Errorf("got %v, %v and the output %v", err, batchErr, output)
	}
}

func TestMistakesAreNamedAndLeaveTheState(t *testing.T) {
	twin := twinAt(t, positions.Model(), rig{11, 1})
	before, nan, good := stateOf(t, twin), math.NaN(), []float64{10, 0}
	for _, c := range []struct {
		want string
		err  error
	}{
		{"dt is 0", twin.Step(0, []float64{0})},
		{"dt is -1", twin.Step(-1, []float64{0})},
		{"dt is NaN", twin.Step(nan, []float64{0})},
		{"more than the limit", twin.Step(1.7e9, []float64{0})},
		{"more than the limit", twin.Step(math.Inf(1), []float64{0})},
		{"the input has length 0, but this model needs 1", twin.Step(interval, nil)},
		{`"u" is NaN`, twin.Step(interval, []float64{nan})},
		{`"u" is 1e+300`, twin.Step(interval, []float64{1e300})},
		{"got 1 row, but this model needs 2", twin.Reset(good)},
		{"row 1 of the history: it has length 1", twin.Reset(good, []float64{10})},
		{`row 3 of the history: "x" is NaN`, twin.Reset(good, good, good, []float64{nan, 0})},
		{`row 0 of the history: "u" is NaN`, twin.Reset(append([][]float64{{10, nan}}, slices.Repeat([][]float64{good}, 20)...)...)},
		{"not of frames", twin.ResetFrames([]image.Image{testmodel.Draw(10), testmodel.Draw(10)}, good[1:], good[1:])},
		{"not of frames", twin.OutputFrame(testmodel.Draw(10))},
		{"the state has length 1", twin.SetState([]float64{0})},
		{"number 1 of the state is +Inf", twin.SetState([]float64{0, math.Inf(1)})},
		{`"x" is NaN`, twin.Observe([]float64{nan})},
		{"the row has length 3", twin.Observe([]float64{1, 2, 3})},
		{"the output has length 0", twin.Output(nil)},
		{"the code has length 2", twin.Embed(make([]float64, 2), good)},
		{"the matrix b has length 0", twin.Linearize(make([]float64, 4), nil, interval, []float64{0})},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("got %v, want %q", c.err, c.want)
		}
	}
	if after := stateOf(t, twin); !near(after, before, 0) {
		t.Errorf("the state went from %v to %v", before, after)
	}
}

func TestCallsBeforeResetFail(t *testing.T) {
	twin, two := load(t, states.Model()).NewTwin(), make([]float64, 2)
	if twin.Reset([]float64{10, 0, 0}, []float64{math.NaN(), 0, 0}) == nil {
		t.Error("a NaN was accepted")
	}
	for i, err := range []error{
		twin.Step(interval, two[:1]), twin.Output(two), twin.State(two), twin.Observe(two), twin.Keypoints(nil),
		twin.Linearize(make([]float64, 4), two, interval, two[:1]),
	} {
		if !errors.Is(err, learned.ErrNoState) {
			t.Errorf("call %d gives %v", i, err)
		}
	}
	if !math.IsInf(twin.Distance(), 1) {
		t.Errorf("the distance is %v", twin.Distance())
	}
}

func TestRollbackRepeatsThePathExactly(t *testing.T) {
	twin := twinAt(t, states.Model(), rig{11, 1})
	run := func() []float64 {
		for _, dt := range []float64{1e-6, 0.013, 0.3, 1e-7} {
			must(t, twin.Step(dt, []float64{dt}))
		}
		return stateOf(t, twin)
	}
	saved := run()
	first := run()
	must(t, twin.SetState(saved))
	if second := run(); !near(first, second, 0) {
		t.Errorf("got %v, then %v", first, second)
	}
}

func TestLinearizeMatchesTheClosedForm(t *testing.T) {
	twin := twinAt(t, states.Model(), rig{11, 1})
	before, a, b := stateOf(t, twin), make([]float64, 4), make([]float64, 2)
	for _, dt := range []float64{1e-5, interval, 0.77} {
		must(t, twin.Linearize(a, b, dt, []float64{2}))
		sin, cos := math.Sincos(testmodel.Omega * dt)
		pushed := rig{testmodel.Rest, 0}
		pushed.step(dt, 1)
		if !near(a, []float64{cos, sin, -sin, cos}, 1e-5) || !near(b, pushed.state(), 1e-6) {
			t.Errorf("dt %v gives %v and %v", dt, a, b)
		}
	}
	if !near(stateOf(t, twin), before, 0) {
		t.Error("the state moved")
	}
}

func TestDistancePassesOneOutsideTraining(t *testing.T) {
	for _, want := range []float64{0.5, 2} {
		if got := twinAt(t, states.Model(), rig{testmodel.Rest + want*testmodel.Amplitude, 0}).Distance(); math.Abs(got-want) > 1e-6 {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestLargeOffsetsKeepTheirPrecision(t *testing.T) {
	m := testmodel.Oscillator{}.Model()
	m.Outputs[0].Offset, m.Outputs[1].Scale = 1e12, 1e-12
	twin, output := load(t, m).NewTwin(), make([]float64, 2)
	must(t, twin.Reset([]float64{1e12 + 0.5, 3e-13}))
	must(t, twin.Output(output))
	if output[0] != 1e12+0.5 || math.Abs(output[1]/3e-13-1) > 1e-6 {
		t.Errorf("got %v", output)
	}
}

func TestFramesGoInAndComeOut(t *testing.T) {
	model, r := load(t, frames.Model()), rig{10.5, 4}
	first := testmodel.Draw(r.x)
	r.step(interval, 1)
	twin := model.NewTwin()
	must(t, twin.ResetFrames([]image.Image{first, testmodel.Draw(r.x)}, []float64{1}, []float64{0}))
	must(t, twin.Step(0.4, []float64{0}))
	r.step(0.4, 0)

	keypoint, want := make([]float64, 2), testmodel.Draw(r.x)
	must(t, twin.Keypoints(keypoint))
	if x, y := testmodel.Spot(r.x); !near(keypoint, []float64{x, y}, 0.2) {
		t.Errorf("the keypoint is at %v, want %v, %v", keypoint, x, y)
	}
	img, pixels := model.Background(), make([]float64, model.Info().OutputLen)
	must(t, twin.OutputFrame(img))
	must(t, twin.Output(pixels))
	for i, v := range pixels {
		at := i/3*4 + i%3
		if math.Abs(255*v-float64(img.Pix[at])) > 0.501 || math.Abs(255*v-float64(want.Pix[at])) > 16 {
			t.Fatalf("value %d is %v and %d, want %d", i, 255*v, img.Pix[at], want.Pix[at])
		}
	}

	fromPixels, fromImage := make([]float64, 1), make([]float64, 1)
	must(t, twin.Embed(fromPixels, pixels))
	must(t, twin.EmbedFrame(fromImage, img))
	if !near(fromPixels, stateOf(t, twin)[:1], 1e-4) || !near(fromImage, fromPixels, 1e-3) {
		t.Errorf("the codes are %v and %v for the state %v", fromPixels, fromImage, stateOf(t, twin))
	}

	pixels[7] = 255
	for want, err := range map[string]error{
		"pixels go from 0 to 1":         twin.Observe(pixels),
		"the model's frames are 112×48": twin.ObserveFrame(image.NewGray(image.Rect(0, 0, 9, 9))),
		"the frame is nil":              twin.ObserveFrame(nil),
		"as many rows of inputs":        twin.ResetFrames([]image.Image{first, first}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
