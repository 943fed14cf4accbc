package score

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
)

func TestOnlyQuickChangeThatNeverRepeatsIsFlicker(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	wander := func(kept float64) func(int) float64 {
		z := 0.0
		return func(int) float64 {
			z = kept*z + rng.NormFloat64()
			return z
		}
	}
	for name, c := range map[string]struct {
		code func(frame int) float64
		want bool
	}{
		"noise":           {wander(0), true},
		"a flame":         {wander(0.8), true},
		"a slow drift":    {wander(0.999), false},
		"a quick rhythm":  {func(frame int) float64 { return math.Sin(float64(frame)) }, false},
		"a frozen camera": {func(int) float64 { return 1 }, false},
	} {
		run := dataset.Table{Columns: 1}
		for frame := range 600 {
			run.Values = append(run.Values, c.code(frame))
		}
		if got := flickers([]dataset.Table{run}); got != c.want {
			t.Errorf("%s: flickers is %v", name, got)
		}
	}
}
