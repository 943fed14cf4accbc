package canvas

import "math"

// Line paints a segment with round ends. One with an end that is not finite is left out.
func (c Canvas) Line(a, b Point, width float64, colour Colour) {
	if !a.finite() || !b.finite() {
		return
	}
	ax, ay := a.X*c.Scale, a.Y*c.Scale
	dx, dy := b.X*c.Scale-ax, b.Y*c.Scale-ay
	// A pixel is covered as far as its centre is within reach of the segment.
	reach := width*c.Scale/2 + 0.5
	perLength := 1 / max(dx*dx+dy*dy, 1e-12)
	pixel := colour.Pixel()
	top, bottom := max(c.clip.Min.Y, int(ay+min(0, dy)-reach)), min(c.clip.Max.Y, int(ay+max(0, dy)+reach)+1)
	for y := top; y < bottom; y++ {
		py := float64(y) + 0.5 - ay
		// Only the part of the segment within reach of this row can cover any of it.
		from, to := 0.0, dx
		if math.Abs(dy) > 1e-6 {
			from, to = dx*unit((py-reach)/dy), dx*unit((py+reach)/dy)
		}
		if from > to {
			from, to = to, from
		}
		left, right := max(c.clip.Min.X, int(ax+from-reach+0.5)), min(c.clip.Max.X, int(ax+to+reach+0.5))
		for x := left; x < right; x++ {
			px := float64(x) + 0.5 - ax
			t := unit((px*dx + py*dy) * perLength)
			ex, ey := px-t*dx, py-t*dy
			if squared := ex*ex + ey*ey; squared < reach*reach {
				cover(c.row(x, x+1, y), pixel, weight(unit(reach-math.Sqrt(squared))*c.opacity))
			}
		}
	}
}

// unit clamps v to [0, 1]. It is much faster than min and max, which must handle NaN.
func unit(v float64) float64 {
	if v < 0 {
		return 0
	}
	if v > 1 {
		return 1
	}
	return v
}

// Dot paints a disc.
func (c Canvas) Dot(centre Point, radius float64, colour Colour) {
	c.Line(centre, centre, 2*radius, colour)
}

// Ring paints a circle.
func (c Canvas) Ring(centre Point, radius, width float64, colour Colour) {
	reach := radius + width
	c.shade(Rect{centre.X - reach, centre.Y - reach, 2 * reach, 2 * reach}, colour, func(p Point) float64 {
		return width/2 - math.Abs(p.Distance(centre)-radius)
	})
}

// Polygon paints a small convex polygon whose corners are given clockwise.
func (c Canvas) Polygon(colour Colour, corners ...Point) {
	low, high := corners[0], corners[0]
	for _, p := range corners {
		low, high = Point{min(low.X, p.X), min(low.Y, p.Y)}, Point{max(high.X, p.X), max(high.Y, p.Y)}
	}
	c.shade(Rect{low.X, low.Y, high.X - low.X, high.Y - low.Y}, colour, func(p Point) float64 {
		depth, from := math.Inf(1), corners[len(corners)-1]
		for _, to := range corners {
			depth = min(depth, ((to.X-from.X)*(p.Y-from.Y)-(to.Y-from.Y)*(p.X-from.X))/from.Distance(to))
			from = to
		}
		return depth
	})
}

// shade paints a small shape within r. Depth is how far inside the shape a point is.
func (c Canvas) shade(r Rect, colour Colour, depth func(Point) float64) {
	if !Pt(r.X, r.Y).finite() {
		return
	}
	box := c.Pixels(r).Inset(-1).Intersect(c.clip)
	for y := box.Min.Y; y < box.Max.Y; y++ {
		for x := box.Min.X; x < box.Max.X; x++ {
			p := Point{(float64(x) + 0.5) / c.Scale, (float64(y) + 0.5) / c.Scale}
			cover(c.row(x, x+1, y), colour.Pixel(), weight(unit(0.5+depth(p)*c.Scale)*c.opacity))
		}
	}
}

// Pen draws a path point by point. It lifts at a point that is not finite, and skips points
// within a pixel of the last, so that a path costs by its length and not by its points.
type Pen struct {
	canvas Canvas
	width  float64
	colour Colour
	last   Point
	down   bool
}

// Pen starts a path.
func (c Canvas) Pen(width float64, colour Colour) Pen {
	return Pen{canvas: c, width: width, colour: colour}
}

// To carries the path on to p.
func (pen *Pen) To(p Point) {
	if pen.down && math.Abs(p.X-pen.last.X)+math.Abs(p.Y-pen.last.Y) < 1/pen.canvas.Scale {
		return
	}
	if pen.down {
		pen.canvas.Line(pen.last, p, pen.width, pen.colour)
	}
	pen.last, pen.down = p, p.finite()
}
