package network_test

import (
	"math"
	"testing"

	"github.com/doppel/doppel/learned/train"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
	"github.com/doppel/doppel/learned/train/internal/traintest"
)

func TestANetworkLearnsWhatTheLinearModelLeaves(t *testing.T) {
	const noise, delay = 0.002, 6
	// A valve that saturates drives a resonance, after a dead time.
	system := func(u []float64) []float64 {
		y := make([]float64, len(u))
		for k := delay + 1; k < len(u); k++ {
			y[k] = 1.5*y[k-1] - 0.7*y[k-2] + 0.2*math.Tanh(2*u[k-1-delay])
		}
		return y
	}
	set, test := recipetest.Driven(recipetest.Levels(1, 900, 6), noise, system), recipetest.Driven(recipetest.Levels(2, 300, 6), 0, system).Runs[0]
	errorOf := func(dynamics string) float64 {
		return recipetest.FreeRunError(t, traintest.Fit(t, set, train.Model{Dynamics: dynamics}, train.Options{Effort: 0.05}), test, 60)
	}
	if linear, network := errorOf("state-space"), errorOf("network"); !(network < math.Min(noise, linear/20)) {
		t.Errorf("the error is %.2g, and that of the linear model %.2g", network, linear)
	}
}
