// Package vision holds the encoders and decoders of pictures, one a file.
package vision

import (
	"image"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// Span is half the longer side of a picture, in the units of keypoints. Their origin is the
// picture's centre, and y runs downwards. At this scale a keypoint's spread is about 1.
const Span = 3.2

// Backdrop is a picture with nothing moving in it. Encoders look only at what differs from it;
// otherwise they learn the wall and ignore the pendulum.
type Backdrop struct {
	Size image.Point
	// Colours is [height, width, 3], from 0 to 1.
	Colours []float32
	// Contrast is the standard deviation of the pictures about their mean.
	Contrast float64
}

// Pooling is the side of the squares of pixels that are averaged to make a thumbnail, which is
// all that a convolutional encoder sees.
func (b Backdrop) Pooling() int {
	if b.Size.X*b.Size.Y > 96*96 {
		return 2
	}
	return 1
}

// Thumbnail is the size of a thumbnail.
func (b Backdrop) Thumbnail() image.Point { return b.Size.Div(b.Pooling()) }

// Foreground is what differs from the backdrop in pictures or thumbnails [B, height, width, 3],
// in units of three times the contrast.
func (b Backdrop) Foreground(s *nets.Scope, pictures *graph.Node) *graph.Node {
	still := Pool(s.Const(b.Colours, 1, b.Size.Y, b.Size.X, 3), b.Size.X/pictures.Shape().Dim(2))
	return graph.DivScalar(graph.Sub(pictures, still), 3*b.Contrast)
}

// Pixel is the side of a pixel, in the units of keypoints.
func (b Backdrop) Pixel() float64 { return 2 * Span / float64(max(b.Size.X, b.Size.Y)) }

// Axes gives the centres of the columns and rows of a grid over the picture, whose cells are
// squares of the given number of pixels.
func (b Backdrop) Axes(cell int) (xs, ys []float32) {
	axis := func(pixels int) []float32 {
		centres := make([]float32, pixels/cell)
		for i := range centres {
			centres[i] = float32(((float64(i)+0.5)*float64(cell) - float64(pixels)/2) * b.Pixel())
		}
		return centres
	}
	return axis(b.Size.X), axis(b.Size.Y)
}

// Grid is the centres [cells, 2] of that grid's cells, row by row.
func (b Backdrop) Grid(s *nets.Scope, cell int) *graph.Node {
	xs, ys := b.Axes(cell)
	centres := make([]float32, 0, 2*len(xs)*len(ys))
	for _, y := range ys {
		for _, x := range xs {
			centres = append(centres, x, y)
		}
	}
	return s.Const(centres, len(centres)/2, 2)
}
