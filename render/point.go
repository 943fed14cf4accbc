package render

import "math"

// Point is a place in a picture, with y down.
type Point struct{ X, Y float64 }

func (p Point) plus(q Point) Point    { return Point{p.X + q.X, p.Y + q.Y} }
func (p Point) minus(q Point) Point   { return Point{p.X - q.X, p.Y - q.Y} }
func (p Point) times(k float64) Point { return Point{k * p.X, k * p.Y} }
func (p Point) dot(q Point) float64   { return p.X*q.X + p.Y*q.Y }
func (p Point) length() float64       { return math.Sqrt(p.dot(p)) }

// direction is the unit vector at an angle counter-clockwise from straight down.
func direction(angle float64) Point {
	sin, cos := math.Sincos(angle)
	return Point{sin, cos}
}
