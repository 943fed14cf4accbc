package canvas

import (
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/image/draw"
)

const white Colour = 0xffffff

// ink is the area painted white, in square points.
func ink(c Canvas) float64 {
	sum := 0.0
	for i := 0; i < len(c.Image.Pix); i += 4 {
		sum += float64(c.Image.Pix[i]) / 255
	}
	return sum / c.Scale / c.Scale
}

func TestShapesCoverTheirArea(t *testing.T) {
	for name, shape := range map[string]struct {
		paint func(Canvas)
		area  float64
	}{
		"box":      {func(c Canvas) { c.Fill(Box(10, 10, 30, 20), white) }, 600},
		"faint":    {func(c Canvas) { c.Faint(0.5).Fill(Box(10, 10, 30, 20), white) }, 300},
		"clipped":  {func(c Canvas) { c.Clip(Box(0, 0, 50, 100)).Dot(Pt(50, 50), 20, white) }, math.Pi * 200},
		"card":     {func(c Canvas) { c.Card(Box(10, 10, 60, 40), 10, white) }, 2400 - (4-math.Pi)*100},
		"line":     {func(c Canvas) { c.Line(Pt(10, 10), Pt(40, 50), 4, white) }, 200 + 4*math.Pi},
		"ring":     {func(c Canvas) { c.Ring(Pt(50, 50), 20, 2, white) }, 80 * math.Pi},
		"triangle": {func(c Canvas) { c.Polygon(white, Pt(10, 10), Pt(70, 10), Pt(10, 50)) }, 1200},
		"shading": {func(c Canvas) {
			s := c.Faint(0.5).Shading(white)
			for x := 10.0; x <= 90; x += 0.25 {
				s.To(x, 20.3, 40.3+x/2)
			}
			s.End()
		}, 1800},
		"diverged": {func(c Canvas) { c.Line(Pt(10, 10), Pt(math.NaN(), math.Inf(1)), 4, white) }, 0},
	} {
		for _, scale := range []float64{1, 2} {
			c := New(image.Pt(200, 200), scale)
			shape.paint(c)
			if got := ink(c); math.Abs(got-shape.area) > 0.015*shape.area {
				t.Errorf("%s at scale %v covers %.1f, want %.1f", name, scale, got, shape.area)
			}
		}
	}
}

func TestColoursAreRedGreenBlue(t *testing.T) {
	c := New(image.Pt(1, 1), 1)
	c.Fill(c.Bounds(), Colour(0x204060).Mix(0x4080c0, 0.5))
	if got, want := c.Image.RGBAAt(0, 0), (color.RGBA{0x30, 0x60, 0x90, 0xff}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPictureIsBilinear(t *testing.T) {
	src := image.NewRGBA(image.Rect(0, 0, 16, 12))
	draw.Draw(src, src.Rect, image.White, image.Point{}, draw.Src)
	random := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		src.SetRGBA(random.IntN(16), random.IntN(12), color.RGBA{uint8(random.Uint32()), uint8(random.Uint32()), 0, 255})
	}
	for _, size := range []image.Point{{61, 47}, {16, 12}, {7, 5}} {
		c := New(size, 1)
		c.Picture(c.Bounds(), src)
		want := image.NewRGBA(c.Image.Rect)
		draw.ApproxBiLinear.Scale(want, want.Rect, src, src.Rect, draw.Src, nil)
		for i, value := range c.Image.Pix {
			if math.Abs(float64(value)-float64(want.Pix[i])) > 3 {
				t.Fatalf("at %v byte %d is %d, want %d", size, i, value, want.Pix[i])
			}
		}
	}
}

func TestTextKeepsWithinItsWidth(t *testing.T) {
	c, style := New(image.Pt(200, 40), 1), Style{Size: 12, Colour: white}
	const text = "a/long/path/with/no/space/to/break/at.toml line 3: unknown key"
	if short := c.Shorten(style, text, 100); c.Width(style, short) > 100 || !strings.HasSuffix(short, "…") {
		t.Errorf("shortened to %q", short)
	}
	lines := c.Wrap(style, text, 100)
	for _, line := range lines {
		if c.Width(style, line) > 100 {
			t.Errorf("%q is too wide", line)
		}
	}
	if got, want := strings.ReplaceAll(strings.Join(lines, ""), " ", ""), strings.ReplaceAll(text, " ", ""); got != want {
		t.Errorf("wrapping made %q", lines)
	}
	if end := c.Text(Pt(150, 20), style.Right(), "valid"); math.Abs(end-150) > 0.5 || ink(c) == 0 {
		t.Errorf("right-aligned text ends at %v with %v of ink", end, ink(c))
	}
}
