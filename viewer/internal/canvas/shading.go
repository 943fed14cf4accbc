package canvas

import "math"

// Shading fills between an upper and a lower path, from left to right. Each column of pixels is
// painted once, from the highest point in it to the lowest, so that a faint shading is even.
type Shading struct {
	canvas Canvas
	pixel  uint32
	// x, top and bottom are the last points, in pixels. Highest and lowest are of the column that has x.
	x, top, bottom  float64
	highest, lowest float64
	begun           bool
}

// Shading starts one. It must be ended.
func (c Canvas) Shading(colour Colour) Shading { return Shading{canvas: c, pixel: colour.Pixel()} }

// To carries the paths on to a top and a bottom at x. Ends that are not finite are left out.
func (s *Shading) To(x, top, bottom float64) {
	if !Pt(x, top).finite() || !Pt(x, bottom).finite() {
		return
	}
	c := s.canvas
	x, top, bottom = x*c.Scale, top*c.Scale, bottom*c.Scale
	if !s.begun {
		s.x, s.highest, s.lowest, s.begun = x, top, bottom, true
	}
	for edge := max(math.Floor(s.x)+1, float64(c.clip.Min.X)); edge <= min(x, float64(c.clip.Max.X)); edge++ {
		share := (edge - s.x) / (x - s.x)
		high, low := s.top+share*(top-s.top), s.bottom+share*(bottom-s.bottom)
		s.paint(int(edge)-1, min(s.highest, high), max(s.lowest, low))
		s.highest, s.lowest = high, low
	}
	s.x, s.top, s.bottom, s.highest, s.lowest = x, top, bottom, min(s.highest, top), max(s.lowest, bottom)
}

// End paints the last column.
func (s *Shading) End() {
	if s.begun && s.x > math.Floor(s.x) {
		s.paint(int(math.Floor(s.x)), s.highest, s.lowest)
	}
}

func (s *Shading) paint(x int, top, bottom float64) {
	c := s.canvas
	if x < c.clip.Min.X || x >= c.clip.Max.X {
		return
	}
	first, last, full := max(c.clip.Min.Y, int(top)), min(c.clip.Max.Y-1, int(bottom)), weight(c.opacity)
	for y, at := first, c.Image.PixOffset(x, first); y <= last; y, at = y+1, at+c.Image.Stride {
		w := full
		if y == first || y == last {
			w = weight((unit(float64(y+1)-top) + unit(bottom-float64(y)) - 1) * c.opacity)
		}
		cover(c.Image.Pix[at:], s.pixel, w)
	}
}
