package page

import (
	"image"
	"image/color"
	"image/draw"
	"math"

	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"

	"github.com/doppel/doppel/internal/plots"
	"github.com/doppel/doppel/internal/plots/heat"
	"github.com/doppel/doppel/learned/dataset"
)

// pictureSide is the pixels on a picture's longer side.
const pictureSide = 400

// exposure is the mean of two frames, in the part that the model follows, with the frame's pixels to one of its own.
func (p Page) exposure(a, b []float64) (picture *image.RGBA, every float64) {
	crop := p.Info.Crop
	every = float64(max(crop.Dx(), crop.Dy())) / pictureSide
	picture = image.NewRGBA(image.Rect(0, 0, max(1, int(float64(crop.Dx())/every)), max(1, int(float64(crop.Dy())/every))))
	for y := range picture.Rect.Dy() {
		for x := range picture.Rect.Dx() {
			at := 3 * ((crop.Min.Y+int(float64(y)*every))*p.Info.FrameSize.X + crop.Min.X + int(float64(x)*every))
			level := func(i int) uint8 { return uint8(math.Round(255 * min(1, max(0, (a[at+i]+b[at+i])/2)))) }
			picture.SetRGBA(x, y, color.RGBA{level(0), level(1), level(2), 0xff})
		}
	}
	return picture, every
}

// mark puts a label on a place, in white on a dark tag.
func mark(picture *image.RGBA, x, y float64, label string) {
	face, at := basicfont.Face7x13, image.Pt(int(x), int(y))
	half := image.Pt(face.Advance*len(label)/2+3, face.Height/2+1)
	draw.Draw(picture, image.Rectangle{at.Sub(half), at.Add(half)}, image.NewUniform(plots.Colour(0)), image.Point{}, draw.Src)
	pen := font.Drawer{Dst: picture, Src: image.White, Face: face, Dot: fixed.P(at.X-half.X+3, at.Y+half.Y-face.Descent)}
	pen.DrawString(label)
}

func painted(m *heat.Map, plane heat.Slice, scale heat.Scale) *image.RGBA {
	picture := image.NewRGBA(image.Rect(0, 0, int(pictureSide*min(1, plane.Aspect())), int(pictureSide/max(1, plane.Aspect()))))
	scale.Paint(picture, picture.Rect, m)
	return picture
}

func planeName(field dataset.Field, plane heat.Slice) string {
	if len(field.Shape) > 2 {
		return field.Name + plane.String()
	}
	return field.Name
}

// profile is cells against their places.
func profile(cells []float64) plots.Series {
	series := plots.Series{Y: cells}
	for k := range cells {
		series.X = append(series.X, float64(k))
	}
	return series
}
