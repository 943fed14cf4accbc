package heat

import (
	"image"
	"image/color"
	"math"
	"slices"
)

// Map is values on a grid, row by row from the top. NaN is a cell with no value. Its methods reuse
// its memory.
type Map struct {
	Size   image.Point
	Values []float64
}

func (m *Map) resize(size image.Point) {
	m.Size, m.Values = size, slices.Grow(m.Values[:0], size.X*size.Y)[:size.X*size.Y]
}

// Sample sets m to a slice of cells. Along an axis with more cells than pixels, a value is the mean
// of those under its pixel that have one.
func (m *Map) Sample(cells []float64, s Slice, pixels image.Point) {
	size := s.Size()
	m.resize(image.Pt(max(1, min(size.X, pixels.X)), max(1, min(size.Y, pixels.Y))))
	first, down, across := s.steps()
	for y := range m.Size.Y {
		if m.Size == size && across == 1 {
			copy(m.Values[y*size.X:][:size.X], cells[first+y*down:])
			continue
		}
		top, bottom, left := y*size.Y/m.Size.Y, (y+1)*size.Y/m.Size.Y, 0
		for x := range m.Size.X {
			right, sum, count := (x+1)*size.X/m.Size.X, 0.0, 0.0
			for i := top; i < bottom; i++ {
				for j := left; j < right; j++ {
					if v := cells[first+i*down+j*across]; !math.IsNaN(v) {
						sum, count = sum+v, count+1
					}
				}
			}
			m.Values[y*m.Size.X+x], left = sum/count, right
		}
	}
}

// Subtract sets m to a − b, which are of one size.
func (m *Map) Subtract(a, b *Map) {
	m.resize(a.Size)
	for i, v := range a.Values {
		m.Values[i] = v - b.Values[i]
	}
}

// Range is the least and greatest finite value. With none, low is +Inf and high −Inf.
func (m *Map) Range() (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, v := range m.Values {
		if v < low && v >= -math.MaxFloat64 {
			low = v
		}
		if v > high && v <= math.MaxFloat64 {
			high = v
		}
	}
	return low, high
}

// Scale spreads a palette from Low to High. A value beyond an end has that end's colour.
type Scale struct {
	*Palette
	Low, High float64
}

// hatch is the two greys of the stripes over cells with no value. No palette has stripes, so they
// cannot be taken for one.
var hatch = [2]color.RGBA{{0x70, 0x70, 0x70, 0xff}, {0x98, 0x98, 0x98, 0xff}}

func setPixel(dst []byte, c color.RGBA) { *(*[4]byte)(dst) = [4]byte{c.R, c.G, c.B, c.A} }

// Paint stretches m over box, with sharp cells, and allocates nothing. It leaves out a box that is not within dst.
func (s Scale) Paint(dst *image.RGBA, box image.Rectangle, m *Map) {
	const stripe = 4 // pixels
	if box.Empty() || !box.In(dst.Rect) {
		return
	}
	width, gain := box.Dx(), levels/(s.High-s.Low)
	var last []byte
	lastRow, masked := -1, false
	for y := range box.Dy() {
		line, row := dst.Pix[dst.PixOffset(box.Min.X, box.Min.Y+y):][:4*width], y*m.Size.Y/box.Dy()
		if row == lastRow && !masked {
			copy(line, last)
			continue
		}
		last, lastRow, masked = line, row, false
		x := 0
		for j, v := range m.Values[row*m.Size.X:][:m.Size.X] {
			colour, gap := s.Palette[0], math.IsNaN(v)
			if level := (v - s.Low) * gain; level >= levels {
				colour = s.Palette[levels-1]
			} else if level > 0 {
				colour = s.Palette[int(level)]
			}
			for masked = masked || gap; x*m.Size.X < (j+1)*width; x++ {
				if gap {
					colour = hatch[(x+y)/stripe%2]
				}
				setPixel(line[4*x:], colour)
			}
		}
	}
}

// PaintBar paints the palette over box: from left to right, or upwards if box is taller than wide.
func (p *Palette) PaintBar(dst *image.RGBA, box image.Rectangle) {
	for y := box.Min.Y; y < box.Max.Y; y++ {
		for x := box.Min.X; x < box.Max.X; x++ {
			level := (x - box.Min.X) * levels / box.Dx()
			if box.Dy() > box.Dx() {
				level = (box.Max.Y - 1 - y) * levels / box.Dy()
			}
			dst.SetRGBA(x, y, p[level])
		}
	}
}
