package plant_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

// fitLogs trains briefly, and returns the model and its notes.
func fitLogs(t *testing.T, set dataset.Set, effort float64) (*learned.Model, string) {
	t.Helper()
	var notes strings.Builder
	options := train.Options{Effort: effort, Device: "cpu", Progress: func(p train.Progress) { notes.WriteString(p.Note) }}
	model, err := train.Fit(t.Context(), dataset.HoldOut(set), train.Model{Dynamics: "plant"}, options)
	if err != nil {
		t.Fatal(err)
	}
	return model, notes.String()
}

func TestMessyLogsGiveTheOscillator(t *testing.T) {
	const metre, speed = 1e-6, 1e6
	rng := rand.New(rand.NewPCG(1, 0))
	row := func(amplitude, gaps float64) func(float64) []float64 {
		return func(time float64) []float64 {
			x := recipetest.RingDown(time, amplitude, amplitude)
			values := []float64{5e-4 + metre*x[0], speed * x[1], 7}
			if rng.Float64() < gaps {
				values[rng.IntN(3)] = math.NaN()
			}
			return values
		}
	}
	set := dataset.Set{
		Outputs: []dataset.Column{{Name: "x"}, {Name: "v", RateOf: "x", RateGain: metre / speed}, {Name: "constant"}},
		Runs: []dataset.Run{
			recipetest.Logged(2000, 0, func(i int) float64 { return (float64(i) + 0.4*rng.Float64()) / 200 }, row(1, 0.2)),
			recipetest.Logged(60, 0, recipetest.AtRate(5), row(2, 0.1)),
		},
	}
	model, _ := fitLogs(t, set, 0.2)
	if info := model.Info(); info.MinHistory != 1 || info.State != 3 {
		t.Fatalf("the state has %d numbers and needs %d rows, want 3 and 1", info.State, info.MinHistory)
	}
	start := recipetest.Logged(1, 0, recipetest.AtRate(1), row(1.5, 0))
	slow, fast := recipetest.CarriedOn(t, model, start, 180, 1.0/60), recipetest.CarriedOn(t, model, start, 3000, 1e-3)
	recipetest.WantNear(t, "v at 60 Hz", slow[1]/speed, recipetest.RingDown(3, 1.5, 1.5)[1], 0.05)
	recipetest.WantNear(t, "x at 60 Hz", (slow[0]-5e-4)/metre, recipetest.RingDown(3, 1.5, 1.5)[0], 0.02)
	recipetest.WantNear(t, "x at 1 kHz", fast[0]/metre, slow[0]/metre, 1e-3)
	recipetest.WantNear(t, "the constant", slow[2], 7, 0)

	far := recipetest.CarriedOn(t, model, recipetest.Logged(1, 0, recipetest.AtRate(1), row(300, 0)), 100_000, 0.1)
	recipetest.WantNear(t, "x long after a start far outside the data", (far[0]-5e-4)/metre, 0, 20)
}

func TestPositionsAloneGetAHiddenRate(t *testing.T) {
	position := func(amplitude float64) func(float64) []float64 {
		return func(time float64) []float64 { return recipetest.RingDown(time, amplitude, amplitude)[:1] }
	}
	set := dataset.Set{Outputs: []dataset.Column{{Name: "x"}}, Runs: []dataset.Run{recipetest.Logged(400, 0, recipetest.AtRate(30), position(0.2))}}
	model, notes := fitLogs(t, set, 0.2)
	if info := model.Info(); info.State != 2 || info.MinHistory != 2 || !strings.Contains(notes, "a start needs 2") {
		t.Fatalf("the state has %d numbers and needs %d rows, with the notes %q", info.State, info.MinHistory, notes)
	}
	recipetest.WantNear(t, "x", recipetest.CarriedOn(t, model, recipetest.Logged(2, 0, recipetest.AtRate(30), position(0.15)), 59, 1.0/30)[0], position(0.15)(2)[0], 2e-3)
}

func TestAShortLogEndsInAnEnsembleOfAllItsRows(t *testing.T) {
	// A tank drains through an orifice, which no term of a plant describes, and fills from a lag that is in no column.
	set := recipetest.Driven(recipetest.Levels(1, 300, 30), 0.01, func(u []float64) (levels []float64) {
		upper, lower := 1.0, 1.0
		for _, u := range u {
			levels = append(levels, lower)
			upper, lower = upper+0.15*(1+0.9*math.Tanh(2*u)-upper), lower+0.2*(upper-math.Sqrt(lower))
		}
		return levels
	})
	var one *learned.Model
	options := train.Options{Effort: 0.1, Device: "cpu", BeforeRefit: func(m *learned.Model) { one = m }}
	mean, err := train.Fit(t.Context(), dataset.HoldOut(set), train.Model{Dynamics: "plant"}, options)
	if err != nil || one == nil {
		t.Fatalf("there was no last fit: %v", err)
	}
	if got, alone := recipetest.FreeRunError(t, mean, set.Runs[0], 20), recipetest.FreeRunError(t, one, set.Runs[0], 20); got > alone {
		t.Errorf("the ensemble's error is %.3g, and one plant's %.3g", got, alone)
	}
}

func TestOverdampedAngleRepeatsWithEachTurn(t *testing.T) {
	// θ′ = 2 + cos θ has tan(θ/2) = √3·tan(√3·t/2), and so repeats after 2π/√3 s.
	degrees := func(time float64) float64 {
		phase := math.Sqrt(3) * time / 2
		return 360 * (math.Atan(math.Sqrt(3)*math.Tan(phase))/math.Pi + math.Round(phase/math.Pi))
	}
	for _, column := range []dataset.Column{{Name: "unwrapped"}, {Name: "wrapped", Period: 360, Wraps: true}} {
		row := func(time float64) []float64 {
			if column.Wraps {
				return []float64{math.Mod(degrees(time), 360)}
			}
			return []float64{degrees(time)}
		}
		model, _ := fitLogs(t, dataset.Set{Outputs: []dataset.Column{column}, Runs: []dataset.Run{recipetest.Logged(600, 0, recipetest.AtRate(20), row)}}, 0.1)
		later := recipetest.Logged(2, 0, func(i int) float64 { return 100 + float64(i)/20 }, row)
		recipetest.WantNear(t, column.Name, recipetest.CarriedOn(t, model, later, 199, 0.05)[0], row(110)[0], 3)
	}
}

func TestHiddenLagIsFoundFromHistory(t *testing.T) {
	// Two lags in series, h′ = (u − h)/4 and y′ = (h − y)/2, stepped exactly. Only y is logged.
	rng := rand.New(rand.NewPCG(2, 0))
	var h, y, u float64
	advance := func(dt float64) {
		slow, fast := math.Exp(-dt/4), math.Exp(-dt/2)
		h, y = u+(h-u)*slow, u+2*(h-u)*(slow-fast)+(y-u)*fast
	}
	run := recipetest.Logged(3000, 1, recipetest.AtRate(4), func(time float64) []float64 {
		if advance(0.25); math.Mod(time, 3) == 0 {
			u = rng.NormFloat64()
		}
		return []float64{y + 0.002*rng.NormFloat64(), u}
	})
	set := dataset.Set{Outputs: []dataset.Column{{Name: "y"}}, Inputs: []dataset.Column{{Name: "u"}}, Runs: []dataset.Run{run.Slice(0, 2900)}}
	model, _ := fitLogs(t, set, 0.1)
	if info := model.Info(); info.State == info.Code {
		t.Fatal("the state has nothing hidden")
	}
	u = 1
	advance(4)
	recipetest.WantNear(t, "y", recipetest.CarriedOn(t, model, run, 16, 0.25, u)[0], y, 0.02)
}

func TestTableTrainingRepeatsAndCanBeStopped(t *testing.T) {
	set := dataset.Set{
		Outputs: []dataset.Column{{Name: "x"}, {Name: "v", RateOf: "x", RateGain: 1}},
		Runs:    []dataset.Run{recipetest.Logged(30, 0, recipetest.AtRate(10), func(time float64) []float64 { return recipetest.RingDown(time, 0.1, 0) })},
	}
	var files [2]bytes.Buffer
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for i := range files {
		runtime.GOMAXPROCS(i + 1)
		model, _ := fitLogs(t, set, 0.02)
		if _, err := model.WriteTo(&files[i]); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(files[0].Bytes(), files[1].Bytes()) {
		t.Error("one seed gave one model on one core, and another on two")
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if model, err := train.Fit(ctx, dataset.HoldOut(set), train.Model{Dynamics: "plant"}, train.Options{Device: "cpu"}); model == nil || !errors.Is(err, context.Canceled) {
		t.Errorf("a stopped training gave the model %v and the error %v", model, err)
	}
	set.Runs[0] = set.Runs[0].Slice(0, 12)
	if _, err := train.Fit(t.Context(), dataset.HoldOut(set), train.Model{Dynamics: "plant"}, train.Options{Device: "cpu"}); err == nil || !strings.Contains(err.Error(), "too short") {
		t.Errorf("12 rows gave the error %v", err)
	}
}

func TestAFewShortLogsOfAStillRigAreLearned(t *testing.T) {
	set := recipetest.SignalSet(10, 1, func(float64) float64 { return 4 })
	set.Runs = append(set.Runs, set.Runs[0], set.Runs[0])
	model, _ := fitLogs(t, set, 0.02)
	recipetest.WantNear(t, "the output", recipetest.CarriedOn(t, model, set.Runs[0], 100, 1)[0], 4, 0)
}

func TestSlowRowsAfterABurstAreLearnedFrom(t *testing.T) {
	// The burst shows only the fast part of the warming. Most of the rise comes between the slow rows.
	warming := func(time float64) []float64 {
		return []float64{60 - 10*math.Exp(-time/2) - 30*math.Exp(-time/40)}
	}
	times := func(i int) float64 { return float64(min(i, 200))/20 + float64(max(0, i-200))*2 }
	run := recipetest.Logged(280, 0, times, warming)
	model, _ := fitLogs(t, dataset.Set{Outputs: []dataset.Column{{Name: "temp"}}, Runs: []dataset.Run{run}}, 0.05)
	recipetest.WantNear(t, "temp", recipetest.CarriedOn(t, model, run.Slice(0, 21), 169, 1)[0], warming(170)[0], 0.5)
}
