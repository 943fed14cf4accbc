// Package canvas paints anti-aliased shapes, text and pictures into an image, on the CPU.
//
// The window and the recorder show the same image, so the viewer is drawn by one piece of code
// and needs no graphics library to record. Everything here is fast enough to repaint a whole
// window for each frame.
package canvas

import (
	"encoding/binary"
	"image"
	"math"
)

// Colour is an opaque colour, 0xRRGGBB.
type Colour uint32

// Mix is c moved the given share of the way to other.
func (c Colour) Mix(other Colour, share float64) Colour {
	return Colour(blend(uint32(c), uint32(other), weight(share)) &^ opaque)
}

// Pixel is c as the four bytes of an [image.RGBA], read as a little-endian number.
func (c Colour) Pixel() uint32 { return uint32(c>>16&0xff|c&0xff00|c&0xff<<16) | opaque }

const opaque = 0xff000000

// weight turns a share from 0 to 1 into the 0 to 256 that blend takes.
func weight(share float64) uint32 {
	if share >= 1 {
		return 256
	}
	if share > 0 {
		return uint32(share*256 + 0.5)
	}
	return 0
}

// blend is the pixel w/256 of the way from under to over. The first and third bytes share one
// multiplication.
func blend(under, over, w uint32) uint32 {
	outer := (under&0xff00ff*(256-w) + over&0xff00ff*w) >> 8 & 0xff00ff
	middle := (under&0xff00*(256-w) + over&0xff00*w) >> 8 & 0xff00
	return outer | middle | opaque
}

// Canvas is an image to paint in, with a clipping rectangle and an opacity. Its copies, as Clip
// and Faint make them, paint in the same image.
type Canvas struct {
	Image *image.RGBA
	// Scale is the pixels to a point.
	Scale float64

	clip    image.Rectangle
	opacity float64
	fonts   *fonts
	scratch *scratch
}

// scratch is the memory that a canvas works in.
type scratch struct {
	// solid is a row of one colour.
	solid  []byte
	scaler scaler
}

// New makes a canvas of size pixels.
func New(size image.Point, scale float64) Canvas {
	img := image.NewRGBA(image.Rectangle{Max: size})
	return Canvas{Image: img, Scale: scale, clip: img.Rect, opacity: 1, fonts: newFonts(scale), scratch: new(scratch)}
}

// Bounds is the whole canvas, in points.
func (c Canvas) Bounds() Rect {
	return Rect{0, 0, float64(c.Image.Rect.Dx()) / c.Scale, float64(c.Image.Rect.Dy()) / c.Scale}
}

// Clip is a canvas that paints only within r.
func (c Canvas) Clip(r Rect) Canvas {
	c.clip = c.clip.Intersect(c.Pixels(r))
	return c
}

// Faint is a canvas whose shapes and text have the given opacity, from 0 to 1.
func (c Canvas) Faint(opacity float64) Canvas {
	c.opacity *= opacity
	return c
}

// Pixels is r snapped to whole pixels, which keeps the edges of boxes sharp.
func (c Canvas) Pixels(r Rect) image.Rectangle {
	snap := func(v float64) int { return int(math.Round(v * c.Scale)) }
	return image.Rectangle{image.Pt(snap(r.X), snap(r.Y)), image.Pt(snap(r.Right()), snap(r.Bottom()))}
}

// row is the bytes of the pixels from x0 up to x1 in row y.
func (c Canvas) row(x0, x1, y int) []byte {
	start := y * c.Image.Stride
	return c.Image.Pix[start+4*x0 : start+4*x1]
}

// cover paints the pixel at the start of dst with weight w.
func cover(dst []byte, pixel, w uint32) {
	binary.LittleEndian.PutUint32(dst, blend(binary.LittleEndian.Uint32(dst), pixel, w))
}

// Fill paints r.
func (c Canvas) Fill(r Rect, colour Colour) { c.fill(c.Pixels(r), colour) }

func (c Canvas) fill(box image.Rectangle, colour Colour) {
	box = box.Intersect(c.clip)
	if box.Empty() {
		return
	}
	solid := c.scratch.solid[:0]
	for range box.Dx() {
		solid = binary.LittleEndian.AppendUint32(solid, colour.Pixel())
	}
	c.scratch.solid = solid
	for y, w := box.Min.Y, weight(c.opacity); y < box.Max.Y; y++ {
		if row := c.row(box.Min.X, box.Max.X, y); w == 256 {
			copy(row, solid)
		} else {
			blendRows(row, solid, w)
		}
	}
}

// Rule paints a sharp horizontal or vertical hairline from a to b, which is right of or below a.
func (c Canvas) Rule(a, b Point, colour Colour) {
	if !a.finite() || !b.finite() {
		return
	}
	box := c.Pixels(Rect{a.X, a.Y, b.X - a.X, b.Y - a.Y})
	thickness := max(1, int(c.Scale))
	box.Max = image.Pt(max(box.Max.X, box.Min.X+thickness), max(box.Max.Y, box.Min.Y+thickness))
	c.fill(box, colour)
}

// Dashes is Rule with a broken line.
func (c Canvas) Dashes(a, b Point, colour Colour) {
	const dash, period = 3, 7
	length := a.Distance(b)
	along := func(d float64) Point { return a.Add((b.X-a.X)*d/length, (b.Y-a.Y)*d/length) }
	for d := 0.0; d < length && b.finite() && a.finite(); d += period {
		c.Rule(along(d), along(min(d+dash, length)), colour)
	}
}

// Card paints r with rounded corners.
func (c Canvas) Card(r Rect, radius float64, colour Colour) {
	box := c.Pixels(r)
	n := c.cornerSize(box, radius)
	c.fill(image.Rect(box.Min.X+n, box.Min.Y, box.Max.X-n, box.Min.Y+n), colour)
	c.fill(image.Rect(box.Min.X, box.Min.Y+n, box.Max.X, box.Max.Y-n), colour)
	c.fill(image.Rect(box.Min.X+n, box.Max.Y-n, box.Max.X-n, box.Max.Y), colour)
	c.corners(box, n, colour, 1)
}

// RoundOff rounds the corners of what is in r, by painting outside them in the colour behind.
func (c Canvas) RoundOff(r Rect, radius float64, behind Colour) {
	box := c.Pixels(r)
	c.corners(box, c.cornerSize(box, radius), behind, -1)
}

func (c Canvas) cornerSize(box image.Rectangle, radius float64) int {
	return max(0, min(int(radius*c.Scale), box.Dx()/2, box.Dy()/2))
}

// corners paints the inside (side 1) or outside (side −1) of box's corners of radius n pixels.
func (c Canvas) corners(box image.Rectangle, n int, colour Colour, side float64) {
	for j := range n {
		for i := range n {
			depth := float64(n) - math.Hypot(float64(n-i)-0.5, float64(n-j)-0.5)
			w := weight(min(1, 0.5+side*depth) * c.opacity)
			left, right, top, bottom := box.Min.X+i, box.Max.X-1-i, box.Min.Y+j, box.Max.Y-1-j
			for _, p := range [...]image.Point{{left, top}, {right, top}, {left, bottom}, {right, bottom}} {
				if p.In(c.clip) {
					cover(c.row(p.X, p.X+1, p.Y), colour.Pixel(), w)
				}
			}
		}
	}
}
