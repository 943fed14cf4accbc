//go:build clients

package export

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/explain"
	"github.com/doppel/doppel/learned/internal/testmodel"
	"github.com/doppel/doppel/learned/train"
)

// lagging is a log of a damped oscillator that its input reaches some rows late, and whose sensor feels a share of that input at once.
func lagging(late int, felt float64) dataset.Set {
	const rows, interval = 400, 0.1
	random := rand.New(rand.NewPCG(1, 2))
	run := dataset.Run{Outputs: dataset.Table{Columns: 1}, Inputs: dataset.Table{Columns: 1}}
	x, v, inputs := testmodel.Rest, 0.0, make([]float64, late)
	for i := range rows {
		u := 4 * random.NormFloat64()
		inputs = append(inputs, u)
		run.Times, run.Outputs.Values = append(run.Times, float64(i)*interval), append(run.Outputs.Values, x+felt*u)
		x, v = testmodel.Solve(x, v*math.Exp(-interval), inputs[i], interval)
	}
	run.Inputs.Values = inputs[late:]
	return dataset.Set{Outputs: []dataset.Column{{Name: "y"}}, Inputs: []dataset.Column{{Name: "u"}}, Runs: []dataset.Run{run}}
}

// bouncing is a log of the height and speed of a ball that loses a tenth of its speed at each bounce.
func bouncing() (set dataset.Set) {
	const gravity, restitution, interval = 9.81, 0.9, 0.02
	set.Outputs = []dataset.Column{{Name: "height"}, {Name: "speed", RateOf: "height", RateGain: 1}}
	for drop := range 8 {
		run, x, v := dataset.Run{Outputs: dataset.Table{Columns: 2}}, 1+0.13*float64(drop), 0.0
		for i := range 150 {
			run.Times, run.Outputs.Values = append(run.Times, float64(i)*interval), append(run.Outputs.Values, x, v)
			left, landing := interval, math.Sqrt(v*v+2*gravity*x)
			if fall := (v + landing) / gravity; fall < left {
				x, v, left = 0, restitution*landing, left-fall
			}
			x, v = x+v*left-gravity*left*left/2, v-gravity*left
		}
		set.Runs = append(set.Runs, run)
	}
	return set
}

func TestAnFMUBounces(t *testing.T) {
	t.Parallel()
	model, err := train.Fit(t.Context(), dataset.HoldOut(bouncing()), train.Model{Dynamics: "terms"}, train.Options{Device: "cpu"})
	must(t, err)
	path := filepath.Join(t.TempDir(), "ball.fmu")
	must(t, FMU(model, path))
	// Dropped from 1.5 m, it lands at 0.553 s, within a step, and is at the top of its bounce 0.9 times as long after.
	fall := math.Sqrt(2 * 1.5 / 9.81)
	got := python[[]float64](t, "bounce.py", struct {
		Path string
		Time float64
	}{path, 1.9 * fall})
	agree(t, "the height and speed after a bounce", got, []float64{0.81 * 1.5, 0}, func(int) float64 { return 0.01 })
}

func TestATermWithADivisorAgreesWithGo(t *testing.T) {
	t.Parallel()
	set := dataset.Set{
		Outputs: []dataset.Column{{Name: "temperature"}},
		Inputs:  []dataset.Column{{Name: "mass", Parameter: true}},
	}
	for _, mass := range []float64{1, 1.5, 2, 3, 4} {
		run := dataset.Run{Outputs: dataset.Table{Columns: 1}, Inputs: dataset.Table{Columns: 1}}
		for i := range 60 {
			time := 0.1 * float64(i)
			run.Times, run.Outputs.Values, run.Inputs.Values = append(run.Times, time), append(run.Outputs.Values, math.Exp(-time/mass)), append(run.Inputs.Values, mass)
		}
		set.Runs = append(set.Runs, run)
	}
	model, err := train.Fit(t.Context(), dataset.HoldOut(set), train.Model{Dynamics: "terms"}, train.Options{Device: "cpu"})
	must(t, err)
	e, err := explain.Model(model, explain.Options{})
	must(t, err)
	agree(t, "the coefficient", []float64{e.Equations["temperature"]["temperature/mass"]}, []float64{-1}, func(int) float64 { return 1e-3 })
	agreeEverywhere(t, model, longRun, 1, 0.3, 7.7, 1e-3)
}

func TestTrainedModelsWithClocksAgreeWithGo(t *testing.T) {
	for name, c := range map[string]struct {
		settings train.Model
		part     string
		log      dataset.Set
	}{
		"dead time and feed-through": {train.Model{Order: 2, Delays: []float64{0.3}, FeedThrough: new(true)}, "delays", lagging(3, 0.05)},
		"map of lags":                {train.Model{Lags: 5}, "lags", lagging(3, 0.05)},
		"plant with a hidden state":  {train.Model{Dynamics: "plant"}, "hidden", lagging(0, 0)},
		"dmd":                        {train.Model{Encoder: "dmd"}, "clock", lagging(3, 0.05)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model, err := train.Fit(t.Context(), dataset.HoldOut(c.log), c.settings, train.Options{Device: "cpu", Effort: 0.02})
			must(t, err)
			if parts := model.Info().Parts; !slices.ContainsFunc(parts, func(p learned.Part) bool { return p.Name == c.part }) {
				t.Fatalf("the state %v has no %s", parts, c.part)
			}
			// These rows have no noise, so a model may not ask for the long history that is to be tested.
			m, err := contents(model)
			must(t, err)
			m.History = max(m.History, 24)
			agreeEverywhere(t, open(t, m), longRun, 1, 0.3, 7.7, 1e-3)
		})
	}
}
