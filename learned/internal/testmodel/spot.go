package testmodel

import (
	"image"
	"image/color"
	"math"

	"github.com/doppel/doppel/learned/internal/assemble"
	"github.com/doppel/doppel/learned/internal/tape"
)

// A frame of the oscillator is a white Gaussian spot on black. The model sees a crop of it at
// half size.
var (
	FrameSize = image.Pt(112, 48)
	crop      = image.Rect(8, 6, 104, 38)
	picture   = image.Pt(48, 16)
)

// These are in units of half the crop's width: the spot's travel for one Amplitude, and its
// standard deviation.
const reach, radius = 0.5, 0.1

// Spot is where the spot is at position x, in a frame's pixels.
func Spot(x float64) (px, py float64) {
	half := float64(crop.Dx()) / 2
	return float64(crop.Min.X) + half*(1+reach*(x-Rest)/Amplitude), float64(crop.Min.Y+crop.Max.Y) / 2
}

// Draw is the frame of the oscillator at position x.
func Draw(x float64) *image.RGBA {
	img := image.NewRGBA(image.Rectangle{Max: FrameSize})
	px, py := Spot(x)
	for row := range FrameSize.Y {
		for column := range FrameSize.X {
			r := math.Hypot(float64(column)+0.5-px, float64(row)+0.5-py) / (radius * float64(crop.Dx()) / 2)
			grey := uint8(math.Round(255 * math.Exp(-r*r/2)))
			img.SetRGBA(column, row, color.RGBA{grey, grey, grey, 255})
		}
	}
	return img
}

// coordinates gives u and v, as for a keypoint, for each value of a picture.
func coordinates() (u, v []float64) {
	half := float64(picture.X) / 2
	for i := range 3 * picture.X * picture.Y {
		u = append(u, (float64(i/3%picture.X)+0.5)/half-1)
		v = append(v, (float64(i/3/picture.X)+0.5-float64(picture.Y)/2)/half)
	}
	return u, v
}

// centroids maps pictures [n, height, width, 3] to their scaled positions [n, 1].
func centroids(b *assemble.Builder, pictures int) int {
	u, _ := coordinates()
	flat := b.Reshape(pictures, b.Shape(pictures)[0], len(u))
	return b.Scale(1/reach, b.Map(tape.Div, b.Times(flat, u...), b.Sum(1, flat)))
}

// paint maps a scaled position [1, 1] to its picture.
func paint(b *assemble.Builder, position int) int {
	u, v := coordinates()
	shape := []int{1, len(u)}
	across, down := b.Map(tape.Sub, b.Const(shape, u...), b.Scale(reach, position)), b.Const(shape, v...)
	squared := b.Map(tape.Add, b.Map(tape.Mul, across, across), b.Map(tape.Mul, down, down))
	return b.Reshape(b.Map(tape.Exp, b.Scale(-0.5/(radius*radius), squared)), 1, picture.Y, picture.X, 3)
}
