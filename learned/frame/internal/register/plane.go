package register

import (
	"encoding/binary"
	"image"
	"math"
)

// mostCells limits the size at which frames are registered.
const mostCells = 1 << 17

// Plane is a grey picture, row by row, with levels from 0 to 255.
type Plane struct {
	Size image.Point
	Pix  []float32
}

// NewPlane is a black plane.
func NewPlane(size image.Point) Plane { return Plane{size, make([]float32, size.X*size.Y)} }

// Cells gives the size of the plane for frames of a size, and the side of its cells in pixels.
func Cells(frame image.Point) (size image.Point, side int) {
	side = int(math.Ceil(math.Sqrt(float64(frame.X*frame.Y) / mostCells)))
	return frame.Div(side), side
}

// Load makes p the brightness of a frame, averaged over each cell and then smoothed, so that it can be
// interpolated linearly. p has the size that [Cells] gives, and scratch as many values.
func (p Plane) Load(frame *image.RGBA, scratch []float32) {
	_, side := Cells(frame.Rect.Size())
	share := 1 / float32(4*side*side)
	clear(p.Pix)
	for y := range p.Size.Y * side {
		row, pix := p.row(y/side), frame.Pix[y*frame.Stride:]
		for x := range row {
			// Red and blue are summed in the two halves of one word, and green in another.
			var redBlue, green uint32
			for cell := pix[4*side*x:][:4*side]; len(cell) >= 4; cell = cell[4:] {
				v := binary.LittleEndian.Uint32(cell)
				redBlue, green = redBlue+v&0xff00ff, green+v&0xff00
			}
			row[x] += share * float32(int32(redBlue&0xffff+redBlue>>16+green>>7))
		}
	}
	p.smooth(scratch)
}

func (p Plane) row(y int) []float32 { return p.Pix[y*p.Size.X:][:p.Size.X] }

// smooth applies the filter [1 2 1]/4 each way, repeating the edges.
func (p Plane) smooth(scratch []float32) {
	across := Plane{p.Size, scratch}
	for y := range p.Size.Y {
		src, dst := p.row(y), across.row(y)
		before, here := src[0], src[0]
		for x, after := range src[1:] {
			dst[x], before, here = before+2*here+after, here, after
		}
		dst[len(dst)-1] = before + 3*here
	}
	for y := range p.Size.Y {
		above, here, below, dst := across.row(max(0, y-1)), across.row(y), across.row(min(y+1, p.Size.Y-1)), p.row(y)
		for x := range dst {
			dst[x] = (above[x] + 2*here[x] + below[x]) * (1.0 / 16)
		}
	}
}

// at interpolates p, and reports whether the point is clear of the edge, where the smoothing is one-sided.
func (p Plane) at(x, y float32) (float32, bool) {
	x, y = x-0.5, y-0.5
	if !(x >= 1 && y >= 1 && x < float32(p.Size.X-2) && y < float32(p.Size.Y-2)) {
		return 0, false
	}
	column, row := int(x), int(y)
	right, down, i := x-float32(column), y-float32(row), row*p.Size.X+column
	upper, lower := p.Pix[i:i+2], p.Pix[i+p.Size.X:i+p.Size.X+2]
	top := upper[0] + right*(upper[1]-upper[0])
	return top + down*(lower[0]+right*(lower[1]-lower[0])-top), true
}

// slope is the gradient at cell i, which is not on the edge.
func (p Plane) slope(i int) (dx, dy float32) {
	return (p.Pix[i+1] - p.Pix[i-1]) / 2, (p.Pix[i+p.Size.X] - p.Pix[i-p.Size.X]) / 2
}

// steepness is the length of the gradient at each cell, and 0 on the edge.
func (p Plane) steepness() Plane {
	steep := NewPlane(p.Size)
	for y := 1; y < p.Size.Y-1; y++ {
		for i := y*p.Size.X + 1; i < (y+1)*p.Size.X-1; i++ {
			dx, dy := p.slope(i)
			steep.Pix[i] = sqrt(dx*dx + dy*dy)
		}
	}
	return steep
}

// warp makes p what src shows where a pose puts p's cells, and NaN where that is out of view.
func (p Plane) warp(src Plane, pose Pose) {
	to, nan := newMap(pose), float32(math.NaN())
	for y := range p.Size.Y {
		row := p.row(y)
		for x := range row {
			v, seen := src.at(to.at(float32(x)+0.5, float32(y)+0.5))
			if row[x] = v; !seen {
				row[x] = nan
			}
		}
	}
}

// planeMap is a pose in the precision of a plane.
type planeMap struct{ a, b, x, y float32 }

func newMap(p Pose) planeMap {
	return planeMap{float32(real(p.M)), float32(imag(p.M)), float32(real(p.T)), float32(imag(p.T))}
}

func (m planeMap) at(x, y float32) (float32, float32) {
	return m.a*x - m.b*y + m.x, m.b*x + m.a*y + m.y
}

// pyramid is a plane and its halvings, down to a few dozen cells a side.
type pyramid []Plane

// newPyramid has room for the halvings. Its first plane is set by [pyramid.build].
func newPyramid(size image.Point) pyramid {
	p := pyramid{{Size: size}}
	for max(size.X, size.Y) > 40 && min(size.X, size.Y) >= 32 {
		size = size.Div(2)
		p = append(p, NewPlane(size))
	}
	return p
}

func (p pyramid) build(base Plane, scratch []float32) {
	p[0] = base
	for k, half := range p[1:] {
		for y := range half.Size.Y {
			upper, lower, dst := p[k].row(2*y), p[k].row(2*y+1), half.row(y)
			for x := range dst {
				dst[x] = (upper[2*x] + upper[2*x+1] + lower[2*x] + lower[2*x+1]) / 4
			}
		}
		half.smooth(scratch)
	}
}

func sqrt(v float32) float32 { return float32(math.Sqrt(float64(v))) }

func abs(v float32) float32 { return math.Float32frombits(math.Float32bits(v) &^ (1 << 31)) }

// lesser is min without its care for NaN, which is slow.
func lesser(a, b float32) float32 {
	if a < b {
		return a
	}
	return b
}

func isNaN(v float32) bool { return math.IsNaN(float64(v)) }
