package terms

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

func TestANoisySwingKeepsItsDecayLongAfterTheLog(t *testing.T) {
	const logged, later = 450, 1200
	truth := solved(logged+later, recipetest.AtRate(30), 1e-3, []float64{0.85, 0}, func(y []float64) []float64 {
		return []float64{y[1], -18*math.Sin(y[0]) - 0.05*y[1]}
	})
	rng, row := rand.New(rand.NewPCG(1, 2)), -1
	run := recipetest.Logged(logged, 0, recipetest.AtRate(30), func(float64) []float64 {
		row++
		return []float64{58*truth.Outputs.Row(row)[0] + 0.1*rng.NormFloat64()}
	})
	e := fitted(t, "arc", "", run)
	if !strings.Contains(e.Detail, "second-order") {
		t.Fatalf("got %s, want a second-order flow", e.Detail)
	}
	var got, want float64
	for step := later - 45; step < later; step++ {
		got = max(got, math.Abs(recipetest.CarriedOn(t, e.Built, run, 1, float64(step)/30)[0]))
		want = max(want, math.Abs(58*truth.Outputs.Row(logged + step - 1)[0]))
	}
	recipetest.WantNear(t, "the swing 40 s on", got, want, 0.03*want)
}

func TestABallInABoxIsLearnedFromItsPlaceAlone(t *testing.T) {
	const parts, rows, ahead = 200, 500, 90
	x, y, vx, vy := 30.0, 14.0, 37.0, 0.0
	truth := recipetest.Logged(rows+ahead, 0, recipetest.AtRate(30), func(float64) []float64 {
		row := []float64{x, y}
		for range parts {
			const h = 1.0 / 30 / parts
			if x += h * vx; x < 6 && vx < 0 || x > 106 && vx > 0 {
				vx *= -0.99
			}
			if y, vy = y+h*vy+250*h*h, vy+500*h; y > 96 && vy > 0 {
				vy *= -0.99
			}
		}
		return row
	})
	rng, run := rand.New(rand.NewPCG(1, 2)), truth.Slice(0, rows)
	run.Outputs = dataset.Table{Columns: 2}
	for _, exact := range truth.Slice(0, rows).Outputs.Values {
		run.Outputs.Values = append(run.Outputs.Values, exact+0.05*rng.NormFloat64())
	}
	e := fitted(t, "x y", "", run)
	if !strings.HasSuffix(e.Detail, "3 walls") {
		t.Fatalf("got %s, want 3 walls", e.Detail)
	}
	for i, got := range recipetest.CarriedOn(t, e.Built, run, ahead, 1.0/30) {
		recipetest.WantNear(t, "the place 3 s on", got, truth.Outputs.Row(rows + ahead - 1)[i], 1.5)
	}
}
