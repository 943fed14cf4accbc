package canvas

import "math"

// Point is a position in points, y downwards. A point is Canvas.Scale pixels.
type Point struct{ X, Y float64 }

// Pt is the point (x, y).
func Pt(x, y float64) Point { return Point{x, y} }

// Add is p moved by (dx, dy).
func (p Point) Add(dx, dy float64) Point { return Point{p.X + dx, p.Y + dy} }

// Distance is how far p is from q.
func (p Point) Distance(q Point) float64 { return math.Hypot(p.X-q.X, p.Y-q.Y) }

// finite reports whether p can be drawn. A diverging model makes points that cannot.
func (p Point) finite() bool { return math.Abs(p.X) < 1e9 && math.Abs(p.Y) < 1e9 }

// Rect is a rectangle in points, by its top left corner and its size.
type Rect struct{ X, Y, W, H float64 }

// Box is the rectangle w wide and h high whose top left corner is (x, y).
func Box(x, y, w, h float64) Rect { return Rect{x, y, w, h} }

// Right is the x of r's right edge.
func (r Rect) Right() float64 { return r.X + r.W }

// Bottom is the y of r's bottom edge.
func (r Rect) Bottom() float64 { return r.Y + r.H }

// Centre is the middle of r.
func (r Rect) Centre() Point { return Point{r.X + r.W/2, r.Y + r.H/2} }

// Contains reports whether p is in r.
func (r Rect) Contains(p Point) bool {
	return p.X >= r.X && p.X < r.Right() && p.Y >= r.Y && p.Y < r.Bottom()
}

// Inset is r less a margin on every side. A negative margin grows it.
func (r Rect) Inset(margin float64) Rect { return r.Trim(margin, margin, margin, margin) }

// Trim is r less a margin of its own on each side.
func (r Rect) Trim(left, top, right, bottom float64) Rect {
	return Rect{r.X + left, r.Y + top, max(0, r.W-left-right), max(0, r.H-top-bottom)}
}

// SplitX cuts r into a left part of the given width and, after a gap, the rest.
func (r Rect) SplitX(width, gap float64) (left, right Rect) {
	return Rect{r.X, r.Y, width, r.H}, r.Trim(width+gap, 0, 0, 0)
}

// SplitY cuts r into a top part of the given height and, after a gap, the rest.
func (r Rect) SplitY(height, gap float64) (top, bottom Rect) {
	return Rect{r.X, r.Y, r.W, height}, r.Trim(0, height+gap, 0, 0)
}

// Centred is a rectangle of the given size with r's centre.
func (r Rect) Centred(w, h float64) Rect { return Rect{r.X + (r.W-w)/2, r.Y + (r.H-h)/2, w, h} }

// Fit is the largest rectangle in the middle of r whose width over height is aspect.
func (r Rect) Fit(aspect float64) Rect {
	w := min(r.W, r.H*aspect)
	return r.Centred(w, w/aspect)
}
