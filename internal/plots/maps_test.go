package plots

import (
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/doppel/doppel/internal/plots/heat"
)

func TestComparisonsShareAScaleAndShowTheSignOfADifference(t *testing.T) {
	slice, _ := heat.NewSlice([]int{2, 2})
	moment := func(truth, guess []float64) (m Moment) {
		m.Truth.Sample(truth, slice, MapSize(slice))
		m.Guess.Sample(guess, slice, MapSize(slice))
		return m
	}
	gap := math.NaN()
	path := filepath.Join(t.TempDir(), "maps.png")
	err := SaveComparisons(path, slice,
		Comparison{Moments: []Moment{moment([]float64{0, 1, 2, 2}, []float64{2, 1, 2, 2})}},
		// These have no range of their own.
		Comparison{Moments: []Moment{moment([]float64{5, 5, 5, 5}, []float64{5, 5, 5, math.Inf(1)})}},
		Comparison{Moments: []Moment{moment([]float64{gap, gap, gap, gap}, []float64{1, 2, 3, 4})}},
		Comparison{})
	if err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	picture, err := png.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	const last = len(heat.Palette{}) - 1
	for row, want := range []color.RGBA{heat.Sequential[0], heat.Sequential[last], heat.OnLight[last]} {
		at := image.Pt(mapMargin+lineHeight, mapMargin+2*lineHeight+row*(mapSide+mapGap))
		if got := color.RGBAModel.Convert(picture.At(at.X, at.Y)); got != want {
			t.Errorf("the first cell of row %d is %v, want %v", row, got, want)
		}
	}
}
