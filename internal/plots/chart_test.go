package plots

import (
	"image"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/plot/plotter"
)

func TestTicksAreRoundNumbers(t *testing.T) {
	for _, c := range []struct {
		low, high float64
		want      []string
	}{
		{-1.4, 0.9, []string{"-1", "-0.5", "0", "0.5"}},
		{0.03, 0.65, []string{"0.1", "0.2", "0.3", "0.4", "0.5", "0.6"}},
		{1e-12, 9e-12, []string{"1e-12", "2e-12", "3e-12", "4e-12", "5e-12", "6e-12", "7e-12", "8e-12", "9e-12"}},
	} {
		var got []string
		for _, tick := range roundTicks(c.low*(1-1e-9), c.high*(1+1e-9)) {
			got = append(got, tick.Label)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("ticks from %v to %v are %v, want %v", c.low, c.high, got, c.want)
		}
	}
}

func TestCurvesBreakWhereAxesCannotShowThem(t *testing.T) {
	s := Series{X: []float64{0, 1, 2, 3, 4, 5, 6}, Y: []float64{1, 2, math.NaN(), 3, 0, 4, math.Inf(1)}}
	if n := len(Chart{}.pieces(s)); n != 2 {
		t.Errorf("%d pieces on a linear axis, want 2", n)
	}
	if n := len(Chart{LogY: true}.pieces(s)); n != 3 {
		t.Errorf("%d pieces on a logarithmic axis, want 3", n)
	}
}

func TestALongCurveKeepsItsPeaks(t *testing.T) {
	var s Series
	for i := range 100_000 {
		s.X, s.Y = append(s.X, float64(i)), append(s.Y, math.Sin(float64(i)))
	}
	s.Y[54_321] = 3
	pieces := Chart{}.pieces(s)
	style := thinCurve(pieces, Dashed)
	if _, _, _, peak := plotter.XYRange(pieces[0]); peak != 3 || float64(len(pieces[0])) > 4*(chartPixels+1) || style != fine {
		t.Errorf("%d points are left, up to %v, in style %v", len(pieces[0]), peak, style)
	}
	if thinCurve(Chart{}.pieces(Series{X: s.X, Y: s.X}), Dashed) != Dashed {
		t.Error("a slow curve has lost its dashes")
	}
}

func TestAwkwardDataStillDraw(t *testing.T) {
	x := []float64{0, 1}
	var charts []Chart
	for _, y := range [][]float64{nil, {0, 0}, {1, 1 + 1e-16}, {1e18, 1e18}, {math.NaN(), math.Inf(1)}, {1e-90, 1e90}} {
		series := []Series{{Name: "a $b \\c", X: x, Y: y}}
		charts = append(charts, Chart{Series: series}, Chart{Series: series, LogY: true})
	}
	path := filepath.Join(t.TempDir(), "charts.png")
	if err := Save(path, 4, charts...); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := png.DecodeConfig(file); err != nil {
		t.Fatal(err)
	}
}

func TestPanesKeepTheirShape(t *testing.T) {
	wide := image.NewRGBA(image.Rect(0, 0, 1920, 1080))
	got := Panes([]string{"a", "b"}, wide, wide).Rect.Size()
	if want := image.Pt(2*256+3*paneGap, 144+labelHeight+paneGap); got != want {
		t.Errorf("size %v, want %v", got, want)
	}
}
