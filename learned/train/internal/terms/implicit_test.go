package terms

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
)

// The slow x′ = −x² and the fast y′ = −k·y + (k·x − x²) have x = x₀/(1 + x₀·t), y = x + (y₀ − x₀)·exp(−k·t).
func TestAStiffFlowIsRightOverSevenDecades(t *testing.T) {
	const k = 2000
	exact := func(x0, y0 float64) func(float64) []float64 {
		return func(t float64) []float64 {
			x := x0 / (1 + x0*t)
			return []float64{x, x + (y0-x0)*math.Exp(-k*t)}
		}
	}
	times := func(i int) float64 { return 1e-5 * (math.Pow(10, float64(i)/14) - 1) }
	var runs []dataset.Run
	for _, start := range [][2]float64{{0.5, 2}, {1, 0}, {2, 0.5}} {
		runs = append(runs, recipetest.Logged(99, 0, times, exact(start[0], start[1])))
	}
	e := fitted(t, "x y", "", runs...)
	truth := exact(1.3, 0.2)
	start := recipetest.Logged(1, 0, times, truth)
	for _, time := range []float64{1e-4, 1e-3, 0.1, 3, 100} {
		for steps, share := range map[int]float64{1: 0.02, 50: 2e-3} {
			got := recipetest.CarriedOn(t, e.Built, start, steps, time/float64(steps))
			for o, want := range truth(time) {
				recipetest.WantNear(t, fmt.Sprintf("with %s, output %d after %g s in %d steps", e.Detail, o, time, steps), got[o], want, share*want)
			}
		}
	}
}

// In Robertson's kinetics the terms of B′ all but cancel after the first hundredth of a second, so
// noise hides them unless the early rows count.
func TestRobertsonsKineticsAreLearnedThroughNoise(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	times := func(i int) float64 { return 1e-4 * (math.Pow(10, float64(i)/12) - 1) }
	reaction := func(rows int, time func(int) float64, amount float64) dataset.Run {
		return solved(rows, time, 1e-4, []float64{amount, 0, 0}, func(s []float64) []float64 {
			slow, back, fast := 0.04*s[0], 1e4*s[1]*s[2], 3e7*s[1]*s[1]
			return []float64{back - slow, slow - back - fast, fast}
		})
	}
	var runs []dataset.Run
	for _, amount := range []float64{0.6, 0.8, 1.2, 1.4} {
		run := reaction(73, times, amount)
		for i := range run.Outputs.Values {
			run.Outputs.Values[i] += []float64{1e-3, 3e-8, 1e-3}[i%3] * rng.NormFloat64()
		}
		runs = append(runs, run)
	}
	e := fitted(t, "A B C", "", runs...)
	truth := reaction(2, recipetest.AtRate(1.0/40), 1)
	got := recipetest.CarriedOn(t, e.Built, truth.Slice(0, 1), 10, 4)
	for o, want := range truth.Outputs.Row(1) {
		recipetest.WantNear(t, fmt.Sprintf("with %s, output %d after 40 s", e.Detail, o), got[o], want, 0.01*want)
	}
}
