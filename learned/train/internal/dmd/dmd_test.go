package dmd_test

import (
	"math"
	"testing"

	"github.com/doppel/doppel/learned/train"
	"github.com/doppel/doppel/learned/train/internal/dmd"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
	"github.com/doppel/doppel/learned/train/internal/traintest"
)

func TestDMDCarriesAnAngleAcrossItsWrap(t *testing.T) {
	rows := make([][]float64, 100)
	for i := range rows {
		rows[i] = []float64{math.Mod(17*float64(i), 360)}
	}
	set := recipetest.TableSet(1, rows)
	set.Outputs[0].Period, set.Outputs[0].Wraps = 360, true
	model := traintest.Fit(t, set, train.Model{Encoder: dmd.Name}, train.Options{})
	if output, _ := recipetest.FreeRun(t, model, []float64{350}, 3, nil); math.Abs(output[0]-41) > 0.01 {
		t.Errorf("the angle is %g, want 41", output[0])
	}
}
