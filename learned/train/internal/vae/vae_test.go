package vae_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/manifold"
	"github.com/doppel/doppel/learned/train"
	"github.com/doppel/doppel/learned/train/internal/dmd"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
	"github.com/doppel/doppel/learned/train/internal/traintest"
	"github.com/doppel/doppel/learned/train/internal/vae"
)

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
	model := traintest.Fit(t, recipetest.TableSet(interval, rows), train.Model{Dynamics: dynamics.LinearKind, LatentSpace: vae.LatentSpace{Manifold: "circle"}}, train.Options{Effort: 0.1})
	if output, _ := recipetest.FreeRun(t, model, pulse(1), 20, nil); floats.Distance(output, pulse(1+20*speed*interval), math.Inf(1)) > 0.03 {
		t.Errorf("after 20 steps the pulse is %.2f", output)
	}
	if _, state := recipetest.FreeRun(t, model, pulse(1), 100_000, nil); math.Abs(floats.Norm(state, 2)-1) > 1e-6 {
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
	model := traintest.Fit(t, recipetest.TableSet(interval, runs...),
		train.Model{Encoder: vae.LinearName, Dynamics: dynamics.DecayKind, LatentSpace: vae.LatentSpace{Latent: 2}}, train.Options{Effort: 0.4})
	if output, _ := recipetest.FreeRun(t, model, field(1, -2, 0), 8, nil); !floats.EqualApprox(output, field(1, -2, 8*interval), 2e-3) {
		t.Errorf("the forecast is %v, want %v", output, field(1, -2, 8*interval))
	}
}

func TestVAEWindsOnceRoundAUsersCloud(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	points := recipetest.NoisySamples(manifold.Sphere(1), 400, 0, rng)
	for _, p := range points {
		p[0], p[1] = 1000+50*p[0], 50*p[1]
	}
	rows := make([][]float64, 700)
	for i := range rows {
		rows[i] = pulse(2 * math.Pi * rng.Float64())
	}
	model := traintest.Fit(t, recipetest.TableSet(0, rows), train.Model{LatentSpace: vae.LatentSpace{CloudPoints: points}}, train.Options{Effort: 0.1})
	turned, last := 0.0, 0.0
	for i := range 101 {
		row := pulse(2 * math.Pi * float64(i) / 100)
		output, code := recipetest.FreeRun(t, model, row, 0, nil)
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
	rows := recipetest.NoisySamples(manifold.Sphere(2), 280, 0, rand.New(rand.NewPCG(5, 6)))
	var notes string
	traintest.Fit(t, recipetest.TableSet(0, rows), train.Model{LatentSpace: vae.LatentSpace{Manifold: "circle"}}, train.Options{Effort: 0.01, Progress: func(p train.Progress) { notes += p.Note }})
	if !strings.Contains(notes, "starting again") || !strings.Contains(notes, "another manifold may suit") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestUnusableLatentSettingsAreRefused(t *testing.T) {
	rows := recipetest.NoisySamples(manifold.Sphere(1), 100, 0, rand.New(rand.NewPCG(1, 2)))
	space := func(l vae.LatentSpace) train.Model { return train.Model{LatentSpace: l} }
	for want, model := range map[string]train.Model{
		`"donut" is unknown`:  space(vae.LatentSpace{Manifold: "donut"}),
		"has 4 coordinates":   space(vae.LatentSpace{Manifold: "torus", Latent: 2}),
		"name its table":      space(vae.LatentSpace{Manifold: "cloud"}),
		"but the manifold is": space(vae.LatentSpace{Manifold: "torus", Cloud: "c.csv"}),
		"c.csv: the cloud is": space(vae.LatentSpace{Cloud: "c.csv", CloudPoints: rows[:5]}),
		"but latent is 3":     space(vae.LatentSpace{CloudPoints: rows, Latent: 3}),
		"nothing can decay":   {Dynamics: dynamics.DecayKind, LatentSpace: vae.LatentSpace{Manifold: "circle"}},
		"no use for manifold": {Encoder: dmd.Name, LatentSpace: vae.LatentSpace{Manifold: "circle"}},
		"only 2 modes":        {Encoder: dmd.Name, LatentSpace: vae.LatentSpace{Latent: 3}},
		"beta is -1":          {VAE: train.VAE{Beta: new(-1.0)}},
		"layers is [0]":       {VAE: train.VAE{Layers: []int{0}}},
	} {
		_, err := train.Fit(t.Context(), dataset.HoldOut(recipetest.TableSet(1, rows)), model, train.Options{Device: "cpu"})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}
