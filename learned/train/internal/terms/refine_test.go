package terms

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

// blurred is a run's first output, with white noise.
func blurred(run dataset.Run, rng *rand.Rand, noise float64) dataset.Run {
	exact := run.Outputs
	run.Outputs = dataset.Table{Columns: 1}
	for k := range exact.Len() {
		run.Outputs.Values = append(run.Outputs.Values, exact.Row(k)[0]+noise*rng.NormFloat64())
	}
	return run
}

func TestDryFrictionIsFoundFromAPositionAlone(t *testing.T) {
	run := solved(500, recipetest.AtRate(20), 1e-3, []float64{1, 0}, func(y []float64) []float64 {
		return []float64{y[1], -9*y[0] - 0.15*math.Copysign(1, y[1])}
	})
	got := force(t, fitted(t, "x", "", blurred(run, rand.New(rand.NewPCG(1, 2)), 0.001)))
	if len(got) != 2 {
		t.Errorf("the force is %v, want a spring and dry friction", got)
	}
	recipetest.WantNear(t, "the stiffness", got["x"], -9, 0.02)
	recipetest.WantNear(t, "the friction", got["sign(x')"], -0.15, 0.005)
}

func TestTheHistoryTellsAStiffnessThatIsInNoColumn(t *testing.T) {
	const history, ahead = 60, 100
	rng := rand.New(rand.NewPCG(1, 2))
	spring := func(stiffness float64) dataset.Run {
		return solved(history+ahead, recipetest.AtRate(20), 1e-3, []float64{1, 0}, func(y []float64) []float64 {
			return []float64{y[1], -stiffness*y[0] - 0.1*y[1]}
		})
	}
	var runs []dataset.Run
	for _, stiffness := range []float64{5, 8, 11, 14} {
		runs = append(runs, blurred(spring(stiffness), rng, 0.002))
	}
	e := fitted(t, "x", "", runs...)
	if !strings.Contains(e.Detail, "hidden constant") {
		t.Fatalf("got %s, want a hidden constant", e.Detail)
	}
	if miss := recipetest.FreeRunError(t, e.Built, blurred(spring(9.5), rng, 0), history); miss > 0.01 {
		t.Errorf("a new spring is missed by %.2g", miss)
	}
}
