package train_test

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train"
	"github.com/doppel/doppel/learned/train/internal/recipetest"
	"github.com/doppel/doppel/learned/train/internal/traintest"
)

func TestWideLinearTableGetsAnExactLinearModel(t *testing.T) {
	factor := cmplx.Rect(0.95, 0.3)
	wave := func(amplitude complex128) []float64 {
		row := make([]float64, 32)
		for i := range row {
			row[i] = 7 + real(amplitude*cmplx.Rect(1, 2*math.Pi*float64(i)/32))
		}
		return row
	}
	rng := rand.New(rand.NewPCG(1, 2))
	var rows [][]float64
	pushes := dataset.Table{Columns: 1}
	for amplitude := 1 + 0i; len(rows) < 200; {
		push := rng.NormFloat64()
		rows, pushes.Values = append(rows, wave(amplitude)), append(pushes.Values, push)
		amplitude = factor*amplitude + complex(push, 0)
	}
	for i := range 5 {
		rows[20+i][3] = math.NaN()
	}
	set := recipetest.TableSet(0.5, rows)
	set.Inputs, set.Runs[0].Inputs = []dataset.Column{{Name: "push"}}, pushes
	set.TimeName, set.TimeForm = "clock", "hhmmss"

	model := traintest.Fit(t, set, train.Model{}, train.Options{Effort: 0.02})
	if info := model.Info(); info.Encoder != "pca" || info.Dynamics != "state-space" || info.Code > 3 {
		t.Fatalf("the model is a %s of %d coordinates", info.Encoder, info.Code)
	}
	if info := model.Info(); info.TimeName != set.TimeName || info.TimeForm != set.TimeForm {
		t.Errorf("the model's time is %q, written as %q", info.TimeName, info.TimeForm)
	}
	want := 2i
	for range 30 {
		want = factor*want + 0.5
	}
	if output, _ := recipetest.FreeRun(t, model, wave(2i), 30, []float64{0.5}); !floats.EqualApprox(output, wave(want), 1e-4) {
		t.Errorf("the forecast is %.4f, want %.4f", output, wave(want))
	}
}

// One row of a standing wave does not say which way it is moving, so its code needs a hidden state.
func TestStandingWaveIsForecastFromTwoRows(t *testing.T) {
	rows := make([][]float64, 300)
	for k := range rows {
		for i := range 20 {
			rows[k] = append(rows[k], math.Sin(math.Pi*float64(i+1)/21)*math.Cos(0.3*float64(k)))
		}
	}
	set := recipetest.TableSet(0.1, rows)
	model := traintest.Fit(t, set, train.Model{}, train.Options{Effort: 0.05})
	if got := recipetest.CarriedOn(t, model, set.Runs[0].Slice(100, 102), 50, 0.1); !floats.EqualApprox(got, rows[151], 1e-3) {
		t.Errorf("the forecast is %.4f, want %.4f", got, rows[151])
	}
}
