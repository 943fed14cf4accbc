package convae

import (
	"math"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
	"github.com/doppel/doppel/learned/train/internal/rollout"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

func TestCodesAreThoseThatTheModelEmbeds(t *testing.T) {
	data := dataset.HoldOut(recipetest.Orbits())
	d, err := Fit(recipe.NewJob(t.Context(), data, &fit.Trainer{Effort: 0.002}, recipe.Watchers{}), Options{Encoder: PlainName, Dynamics: dynamics.LinearKind, Horizon: 1})
	if err != nil {
		t.Fatal(err)
	}
	model, err := d.Build()
	if err != nil {
		t.Fatal(err)
	}
	recipetest.WantCodes(t, model, data, d.Codes)
}

func TestTheHybridSchemeStepsOneFrameOfSlowMotion(t *testing.T) {
	run := recipetest.Logged(600, 0, recipetest.AtRate(1), func(time float64) []float64 { return []float64{math.Sin(time / 50)} })
	set := dataset.Set{Runs: []dataset.Run{run}}
	for kind, strides := range map[string]bool{dynamics.HybridKind: false, dynamics.NeuralODEKind: true} {
		j := recipe.NewJob(t.Context(), dataset.Split{Train: set, Validation: set}, &fit.Trainer{}, recipe.Watchers{}).Sub("")
		p := sequence.NewPaths(set, &numeric.Table{Width: 1, Floats: numeric.Singles(run.Outputs.Values)}, j.Header("", ""))
		r, err := rollout.New(j, p, p, kind, 8, 1)
		if err != nil || (r.Stride > 1) != strides || (len(j.Notes()) > 0) != strides {
			t.Errorf("%s: got %+v with the notes %q and the error %v", kind, r, j.Notes(), err)
		}
	}
}
