package train

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
)

func TestWideLinearTableGetsAnExactDMD(t *testing.T) {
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
	set := tableSet(0.5, rows)
	set.Inputs, set.Runs[0].Inputs = []dataset.Column{{Name: "push"}}, pushes

	model := fitSet(t, set, Model{}, Options{Effort: 0.02})
	if info := model.Info(); info.Encoder != dmdEncoder || info.Code > 3 {
		t.Fatalf("the model is a %s of %d coordinates", info.Encoder, info.Code)
	}
	want := 2i
	for range 30 {
		want = factor*want + 0.5
	}
	if output, _ := freeRun(t, model, wave(2i), 30, []float64{0.5}); !floats.EqualApprox(output, wave(want), 1e-4) {
		t.Errorf("the forecast is %.4f, want %.4f", output, wave(want))
	}
}

// One row of a standing wave does not say which way it is moving, so no DMD can forecast it.
func TestStandingWaveGetsAVAE(t *testing.T) {
	rows := make([][]float64, 300)
	for k := range rows {
		for i := range 20 {
			rows[k] = append(rows[k], math.Sin(math.Pi*float64(i+1)/21)*math.Cos(0.3*float64(k)))
		}
	}
	model := fitSet(t, tableSet(0.1, rows), Model{LatentSpace: LatentSpace{Latent: 1}}, Options{Effort: 0.05})
	if info := model.Info(); info.Encoder != vaeEncoder || info.Dynamics != secondOrder {
		t.Errorf("the model is a %s with %s dynamics", info.Encoder, info.Dynamics)
	}
}

func TestDMDCarriesAnAngleAcrossItsWrap(t *testing.T) {
	rows := make([][]float64, 100)
	for i := range rows {
		rows[i] = []float64{math.Mod(17*float64(i), 360)}
	}
	set := tableSet(1, rows)
	set.Outputs[0].Period, set.Outputs[0].Wraps = 360, true
	model := fitSet(t, set, Model{Encoder: dmdEncoder}, Options{})
	if output, _ := freeRun(t, model, []float64{350}, 3, nil); math.Abs(output[0]-41) > 0.01 {
		t.Errorf("the angle is %g, want 41", output[0])
	}
}

func TestOnlyAFieldSharesItsScale(t *testing.T) {
	var channels []format.Channel
	for i, name := range []string{"u0", "u1", "u2", "ch1", "ch2", "ch3", "pressure"} {
		channels = append(channels, format.Channel{Column: dataset.Column{Name: name}, Scale: []float64{1, 2, 3, 1, 1e6, 1e-6, 5}[i]})
	}
	shareScales(channels)
	for i, want := range []float64{2, 2, 2, 1, 1e6, 1e-6, 5} {
		if channels[i].Scale != want {
			t.Errorf("%s has scale %g, want %g", channels[i].Name, channels[i].Scale, want)
		}
	}
}
