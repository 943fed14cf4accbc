package convae

import (
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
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
