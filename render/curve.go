package render

import (
	"cmp"
	"math"
)

// curve is the figure of a field: its graph, with x from left to right and zero at mid-height.
type curve struct {
	scale, width float64
	colour       Colour
}

// curveWidth is the line's width in nominal pixels where the options give none.
const curveWidth = 3

func newCurve(options Options, examples [][]float64) (*curve, error) {
	if err := options.checkParts(1, 0); err != nil {
		return nil, err
	}
	peak := 0.0
	for _, field := range examples {
		for _, u := range field {
			peak = max(peak, math.Abs(u))
		}
	}
	scale := cmp.Or(options.Scale, fitRadius/cmp.Or(peak, 1))
	return &curve{scale, valueOr(options.Widths, 0, curveWidth), options.colours(1)[0]}, nil
}

func (f *curve) draw(c canvas, field []float64) {
	// The field is periodic, so the line ends at the height at which it began.
	at := func(i int) Point {
		return Point{fitRadius * (2*float64(i)/float64(len(field)) - 1), -f.scale * field[i%len(field)]}
	}
	for i := range field {
		edge := at(i + 1).minus(at(i))
		c.bar(at(i).plus(edge.times(0.5)), edge.times(1/edge.length()), edge.length(), f.width, f.colour)
		c.disc(at(i), f.width, f.colour)
	}
}
