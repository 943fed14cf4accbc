package train

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/manifold"
)

// tableSet has a run for each list of rows. They are interval seconds apart, or in no order if that is 0.
func tableSet(interval float64, runs ...[][]float64) dataset.Set {
	var set dataset.Set
	for i := range runs[0][0] {
		set.Outputs = append(set.Outputs, dataset.Column{Name: fmt.Sprint("u", i)})
	}
	for _, rows := range runs {
		run := dataset.Run{Outputs: dataset.Table{Columns: len(rows[0]), Values: slices.Concat(rows...)}}
		for i := 0; interval > 0 && i < len(rows); i++ {
			run.Times = append(run.Times, float64(i)*interval)
		}
		set.Runs = append(set.Runs, run)
	}
	return set
}

func fitSet(t *testing.T, set dataset.Set, model Model, options Options) *learned.Model {
	t.Helper()
	options.Device = "cpu"
	fitted, err := Fit(t.Context(), dataset.HoldOut(set), model, options)
	if err != nil {
		t.Fatal(err)
	}
	return fitted
}

// freeRun is the model's output and state after some steps of its own interval from row.
func freeRun(t *testing.T, model *learned.Model, row []float64, steps int, input []float64) (output, state []float64) {
	t.Helper()
	info, twin := model.Info(), model.NewTwin()
	output, state = make([]float64, info.OutputLen), make([]float64, info.State)
	err := twin.Reset(slices.Concat(row, input))
	for i := 0; i < steps && err == nil; i++ {
		err = twin.Step(info.Interval, input)
	}
	if err != nil || twin.Output(output) != nil || twin.State(state) != nil {
		t.Fatal("the free run failed: ", err)
	}
	return output, state
}

// pulse is a bump at an angle on a ring of 24 points. Few linear modes cannot carry it round.
func pulse(angle float64) []float64 {
	row := make([]float64, 24)
	for i := range row {
		row[i] = math.Exp(2 * (math.Cos(2*math.Pi*float64(i)/24-angle) - 1))
	}
	return row
}

func TestVAELearnsATravellingPulseOnACircle(t *testing.T) {
	const speed, interval = 2.0, 0.1
	var rows [][]float64
	for i := range 400 {
		rows = append(rows, pulse(speed*interval*float64(i)))
	}
	model := fitSet(t, tableSet(interval, rows), Model{Dynamics: linearDynamics, LatentSpace: LatentSpace{Manifold: "circle"}}, Options{Effort: 0.1})
	if output, _ := freeRun(t, model, pulse(1), 20, nil); floats.Distance(output, pulse(1+20*speed*interval), math.Inf(1)) > 0.03 {
		t.Errorf("after 20 steps the pulse is %.2f", output)
	}
	if _, state := freeRun(t, model, pulse(1), 100_000, nil); math.Abs(floats.Norm(state, 2)-1) > 1e-6 {
		t.Errorf("the state %v has left the circle", state)
	}
}

func TestLinearVAELearnsTheRateOfDecay(t *testing.T) {
	const rate, interval = 0.8, 0.25
	rng := rand.New(rand.NewPCG(1, 2))
	field := func(a, b, time float64) []float64 {
		a, b = a*math.Exp(-rate*time), b*math.Exp(-rate*time)
		return []float64{5 + a, 5 + a + b, 5 + b}
	}
	runs := make([][][]float64, 70)
	for i := range runs {
		a, b := rng.NormFloat64(), rng.NormFloat64()
		for k := range 6 {
			runs[i] = append(runs[i], field(a, b, float64(k)*interval))
		}
	}
	model := fitSet(t, tableSet(interval, runs...),
		Model{Encoder: linearVAEEncoder, Dynamics: decayDynamics, LatentSpace: LatentSpace{Latent: 2}}, Options{Effort: 0.4})
	if output, _ := freeRun(t, model, field(1, -2, 0), 8, nil); !floats.EqualApprox(output, field(1, -2, 8*interval), 2e-3) {
		t.Errorf("the forecast is %v, want %v", output, field(1, -2, 8*interval))
	}
}

func TestVAEWindsOnceRoundAUsersCloud(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	points := noisySamples(manifold.Sphere(1), 400, 0, rng)
	for _, p := range points {
		p[0], p[1] = 1000+50*p[0], 50*p[1]
	}
	rows := make([][]float64, 700)
	for i := range rows {
		rows[i] = pulse(2 * math.Pi * rng.Float64())
	}
	model := fitSet(t, tableSet(0, rows), Model{LatentSpace: LatentSpace{CloudPoints: points}}, Options{Effort: 0.1})
	turned, last := 0.0, 0.0
	for i := range 101 {
		row := pulse(2 * math.Pi * float64(i) / 100)
		output, code := freeRun(t, model, row, 0, nil)
		if math.Abs(math.Hypot(code[0]-1000, code[1])-50) > 0.05 || floats.Distance(output, row, math.Inf(1)) > 0.02 {
			t.Fatalf("pulse %d has code %v and decodes to %.2f", i, code, output)
		}
		angle := math.Atan2(code[1], code[0]-1000)
		if i > 0 {
			turned += math.Abs(math.Remainder(angle-last, 2*math.Pi))
		}
		last = angle
	}
	if math.Abs(turned-2*math.Pi) > 0.01 {
		t.Errorf("the code turns through %g rad", turned)
	}
}

func TestTornVAEStartsAgainAndSaysSo(t *testing.T) {
	// No map from a circle covers a sphere without folding it.
	rows := noisySamples(manifold.Sphere(2), 280, 0, rand.New(rand.NewPCG(5, 6)))
	var notes string
	fitSet(t, tableSet(0, rows), Model{LatentSpace: LatentSpace{Manifold: "circle"}}, Options{Effort: 0.01, Progress: func(p Progress) { notes += p.Note }})
	if !strings.Contains(notes, "starting again") || !strings.Contains(notes, "another manifold may suit") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestVAELearnsTheVarianceOfTheNoise(t *testing.T) {
	const noise = 0.1
	rng := rand.New(rand.NewPCG(7, 8))
	rows := make([][]float64, 2000)
	for i := range rows {
		rows[i] = slices.Repeat([]float64{rng.NormFloat64()}, 12)
		for k := range rows[i] {
			rows[i][k] += noise * rng.NormFloat64()
		}
	}
	// With γ = 0 the loss is the evidence lower bound, whose linear optimum is probabilistic PCA.
	j, err := newJob(t.Context(), dataset.HoldOut(tableSet(0, rows)), Model{VAE: VAE{LearnVariances: true, Gamma: new(0.0)}}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	data, err := readSnapshots(j)
	if err != nil {
		t.Fatal(err)
	}
	d, _ := design{encoderKind: linearVAEEncoder}.on(LatentSpace{Latent: 1})
	v, err := newVAE(j, data, d)
	if err != nil {
		t.Fatal(err)
	}
	var last []float32
	if err := v.learn(j, "", 1, func(float64) { last = slices.Clone(v.likelihood.LogSigma.Values) }); err != nil {
		t.Fatal(err)
	}
	for i, unit := range data.units() {
		if sigma := unit * math.Exp(float64(last[i])); math.Abs(sigma/noise-1) > 0.15 {
			t.Errorf("column %d has σ = %g, want %g", i, sigma, noise)
		}
	}
}

func TestUnusableLatentSettingsAreRefused(t *testing.T) {
	rows := noisySamples(manifold.Sphere(1), 100, 0, rand.New(rand.NewPCG(1, 2)))
	space := func(l LatentSpace) Model { return Model{LatentSpace: l} }
	for want, model := range map[string]Model{
		`"donut" is unknown`:  space(LatentSpace{Manifold: "donut"}),
		"has 4 coordinates":   space(LatentSpace{Manifold: "torus", Latent: 2}),
		"name its table":      space(LatentSpace{Manifold: "cloud"}),
		"but the manifold is": space(LatentSpace{Manifold: "torus", Cloud: "c.csv"}),
		"c.csv: the cloud is": space(LatentSpace{Cloud: "c.csv", CloudPoints: rows[:5]}),
		"but latent is 3":     space(LatentSpace{CloudPoints: rows, Latent: 3}),
		"nothing can decay":   {Dynamics: decayDynamics, LatentSpace: LatentSpace{Manifold: "circle"}},
		"has no manifold":     {Encoder: dmdEncoder, LatentSpace: LatentSpace{Manifold: "circle"}},
		"only 2 modes":        {Encoder: dmdEncoder, LatentSpace: LatentSpace{Latent: 3}},
		"beta is -1":          {VAE: VAE{Beta: new(-1.0)}},
		"layers is [0]":       {VAE: VAE{Layers: []int{0}}},
	} {
		_, err := Fit(t.Context(), dataset.HoldOut(tableSet(1, rows)), model, Options{Device: "cpu"})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}
