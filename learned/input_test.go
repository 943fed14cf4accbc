package learned_test

import (
	"math"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/testmodel"
)

var leaky = testmodel.Oscillator{Sight: testmodel.Positions, Driven: true, FeedThrough: true}

// leakyRun logs x + Leak·u under an input that jumps at every row, and returns the rig at its end.
func leakyRun(gaps ...float64) (dataset.Run, rig) {
	run, r, time := dataset.Run{Outputs: dataset.Table{Columns: 1}, Inputs: dataset.Table{Columns: 1}}, rig{11, 1}, 0.0
	for k := 0; ; k++ {
		u := 3 * math.Sin(float64(k*k))
		run.Times = append(run.Times, time)
		run.Outputs.Values, run.Inputs.Values = append(run.Outputs.Values, r.x+testmodel.Leak*u), append(run.Inputs.Values, u)
		if k == 30 {
			return run, r
		}
		dt := gaps[k%len(gaps)] * interval
		r.step(dt, u)
		time += dt
	}
}

func rowOf(run dataset.Run, k int) []float64 {
	return slices.Concat(run.Outputs.Row(k), run.Inputs.Row(k))
}

func TestEveryStartTakesTheFeedThroughOffItsRows(t *testing.T) {
	follow := func(twin *learned.Twin, run dataset.Run) error { return twin.Follow(run) }
	for name, c := range map[string]struct {
		gaps  []float64
		start func(*learned.Twin, dataset.Run) error
	}{
		"Reset": {[]float64{1}, func(twin *learned.Twin, run dataset.Run) error {
			return twin.Reset(rowOf(run, 27), rowOf(run, 28), rowOf(run, 29), rowOf(run, 30))
		}},
		"Observe": {[]float64{1}, func(twin *learned.Twin, run dataset.Run) error {
			must(t, twin.Reset(rowOf(run, 0), rowOf(run, 1)))
			for k := 2; k < run.Len(); k++ {
				must(t, twin.Step(interval, run.Inputs.Row(k-1)))
				must(t, twin.Observe(rowOf(run, k)))
			}
			return nil
		}},
		"Follow":              {[]float64{1}, follow},
		"Follow, faster rows": {[]float64{0.3, 0.4}, follow},
		"Follow, sparse rows": {[]float64{2.5, 3.7}, follow},
	} {
		for _, o := range []testmodel.Oscillator{{}, {Clocked: true}} {
			o.Sight, o.Driven, o.FeedThrough = testmodel.Positions, true, true
			model := load(t, o.Model())
			twin, state, output := model.NewTwin(), make([]float64, model.Info().State), make([]float64, 1)
			run, r := leakyRun(c.gaps...)
			if err := c.start(twin, run); err != nil {
				t.Fatalf("%s, %+v: %v", name, o, err)
			}
			must(t, twin.State(state))
			must(t, twin.Output(output))
			if !near(state[:2], r.state(), 1e-3) || !near(output, run.Outputs.Row(30), 1e-3) {
				t.Errorf("%s, %+v: the state is %v for %v, and the output %v for %v", name, o, state, r.state(), output, run.Outputs.Row(30))
			}
		}
	}
}

func TestOutputAndDistanceSeeThePresentInput(t *testing.T) {
	model, r := load(t, leaky.Model()), rig{10.5, 0}
	twin, output := model.NewTwin(), make([]float64, 1)
	batch, err := model.NewBatch(2)
	must(t, err)
	check := func(what string, u float64, err error, distance float64) {
		t.Helper()
		must(t, err)
		want := max(math.Hypot(r.state()[0], r.state()[1]), math.Abs(u)/testmodel.InputRange)
		if !near([]float64{output[0], distance}, []float64{r.x + testmodel.Leak*u, want}, 1e-5) {
			t.Errorf("%s: the output is %v at distance %v, want those under the input %v", what, output, distance, u)
		}
	}
	must(t, twin.SetInput([]float64{8}))
	must(t, twin.SetState(r.state()))
	check("SetInput and SetState", 8, twin.Output(output), twin.Distance())
	if twin.Step(-1, []float64{1}) == nil || twin.Observe([]float64{math.NaN(), 1}) == nil || twin.Reset([]float64{10, 1}, []float64{math.NaN(), 1}) == nil {
		t.Error("a mistake was accepted")
	}
	must(t, twin.Linearize(make([]float64, 4), make([]float64, 2), interval, []float64{1}))
	check("calls that change nothing", 8, twin.Output(output), twin.Distance())

	code := make([]float64, 1)
	must(t, twin.Embed(code, []float64{9}))
	if err := twin.Decode(output, code); err != nil || output[0] != 9 {
		t.Errorf("the code of 9 decodes to %v (%v)", output, err)
	}

	must(t, batch.Fill(twin))
	must(t, batch.SetInput(0, []float64{-6}))
	check("a member's SetInput", -6, batch.Output(0, output), batch.Distance(0))
	check("Fill", 8, batch.Output(1, output), batch.Distance(1))

	r.step(interval, 3)
	must(t, twin.Step(interval, []float64{3}))
	check("Step", 3, twin.Output(output), twin.Distance())
	must(t, batch.Step(interval, []float64{0, 3}))
	check("a batch's Step", 3, batch.Output(1, output), batch.Distance(1))
}

func TestAClockedModelTakesTinyStepsItself(t *testing.T) {
	model := load(t, testmodel.Oscillator{Clocked: true}.Model())
	twin, state := model.NewTwin(), []float64{0.5, 0, 0.99}
	must(t, twin.SetState(state))
	must(t, twin.Step(1e-3*interval, nil))
	must(t, twin.State(state))
	if math.Abs(state[2]-0.991) > 1e-6 {
		t.Errorf("the clock went from 0.99 to %v", state[2])
	}
	if parts := model.Info().Parts; !slices.Equal(parts, []learned.Part{{Name: "code", Size: 2}, {Name: "clock", Size: 1}}) {
		t.Errorf("the parts are %v", parts)
	}
}
