package score

import (
	"encoding/json"
	"image"
	"image/color"
	"math"
	"slices"
	"testing"

	"github.com/doppel/doppel/learned/dataset"
)

var gap = math.NaN()

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v ± %v", what, got, want, tolerance)
	}
}

func TestValidityEndsAtTheFirstLargeError(t *testing.T) {
	run := func(errors ...float32) *outcome {
		return &outcome{times: []float64{10, 10.5, 11, 12, 13}, errors: [forecasters]errorCurve{errors}}
	}
	nan := float32(gap)
	v := validity([]*outcome{
		run(0, 0, 0, 1),                      // 4 rows, 3 s
		run(0, nan, 0, 2),                    // 3 rows, 2 s
		run(0, nan, 2, 0),                    // 1 row, 0.5 s
		run(float32(math.Inf(1)), 0, 0, nan), // none
	}, ofModel, 1)
	near(t, "VPT", v.VPT, 50, 1e-12)
	near(t, "its deviation", v.Deviation, math.Sqrt((50*50+25*25)/2.0), 1e-12)
	near(t, "VPF", v.VPF, 25, 0)
	near(t, "valid time", v.Time, 5.5/4, 1e-12)
}

func TestDefaultEpsilonStaysAboveNoise(t *testing.T) {
	near(t, "ε with no noise", defaultEpsilon(0.0045, 0), 0.0015, 1e-15)
	near(t, "ε with little noise", defaultEpsilon(0.0045, 0.0005), 0.0015, 1e-15)
	near(t, "ε with mostly noise", defaultEpsilon(0.0045, 0.0042), 0.0043, 1e-15)
}

func TestPixelMSECountsColoursOnly(t *testing.T) {
	a, whole := image.NewRGBA(image.Rect(0, 0, 2, 2)), image.NewRGBA(image.Rect(0, 0, 5, 5))
	whole.SetRGBA(2, 2, color.RGBA{255, 0, 51, 255})
	b := whole.SubImage(image.Rect(1, 1, 3, 3)).(*image.RGBA)
	near(t, "MSE", PixelMSE(a, b), (1+0.2*0.2)/12, 1e-15)
}

func TestMeanFrameMeasuresNoiseWhereNothingMoves(t *testing.T) {
	mean := newMeanFrame(image.Pt(4, 1))
	for _, level := range []uint8{100, 110} {
		frame := image.NewRGBA(image.Rect(0, 0, 4, 1))
		copy(frame.Pix, slices.Repeat([]uint8{level}, 16))
		frame.Pix[0] = 20 * (level - 100)
		mean.add(frame)
	}
	if got, want := mean.frame().RGBAAt(0, 0), (color.RGBA{100, 105, 105, 255}); got != want {
		t.Errorf("mean pixel %v, want %v", got, want)
	}
	near(t, "noise", mean.noise(image.Rect(0, 0, 1, 1)), 25.0/255/255, 1e-15)
	near(t, "noise with no still part", mean.noise(image.Rect(0, 0, 4, 1)), 0, 0)
}

func TestRulerWrapsAnglesSkipsGapsAndIgnoresUnits(t *testing.T) {
	runs := []dataset.Run{{Outputs: dataset.Table{Columns: 3, Values: []float64{170, -1e-9, 7, -170, 1e-9, 7}}}}
	periods := []float64{360, 0, 0}
	mean := meanRow(runs, periods)
	near(t, "circular mean", math.Abs(mean[0]), 180, 1e-9)
	r := newRuler(runs, mean, periods, false)
	near(t, "the mean's error", r.measure(mean, runs[0].Outputs.Row(0), nil), 1, 1e-9)
	near(t, "error across the seam", r.measure([]float64{179, 5, 0}, []float64{-176, gap, 7}, nil), 0.25, 1e-9)
	if e := r.measure([]float64{gap, 0, 7}, []float64{0, 0, 7}, nil); !math.IsInf(e, 1) {
		t.Errorf("a NaN forecast has error %v, want +Inf", e)
	}
}

func TestContinuityFindsATearButNotADroppedRow(t *testing.T) {
	var smooth, torn latentPath
	for _, time := range []float64{0, 1, 2, 7, 8, 9} {
		smooth.add(time, []float64{2 * time})
		torn.add(time, []float64{2*time + 38*math.Floor(time/9)})
	}
	near(t, "a smooth path's continuity", smooth.continuity(), 1, 1e-6)
	near(t, "a torn path's continuity", torn.continuity(), 20, 1e-6)
}

func TestNumbersThatAreNotFiniteAreNullInJSON(t *testing.T) {
	text, err := json.Marshal([]Number{1.5, Number(gap), Number(math.Inf(1))})
	if err != nil || string(text) != "[1.5,null,null]" {
		t.Fatalf("got %s, %v", text, err)
	}
	var back []Number
	if err := json.Unmarshal(text, &back); err != nil || back[0] != 1.5 || back[1].Finite() {
		t.Errorf("read back %v, %v", back, err)
	}
}

func TestSamplesAreBoundedAndSpread(t *testing.T) {
	run := dataset.Run{Outputs: dataset.Table{Columns: 1, Values: make([]float64, 1000)}}
	many := dataset.Set{Runs: slices.Repeat([]dataset.Run{run}, 10)}
	if part := leading(many, 3000); len(part.Runs) != 3 || part.Len() != 3000 {
		t.Errorf("kept %d rows in %d runs, want 3000 in 3", part.Len(), len(part.Runs))
	}
	if part := leading(many, 300); part.Len() != 300 {
		t.Errorf("kept %d rows, want 300", part.Len())
	}
	for r, picked := range stretches(many, 200, 20) {
		if !slices.Equal(picked, dataset.Range(0, 20)) {
			t.Errorf("picked %v of run %d, want its first 20", picked, r)
		}
	}
}
