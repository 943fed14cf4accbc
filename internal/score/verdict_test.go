package score

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
)

// logOf has one run, with outputs of these names and then any inputs.
func logOf(outputs, inputs string, rows int, row func(t float64) []float64) dataset.Set {
	columns := func(names string) (all []dataset.Column) {
		for name := range strings.FieldsSeq(names) {
			all = append(all, dataset.Column{Name: name})
		}
		return all
	}
	run := tabulate(rows, len(columns(inputs)), row)
	run.Name = "log"
	return dataset.Set{Outputs: columns(outputs), Inputs: columns(inputs), Runs: []dataset.Run{run}}
}

// linearMap is the least-squares map from each row of set to the next. Of exact linear data it is the
// exact model, so a test can build a model with any fault that it likes.
func linearMap(t *testing.T, set dataset.Set) *learned.Model {
	t.Helper()
	model, err := train.Fit(t.Context(), dataset.Split{Train: set, Validation: set}, train.Model{Encoder: "dmd", Latent: len(set.Outputs)}, train.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// verdictOn judges model as if it had been trained on recordings.
func verdictOn(t *testing.T, model *learned.Model, recordings dataset.Set) *Verdict {
	t.Helper()
	data := dataset.HoldOut(recordings)
	model, err := WithBaselines(t.Context(), model, data)
	if err != nil {
		t.Fatal(err)
	}
	v, err := Judge(t.Context(), model, Evidence{Recordings: recordings, HeldOut: data.Validation, Report: evaluate(t, model, data.Validation)})
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0)) }

// spiral turns so many times a second, grows at that rate, and is measured with that noise.
func spiral(rows int, hertz, growth, noise float64) dataset.Set {
	random := seeded(rows)
	return logOf("x y", "", rows, func(t float64) []float64 {
		sin, cos := math.Sincos(2 * math.Pi * hertz * t)
		return []float64{math.Exp(growth*t)*cos + noise*random.NormFloat64(), math.Exp(growth*t)*sin + noise*random.NormFloat64()}
	})
}

// lag is x ← keep·x + gain·u + step from 1, with u held at random levels from low to 1.
func lag(outputs, inputs string, rows int, keep, gain, step, low float64) dataset.Set {
	random, x, u, i := seeded(1), 1.0, 0.0, 0
	return logOf(outputs, inputs, rows, func(float64) []float64 {
		if i++; i%25 == 1 {
			u = low + (1-low)*random.Float64()
		}
		row := []float64{x, u}
		x = keep*x + gain*u + step
		return row[:len(strings.Fields(outputs+" "+inputs))]
	})
}

func walk(seed, rows int) dataset.Set {
	random, x := seeded(seed), 0.0
	return logOf("x", "", rows, func(float64) []float64 {
		x += random.NormFloat64()
		return []float64{x}
	})
}

func TestGoodModelsPass(t *testing.T) {
	// It comes back to where it began, and does not stay there.
	thrown := logOf("height before", "", 200, func(t float64) []float64 { return []float64{t * (2 - t), (t - 0.1) * (2.1 - t)} })
	for name, c := range map[string]struct {
		exact, recorded dataset.Set
		losesPhase      bool
	}{
		"an oscillation":          {spiral(400, 1, 0, 0), spiral(400, 1, 0, 0), false},
		"a few noisy rows":        {spiral(400, 8, 0, 0), spiral(40, 8, 0, 0.1), false},
		"a long oscillation":      {spiral(400, 1, 0, 0), spiral(20_000, 1.03, 0, 0), true},
		"a decay to a long rest":  {spiral(100, 3, -5, 0), spiral(3000, 3, -5, 0), false},
		"a noisy decay to rest":   {spiral(100, 3, -3, 0), spiral(1000, 3, -3, 0.02), false},
		"a steady drift":          {lag("x", "", 300, 1, 0, 0.1, 0), lag("x", "", 300, 1, 0, 0.101, 0), false},
		"a thrown ball":           {thrown, thrown, false},
		"true growth":             {lag("x", "", 30, 1.25, 0, 0, 0), lag("x", "", 30, 1.25, 0, 0, 0), false},
		"a driven lag":            {lag("x", "u", 500, 0.9, 1, 0, -1), lag("x", "u", 500, 0.9, 1.05, 0, -1), false},
		"a driven integrator":     {lag("x", "u", 500, 1, 1, 0, -1), lag("x", "u", 500, 1, 1, 0, -1), false},
		"a store that is drained": {lag("x", "u", 500, 1, -1, 0, 0), lag("x", "u", 500, 1, -1.02, 0, 0), false},
	} {
		v := verdictOn(t, linearMap(t, c.exact), c.recorded)
		if !v.Passed || len(v.Unlearned)+len(v.LikelyInputs) > 0 || c.losesPhase != (v.Horizon > 0) {
			t.Errorf("%s: %+v", name, v)
		}
	}
}

func TestBadModelsFail(t *testing.T) {
	for name, c := range map[string]struct {
		exact, recorded dataset.Set
		fault           string
	}{
		"a blow-up that restarts would hide": {spiral(400, 1, 0.05, 0), spiral(6000, 1, 0, 0), `runs away: "x" reaches`},
		"a blow-up after the recording ends": {spiral(400, 1, 0.05, 0), spiral(400, 1, 0, 0), "in a run longer than the recordings"},
		"a drift that explodes":              {lag("x", "", 300, 1.003, 0, 0.06, 0), lag("x", "", 300, 1, 0, 0.1, 0), "in a run longer than the recordings"},
		"a store that runs down too fast":    {lag("x", "u", 2000, 1, -1.6, 0, 0), lag("x", "u", 2000, 1, -1, 0, 0), "no better than the mean"},
		"a lag that settles far off":         {lag("x", "u", 2000, 0.9, 1, 1.1, -1), lag("x", "u", 2000, 0.9, 1, 0, -1), "times the mean's"},
		"the wrong frequency":                {spiral(400, 3, 0, 0), spiral(2000, 1, 0, 0), "no better than the mean"},
	} {
		if v := verdictOn(t, linearMap(t, c.exact), c.recorded); v.Passed || !strings.Contains(v.Fault, c.fault) || v.Advice == "" {
			t.Errorf("%s: %+v", name, v)
		}
	}
}

func TestRandomWalksAndNoiseHaveNothingToForecast(t *testing.T) {
	for seed := range 10 {
		random := seeded(seed)
		noise := logOf("x", "", 300, func(float64) []float64 { return []float64{random.NormFloat64()} })
		for _, set := range []dataset.Set{walk(seed, 600), noise} {
			if v := verdictOn(t, linearMap(t, set), set); v.Passed || v.Cause != NothingToForecast || !slices.Equal(v.Unlearned, []string{"x"}) {
				t.Errorf("seed %d: %+v", seed, v)
			}
		}
	}
}

func TestAWalkLearnedByHeartFails(t *testing.T) {
	model, err := WithBaselines(t.Context(), linearMap(t, walk(0, 600)), dataset.Split{Train: walk(0, 600)})
	if err != nil {
		t.Fatal(err)
	}
	for seed := range 100 {
		set, v := walk(seed, 100+10*seed), new(Verdict)
		j, err := newJudge(model, set, 1)
		if err != nil {
			t.Fatal(err)
		}
		if j.explain(v, findings{skills: make([]skill, 1), grades: []grade{followed}}, set); v.Passed || v.Cause != NothingToForecast {
			t.Errorf("seed %d: %+v", seed, v)
		}
	}
}

func TestChaosIsNotNoise(t *testing.T) {
	// At r = 4 the logistic map has no linear correlation at any lag.
	x := 0.3
	set := logOf("x", "", 100, func(float64) []float64 {
		x = 4 * x * (1 - x)
		return []float64{x}
	})
	if isNoise(set, []float64{0}) {
		t.Error("the logistic map was taken for noise")
	}
}

func TestAColumnOfNoiseIsNamedAndPasses(t *testing.T) {
	random := seeded(0)
	set := logOf("x y hum", "", 600, func(t float64) []float64 { return []float64{math.Cos(5 * t), math.Sin(5 * t), random.NormFloat64()} })
	v := verdictOn(t, linearMap(t, set), set)
	if !v.Passed || !slices.Equal(v.Unlearned, []string{"hum"}) || len(v.LikelyInputs) > 0 || len(v.Warnings) != 1 {
		t.Errorf("%+v", v)
	}
}

func TestAnUnnamedInputFailsWithItsFlag(t *testing.T) {
	set := lag("temp heater(W)", "", 800, 0.95, 1, 0, 0)
	v := verdictOn(t, linearMap(t, set), set)
	if v.Passed || v.Cause != UnnamedInput || !slices.Equal(v.LikelyInputs, []string{"heater(W)"}) || !strings.HasSuffix(v.Advice, "--inputs 'heater(W)'") {
		t.Errorf("%+v", v)
	}
}

func TestAnInputThatNeverVariedIsNamed(t *testing.T) {
	set := lag("temp", "heater", 200, 0.97, 1, 0, 1)
	v := verdictOn(t, linearMap(t, set), set)
	if !v.Passed || !slices.Equal(v.ConstantInputs, []string{"heater"}) || !strings.Contains(v.Warnings[0], "effect cannot be learned") {
		t.Errorf("%+v", v)
	}
}

func TestAFewRowsAreTooLittleData(t *testing.T) {
	set := walk(3, 30)
	if v := verdictOn(t, linearMap(t, set), set); v.Passed || v.Cause != TooLittleData {
		t.Errorf("%+v", v)
	}
}

func TestAModelOfOnlyItsTrainingRunsFails(t *testing.T) {
	set := plane(slices.Repeat([]dataset.Run{circle(200, 2*math.Pi)}, 7)...)
	set.Runs[3] = circle(200, 10*math.Pi) // the one that is held out
	if v := verdictOn(t, circling(t), set); v.Passed || v.Cause != TooLittleData {
		t.Errorf("%+v", v)
	}
}
