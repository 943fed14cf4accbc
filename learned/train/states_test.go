package train

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// logged is a run of rows at the given times. The last inputs values of a row are inputs.
func logged(rows, inputs int, time func(i int) float64, row func(t float64) []float64) dataset.Run {
	var run dataset.Run
	for i := range rows {
		values := row(time(i))
		outputs := len(values) - inputs
		run.Times = append(run.Times, time(i))
		run.Outputs = dataset.Table{Columns: outputs, Values: append(run.Outputs.Values, values[:outputs]...)}
		run.Inputs = dataset.Table{Columns: inputs, Values: append(run.Inputs.Values, values[outputs:]...)}
	}
	return run
}

func atRate(rate float64) func(int) float64 { return func(i int) float64 { return float64(i) / rate } }

// ringDown is the position and rate of x″ + 0.2·x′ + 9.01·x = 0.
func ringDown(t, amplitude, phase float64) []float64 {
	sin, cos := math.Sincos(3*t + phase)
	size := amplitude * math.Exp(-0.1*t)
	return []float64{size * cos, -size * (0.1*cos + 3*sin)}
}

// fitLogs trains briefly, and returns the model and its notes.
func fitLogs(t *testing.T, set dataset.Set, effort float64) (*learned.Model, string) {
	t.Helper()
	var notes strings.Builder
	options := Options{Effort: effort, Device: "cpu", Progress: func(p Progress) { notes.WriteString(p.Note) }}
	model, err := Fit(t.Context(), dataset.HoldOut(set), Model{}, options)
	if err != nil {
		t.Fatal(err)
	}
	return model, notes.String()
}

// carriedOn follows a history, and gives the outputs after steps of dt under one input.
func carriedOn(t *testing.T, model *learned.Model, history dataset.Run, steps int, dt float64, input ...float64) []float64 {
	t.Helper()
	twin, output := model.NewTwin(), make([]float64, history.Outputs.Columns)
	err := twin.Follow(history)
	for i := 0; i < steps && err == nil; i++ {
		err = twin.Step(dt, input)
	}
	if err != nil {
		t.Fatal(err)
	}
	twin.Output(output)
	return output
}

func wantNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.6g, want %.6g ± %.2g", what, got, want, tolerance)
	}
}

func TestMessyLogsGiveTheOscillator(t *testing.T) {
	const metre, speed = 1e-6, 1e6
	rng := rand.New(rand.NewPCG(1, 0))
	row := func(amplitude, gaps float64) func(float64) []float64 {
		return func(time float64) []float64 {
			x := ringDown(time, amplitude, amplitude)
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
			logged(2000, 0, func(i int) float64 { return (float64(i) + 0.4*rng.Float64()) / 200 }, row(1, 0.2)),
			logged(60, 0, atRate(5), row(2, 0.1)),
		},
	}
	model, _ := fitLogs(t, set, 0.2)
	if info := model.Info(); info.MinHistory != 1 || info.State != 3 {
		t.Fatalf("the state has %d numbers and needs %d rows, want 3 and 1", info.State, info.MinHistory)
	}
	start := logged(1, 0, atRate(1), row(1.5, 0))
	slow, fast := carriedOn(t, model, start, 180, 1.0/60), carriedOn(t, model, start, 3000, 1e-3)
	wantNear(t, "v at 60 Hz", slow[1]/speed, ringDown(3, 1.5, 1.5)[1], 0.05)
	wantNear(t, "x at 60 Hz", (slow[0]-5e-4)/metre, ringDown(3, 1.5, 1.5)[0], 0.02)
	wantNear(t, "x at 1 kHz", fast[0]/metre, slow[0]/metre, 1e-3)
	wantNear(t, "the constant", slow[2], 7, 0)

	far := carriedOn(t, model, logged(1, 0, atRate(1), row(300, 0)), 100_000, 0.1)
	wantNear(t, "x long after a start far outside the data", (far[0]-5e-4)/metre, 0, 20)
}

func TestPositionsAloneGetAHiddenRate(t *testing.T) {
	position := func(amplitude float64) func(float64) []float64 {
		return func(time float64) []float64 { return ringDown(time, amplitude, amplitude)[:1] }
	}
	set := dataset.Set{Outputs: []dataset.Column{{Name: "x"}}, Runs: []dataset.Run{logged(400, 0, atRate(30), position(0.2))}}
	model, notes := fitLogs(t, set, 0.2)
	if info := model.Info(); info.State != 2 || info.MinHistory != 2 || !strings.Contains(notes, "a start needs 2") {
		t.Fatalf("the state has %d numbers and needs %d rows, with the notes %q", info.State, info.MinHistory, notes)
	}
	wantNear(t, "x", carriedOn(t, model, logged(2, 0, atRate(30), position(0.15)), 59, 1.0/30)[0], position(0.15)(2)[0], 2e-3)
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
		model, _ := fitLogs(t, dataset.Set{Outputs: []dataset.Column{column}, Runs: []dataset.Run{logged(600, 0, atRate(20), row)}}, 0.1)
		later := logged(2, 0, func(i int) float64 { return 100 + float64(i)/20 }, row)
		wantNear(t, column.Name, carriedOn(t, model, later, 199, 0.05)[0], row(110)[0], 3)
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
	run := logged(3000, 1, atRate(4), func(time float64) []float64 {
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
	wantNear(t, "y", carriedOn(t, model, run, 16, 0.25, u)[0], y, 0.02)
}

func TestTableTrainingRepeatsAndCanBeStopped(t *testing.T) {
	set := dataset.Set{
		Outputs: []dataset.Column{{Name: "x"}, {Name: "v", RateOf: "x", RateGain: 1}},
		Runs:    []dataset.Run{logged(30, 0, atRate(10), func(time float64) []float64 { return ringDown(time, 0.1, 0) })},
	}
	var files [2]bytes.Buffer
	for i := range files {
		model, _ := fitLogs(t, set, 0.02)
		if _, err := model.WriteTo(&files[i]); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(files[0].Bytes(), files[1].Bytes()) {
		t.Error("one seed gave two models")
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if model, err := Fit(ctx, dataset.HoldOut(set), Model{}, Options{Device: "cpu"}); model == nil || !errors.Is(err, context.Canceled) {
		t.Errorf("a stopped training gave the model %v and the error %v", model, err)
	}
	set.Runs[0] = set.Runs[0].Slice(0, 12)
	if _, err := Fit(t.Context(), dataset.HoldOut(set), Model{}, Options{Device: "cpu"}); err == nil || !strings.Contains(err.Error(), "too short") {
		t.Errorf("12 rows gave the error %v", err)
	}
}

func TestInputLineHasTheInputsMeanAndMoment(t *testing.T) {
	// A unit step halfway has the mean 1/2 and the first moment 1/8, as has a line that rises by 3/2.
	run := logged(5, 1, atRate(4), func(time float64) []float64 { return []float64{0, math.Floor(time + 0.5)} })
	mean, rise := inputLine(run, 0, 0, 4)
	wantNear(t, "the mean", mean, 0.5, 1e-12)
	wantNear(t, "the rise", rise, 1.5, 1e-12)
}

func signalSet(rows int, rate float64, signal func(t float64) float64) dataset.Set {
	run := logged(rows, 0, atRate(rate), func(t float64) []float64 { return []float64{signal(t)} })
	return dataset.Set{Outputs: make([]dataset.Column, 1), Runs: []dataset.Run{run}}
}

func TestAFewShortLogsOfAStillRigAreLearned(t *testing.T) {
	set := signalSet(10, 1, func(float64) float64 { return 4 })
	set.Runs = append(set.Runs, set.Runs[0], set.Runs[0])
	model, _ := fitLogs(t, set, 0.02)
	wantNear(t, "the output", carriedOn(t, model, set.Runs[0], 100, 1)[0], 4, 0)
}

func TestCommitteeMovesAtItsMembersMeanRate(t *testing.T) {
	// Member k has y′ = k·h and h′ = 0, with an h of its own.
	var committee nets.Committee
	for k := range 2 {
		free := nets.Coordinate{Pace: 1, Low: -100, High: 100}
		p := nets.NewPlant([]nets.Coordinate{free, free}, 1, 0, 1)
		p.Sum.Matrix.Values[2] = float32(k + 1)
		committee = append(committee, p)
	}
	step, err := fit.Compile(nil, func(s *nets.Scope, args []*graph.Node) []*graph.Node {
		return []*graph.Node{committee.Step(s, args[0], s.Row([]float32{1}), nil)}
	}, []int{1, 3})
	if err != nil {
		t.Fatal(err)
	}
	next := step.Call([]float32{0, 3, 5})
	for i, want := range []float64{(1*3 + 2*5) / 2.0, 3, 5} {
		wantNear(t, "a coordinate", float64(next[i]), want, 1e-5)
	}
}

func TestOnlyAnAbruptLimitIsSaturation(t *testing.T) {
	for name, c := range map[string]struct {
		signal func(t float64) float64
		want   bool
	}{
		"clipped sine":    {func(t float64) float64 { return min(math.Sin(t), 0.7) }, true},
		"quantised sine":  {func(t float64) float64 { return math.Round(10*math.Sin(t)) / 10 }, false},
		"quantised decay": {func(t float64) float64 { return math.Round(1000*math.Exp(-t)) / 1000 }, false},
	} {
		set := signalSet(200, 5, c.signal)
		if got := newGauge(newTracks(set, 0.2, 1000, 1, 1000), 0, set.Outputs[0]).limited(); got != c.want {
			t.Errorf("%s saturates: %v, want %v", name, got, c.want)
		}
	}
}

func TestTracksAreBoundedAndSpreadOverALongLog(t *testing.T) {
	set := signalSet(100_000, 1, func(t float64) float64 { return t })
	tracks := newTracks(set, 2, 100, 8, 1000)
	knots := set.With(knownRuns(tracks, 0)).Len()
	if last := tracks[len(tracks)-1]; knots > 1100 || knots < 800 || last.Times[0] < 90_000 {
		t.Errorf("the tracks have %d knots, and the last begins at %v s", knots, last.Times[0])
	}
}
