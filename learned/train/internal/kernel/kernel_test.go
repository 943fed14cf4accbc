package kernel_test

import (
	"math"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
	"github.com/doppel/doppel/learned/train/internal/traintest"
)

func TestAMapOfTwoLagsIsLearned(t *testing.T) {
	// This is the first example of Narendra and Parthasarathy (1990), which no short polynomial gives.
	system := func(u []float64) []float64 {
		y := make([]float64, len(u))
		for k := 2; k < len(u); k++ {
			y[k] = y[k-1]*y[k-2]*(y[k-1]+2.5)/(1+y[k-1]*y[k-1]+y[k-2]*y[k-2]) + u[k-1]
		}
		return y
	}
	set, test := recipetest.Driven(recipetest.Levels(1, 1500, 2), 0, system), recipetest.Driven(recipetest.Levels(2, 200, 2), 0, system).Runs[0]
	errorOf := func(m train.Model) float64 {
		return recipetest.FreeRunError(t, traintest.Fit(t, set, m, train.Options{}), test, 8)
	}
	if linear, kernel := errorOf(train.Model{Dynamics: "state-space"}), errorOf(train.Model{Kernel: train.Kernel{Lags: 2}}); !(kernel < math.Min(0.02, linear/10)) {
		t.Errorf("the error is %.2g, and that of a linear model %.2g", kernel, linear)
	}
}

func TestAPolynomialFollowsChaosFromOneCoordinate(t *testing.T) {
	henon := func(start float64, rows int) dataset.Set {
		y := []float64{start, start}
		for k := 2; k < rows+50; k++ {
			y = append(y, 1-1.4*y[k-1]*y[k-1]+0.3*y[k-2])
		}
		return recipetest.SignalSet(rows, 1, func(t float64) float64 { return y[50+int(t)] })
	}
	model := traintest.Fit(t, henon(0, 300), train.Model{Dynamics: "kernel"}, train.Options{})
	// An error grows about 500 times in 15 steps.
	if miss := recipetest.FreeRunError(t, model, henon(0.1, 19).Runs[0], 4); miss > 1e-3 {
		t.Errorf("the error is %.2g", miss)
	}
}
