package sim

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/manifold"
)

// The wanted figures are independent Monte Carlo estimates, good to 1.5%.
func TestNoisyPointsHaveTheGoldenErrors(t *testing.T) {
	untouched := manifold.Flat(4)
	for name, c := range map[string]struct {
		clean, noisy Sampler
		estimate     manifold.Manifold
		want         float64
	}{
		"arm":             {&ArmPoints{Lengths: []float64{1, 0.5}}, &ArmPoints{[]float64{1, 0.5}, 0.075}, untouched, 0.09504},
		"klein":           {&KleinPoints{A: 1.6, B: 1}, &KleinPoints{1.6, 1, 0.075}, untouched, 0.08016},
		"klein projected": {&KleinPoints{A: 1.6, B: 1}, &KleinPoints{1.6, 1, 0.075}, manifold.Klein{A: 1.6, B: 1}, 0.05352},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		clean, noisy, guess := make([]float64, 4), make([]float64, 4), make([]float64, 4)
		misses, sizes := 0.0, 0.0
		for range 100_000 {
			start := []float64{2 * math.Pi * random.Float64(), 2 * math.Pi * random.Float64()}
			c.clean.Sample(clean, start, random)
			c.noisy.Sample(noisy, start, random)
			c.estimate.Project(guess, noisy)
			misses, sizes = misses+floats.Distance(guess, clean, 2), sizes+floats.Norm(clean, 2)
		}
		if got := misses / sizes; !(math.Abs(got/c.want-1) < 0.015) {
			t.Errorf("%s: the error is %g, want %g", name, got, c.want)
		}
	}
}
