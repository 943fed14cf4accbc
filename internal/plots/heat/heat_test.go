package heat

import (
	"image"
	"image/color"
	"math"
	"slices"
	"strings"
	"testing"
)

// seen is a colour of the screen in Oklab, by the published forward transform.
func seen(c color.RGBA) oklab {
	light := func(v uint8) float64 {
		if x := float64(v) / 255; x > 0.04045 {
			return math.Pow((x+0.055)/1.055, 2.4)
		}
		return float64(v) / 255 / 12.92
	}
	r, g, b := light(c.R), light(c.G), light(c.B)
	l := math.Cbrt(0.4122214708*r + 0.5363325363*g + 0.0514459929*b)
	m := math.Cbrt(0.2119034982*r + 0.6806995451*g + 0.1073969566*b)
	s := math.Cbrt(0.0883024619*r + 0.2817188376*g + 0.6299787005*b)
	return oklab{0.2104542553*l + 0.7936177850*m - 0.0040720468*s, 1.9779984951*l - 2.4285922050*m + 0.4505937099*s, 0.0259040371*l + 0.7827717662*m - 0.8086757660*s}
}

// Steps of several levels are compared, since one level is as small as the screen's rounding.
func TestEqualStepsOfValueLookEqual(t *testing.T) {
	const step = 16
	for name, p := range map[string]*Palette{"sequential": Sequential, "on light": OnLight, "on dark": OnDark} {
		var distances []float64
		for k := levels / 2 % step; k+step < levels; k += step {
			a, b := seen(p[k]), seen(p[k+step])
			distances = append(distances, a.distance(b))
			if mirror := seen(p[levels-1-k]); p == Sequential && b.l <= a.l || p != Sequential && math.Abs(mirror.l-a.l) > 0.01 {
				t.Errorf("%s: level %d has the lightness %.3f", name, k, a.l)
			}
		}
		if slices.Max(distances) > 1.1*slices.Min(distances) {
			t.Errorf("%s: the steps are %.3f", name, distances)
		}
	}
}

func TestSlicesOfAnArray(t *testing.T) {
	cells := make([]float64, 3*4*5)
	for i := range cells {
		cells[i] = float64(100*(i/20) + 10*(i/5%4) + i%5)
	}
	s, _ := NewSlice([]int{3, 4, 5})
	for _, want := range []struct {
		name   string
		corner float64
	}{{"[1, :, :]", 134}, {"[:, 1, :]", 214}, {"[:, :, 2]", 232}, {"[1, :, :]", 134}} {
		var m Map
		m.Sample(cells, s, image.Pt(9, 9))
		parsed, err := ParseSlice(want.name, s.Shape)
		if corner := m.Size.Sub(image.Pt(1, 1)); s.String() != want.name || m.Values[len(m.Values)-1] != want.corner || err != nil || cells[parsed.Place(corner)] != want.corner {
			t.Errorf("%v is %v, and %s reads as %v, %v", s, m.Values, want.name, parsed, err)
		}
		s.Turn()
	}
	if s, _ := NewSlice([]int{64, 32, 2}); s.String() != "[:, :, 0]" {
		t.Errorf("a field of vectors is cut as %v", s)
	}
	if _, ok := NewSlice([]int{1, 80}); ok {
		t.Error("a line has a plane")
	}
	for text, want := range map[string]string{":,:": "its 3 axes", "3,:,:": "from 0 to 2", "0,0,:": "not for 1"} {
		if _, err := ParseSlice(text, s.Shape); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func TestAMapIsAveragedAndPaintedWithItsMask(t *testing.T) {
	gap := math.NaN()
	cells := []float64{
		0, 2, gap, gap, 9, gap,
		2, 4, gap, gap, 9, 9,
	}
	s, _ := NewSlice([]int{2, 6})
	var m Map
	dst, scale := image.NewRGBA(image.Rect(0, 0, 30, 10)), Scale{Sequential, 0, 4}
	if allocations := testing.AllocsPerRun(1, func() {
		m.Sample(cells, s, image.Pt(3, 1))
		scale.Paint(dst, dst.Rect, &m)
	}); allocations > 0 {
		t.Errorf("it allocates %v times", allocations)
	}
	got := []color.RGBA{dst.RGBAAt(9, 9), dst.RGBAAt(10, 0), dst.RGBAAt(10, 4), dst.RGBAAt(20, 9)}
	if want := []color.RGBA{Sequential[levels/2], hatch[0], hatch[1], Sequential[levels-1]}; !slices.Equal(got, want) {
		t.Errorf("the map is %v, in the colours %v; want %v", m.Values, got, want)
	}
}
