package vae

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
	"github.com/doppel/doppel/learned/train/internal/reduction"
)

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
	j := recipe.NewJob(t.Context(), dataset.HoldOut(recipetest.TableSet(0, rows)), &fit.Trainer{Effort: 1}, recipe.Watchers{})
	data, err := reduction.Read(j, "")
	if err != nil {
		t.Fatal(err)
	}
	d, _ := design{encoderKind: LinearName, settings: Settings{LearnVariances: true, Gamma: new(0.0)}}.on(LatentSpace{Latent: 1})
	v, err := newVAE(j, data, d)
	if err != nil {
		t.Fatal(err)
	}
	var last []float32
	if err := v.learn(j, "", 1, func(float64) { last = slices.Clone(v.likelihood.LogSigma.Values) }); err != nil {
		t.Fatal(err)
	}
	for i, c := range data.Header.Outputs {
		if sigma := c.Scale * math.Exp(float64(last[i])); math.Abs(sigma/noise-1) > 0.15 {
			t.Errorf("column %d has σ = %g, want %g", i, sigma, noise)
		}
	}
}

func TestCodesAreHandedBackWhereTheyAreFreeToMove(t *testing.T) {
	run := recipetest.Logged(100, 1, recipetest.AtRate(10), func(time float64) []float64 { return append(recipetest.RingDown(time, 1, 0), 7+time) })
	for i := 20; i < 25; i++ {
		run.Outputs.Row(i)[1] = math.NaN()
	}
	data := dataset.HoldOut(dataset.Set{Outputs: []dataset.Column{{Name: "x"}, {Name: "v"}}, Inputs: []dataset.Column{{Name: "u"}}, Runs: []dataset.Run{run}})
	for space, free := range map[string]bool{"R2": true, "circle": false} {
		o := Options{Encoder: LinearName, Dynamics: dynamics.LinearKind, LatentSpace: LatentSpace{Manifold: space}}
		d, err := Fit(recipe.NewJob(t.Context(), data, &fit.Trainer{Effort: 1e-3}, recipe.Watchers{}), o)
		if err != nil {
			t.Fatal(err)
		}
		if model, err := d.Build(); err != nil || (d.Codes != nil) != free {
			t.Errorf("%s: there are codes: %v; the error is %v", space, d.Codes != nil, err)
		} else if free {
			recipetest.WantCodes(t, model, data, d.Codes)
		}
	}
}
