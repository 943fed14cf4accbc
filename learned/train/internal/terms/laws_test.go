package terms

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

// force is the coefficients of a second-order flow's acceleration, by their terms' names.
func force(t *testing.T, e *recipe.Entry) map[string]float64 {
	t.Helper()
	law, got := e.Describe(), map[string]float64{}
	if law.Step > 0 || len(law.Equations) != 2 {
		t.Fatalf("the winner is %s", e.Detail)
	}
	for _, term := range law.Equations[1].Terms {
		got[term.Name] = term.Value
	}
	return got
}

func TestAMassDividesTheForce(t *testing.T) {
	var runs []dataset.Run
	for _, mass := range []float64{0.5, 0.8, 1.3, 2, 3} {
		run := solved(150, recipetest.AtRate(20), 1e-3, []float64{1, 0}, func(y []float64) []float64 {
			return []float64{y[1], (-9*y[0] - 0.4*y[1]) / mass}
		})
		run.Inputs = dataset.Table{Columns: 1, Values: slices.Repeat([]float64{mass}, run.Len())}
		runs = append(runs, run)
	}
	got := force(t, fitted(t, "x v", "mass", runs...))
	if len(got) != 2 {
		t.Errorf("the force is %v, want two terms", got)
	}
	recipetest.WantNear(t, "the spring", got["x/mass"], -9, 0.01)
	recipetest.WantNear(t, "the damper", got["v/mass"], -0.4, 0.001)
}

func TestANoisyHardeningSpringIsAFlowAndNotAMap(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	run := solved(600, recipetest.AtRate(25), 1e-3, []float64{1.5, 0}, func(y []float64) []float64 {
		return []float64{y[1], -9*y[0] - 6*math.Pow(y[0], 3) - 0.1*y[1]}
	})
	for i := range run.Outputs.Values {
		run.Outputs.Values[i] += 0.01 * rng.NormFloat64()
	}
	got := force(t, fitted(t, "x v", "", run))
	recipetest.WantNear(t, "the spring", got["x"], -9, 0.1)
	recipetest.WantNear(t, "its hardening", got["x^3"], -6, 0.1)
}
