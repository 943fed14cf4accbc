package linkage

import (
	"errors"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

func fitTo(t *testing.T, set dataset.Set) (*recipe.Entry, error) {
	t.Helper()
	data := dataset.HoldOut(set)
	table, err := recipe.NewTable(data, false, 2)
	if err != nil {
		t.Fatal(err)
	}
	return Fit(recipe.NewJob(t.Context(), data, &fit.Trainer{Effort: 1}, recipe.Watchers{}), table)
}

func TestALinkageHoldsForAWiderSwingThanItSaw(t *testing.T) {
	const noise, history, rows = 5e-4, 30, 90
	for detail, m := range map[string]recipetest.Mechanism{"1 bar": recipetest.Crane, "2 bars": recipetest.DoublePendulum} {
		t.Run(detail, func(t *testing.T) {
			e, err := fitTo(t, m.Log(0.4, 0.7, recipetest.Levels(1, 400, 8), noise))
			if err != nil || e.Detail != detail {
				t.Fatalf("got %+v and the error %v", e, err)
			}
			wide := m.Log(0.7, 1.1, make([]float64, rows), 0).Runs[0]
			for i, got := range recipetest.CarriedOn(t, e.Built, wide.Slice(0, history), rows-history, 0.05, 0) {
				recipetest.WantNear(t, "a coordinate 3 s on", got, wide.Outputs.Row(rows - 1)[i], 0.02)
			}
		})
	}
}

func TestPointsThatNoBarJoinsAreRefused(t *testing.T) {
	free := recipetest.Crane
	free.Points = func(x, angle float64) []float64 { return []float64{x, angle} }
	_, err := fitTo(t, free.Log(0.4, 0.7, recipetest.Levels(1, 400, 8), 0))
	if _, unsuited := errors.AsType[recipe.Unsuited](err); !unsuited {
		t.Errorf("got the error %v", err)
	}
}
