package render

import (
	"image"
	"math"
)

// canvas paints shapes given in nominal pixels from the centre. A shape visits only its own
// pixels, and covers each by the share of a one-pixel box that lies within its edges.
type canvas struct {
	pix                   []uint8
	stride, width, height int
	zoom                  float64 // pixels to the nominal pixel
}

func newCanvas(dst *image.RGBA) canvas {
	size := dst.Rect.Size()
	return canvas{dst.Pix, dst.Stride, size.X, size.Y, float64(min(size.X, size.Y)) / nominalSize}
}

// place converts a nominal point to coordinates in which pixel centres are whole numbers.
func (c canvas) place(p Point) Point {
	return p.times(c.zoom).plus(Point{float64(c.width-1) / 2, float64(c.height-1) / 2})
}

func (c canvas) row(y int) []uint8 { return c.pix[y*c.stride:][:4*c.width] }

func (c canvas) fill(colour Colour) {
	first := c.row(0)
	copy(first, []uint8{colour.R, colour.G, colour.B, 255})
	for done := 4; done < len(first); done *= 2 {
		copy(first[done:], first[:done])
	}
	for y := 1; y < c.height; y++ {
		copy(c.row(y), first)
	}
}

// bar paints the rectangle about centre whose length lies along the unit vector axis.
func (c canvas) bar(centre, axis Point, length, width float64, colour Colour) {
	centre, length, width = c.place(centre), length*c.zoom, width*c.zoom
	// Cover falls to nothing half a pixel outside each edge.
	halfLength, halfWidth := length/2+0.5, width/2+0.5
	fullAlong, fullAcross := min(1, length), min(1, width)
	halfHeight := halfLength*math.Abs(axis.Y) + halfWidth*math.Abs(axis.X)
	top, bottom := span(centre.Y-halfHeight, centre.Y+halfHeight, c.height)
	for y := top; y < bottom; y++ {
		dy := float64(y) - centre.Y
		from, to := slab(axis.X, dy*axis.Y, halfLength)
		fromAcross, toAcross := slab(axis.Y, -dy*axis.X, halfWidth)
		left, right := span(centre.X+max(from, fromAcross), centre.X+min(to, toAcross), c.width)
		row := c.row(y)
		for x := left; x < right; x++ {
			dx := float64(x) - centre.X
			along, across := math.Abs(dx*axis.X+dy*axis.Y), math.Abs(dx*axis.Y-dy*axis.X)
			blend(row[4*x:], colour, clamp(halfLength-along, fullAlong)*clamp(halfWidth-across, fullAcross))
		}
	}
}

func (c canvas) disc(centre Point, diameter float64, colour Colour) {
	centre, diameter = c.place(centre), diameter*c.zoom
	edge, full := diameter/2+0.5, min(1, diameter*diameter)
	top, bottom := span(centre.Y-edge, centre.Y+edge, c.height)
	left, right := span(centre.X-edge, centre.X+edge, c.width)
	for y := top; y < bottom; y++ {
		row := c.row(y)
		for x := left; x < right; x++ {
			blend(row[4*x:], colour, clamp(edge-Point{float64(x), float64(y)}.minus(centre).length(), full))
		}
	}
}

// slab is the range of x in which |slope·x + offset| may be under half.
func slab(slope, offset, half float64) (from, to float64) {
	if slope == 0 {
		return math.Inf(-1), math.Inf(1)
	}
	reach := math.Copysign(half, slope)
	return (-offset - reach) / slope, (-offset + reach) / slope
}

// span is the half-open range of the pixels, out of n, whose centres lie from low to high.
// It is empty where either is NaN.
func span(low, high float64, n int) (from, to int) {
	low, high = max(low, 0), min(high, float64(n-1))
	if !(low <= high) {
		return 0, 0
	}
	return int(math.Ceil(low)), int(high) + 1
}

func clamp(cover, full float64) float64 {
	if cover >= full {
		return full
	}
	if cover > 0 {
		return cover
	}
	return 0
}

// blend moves a pixel towards colour by the share cover, in 16-bit fixed point.
func blend(pixel []uint8, colour Colour, cover float64) {
	weight := int32(cover * (1 << 16))
	mix := func(under, over uint8) uint8 {
		return under + uint8(((int32(over)-int32(under))*weight+1<<15)>>16)
	}
	pixel[0], pixel[1], pixel[2] = mix(pixel[0], colour.R), mix(pixel[1], colour.G), mix(pixel[2], colour.B)
}
