package plots

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/plotter"
)

// Band is the area between two curves. NaN in either breaks it.
type Band struct {
	// Name, if not empty, goes into the legend.
	Name         string
	X, Low, High []float64
	// Colour is that of the curve that it lies round. The band is a tint of it.
	Colour color.RGBA
}

// marks are the band's unbroken pieces. Within a pixel it takes the least and the greatest.
func (b Band) marks() (marks []mark) {
	var lower, upper plotter.XYs
	flush := func() {
		if len(lower) > 0 {
			slices.Reverse(upper)
			marks, lower, upper = append(marks, b.mark(append(lower, upper...))), nil, nil
		}
	}
	for i, x := range b.X {
		last := len(lower) - 1
		switch {
		case math.IsNaN(b.High[i]-b.Low[i]) || math.IsInf(b.High[i]-b.Low[i], 0):
			flush()
		case last >= 0 && (x-lower[last].X)*chartPixels < b.X[len(b.X)-1]-b.X[0]:
			lower[last].Y, upper[last].Y = min(lower[last].Y, b.Low[i]), max(upper[last].Y, b.High[i])
		default:
			lower, upper = append(lower, plotter.XY{X: x, Y: b.Low[i]}), append(upper, plotter.XY{X: x, Y: b.High[i]})
		}
	}
	flush()
	return marks
}

func (b Band) mark(outline plotter.XYs) mark {
	const opacity = 60
	return &plotter.Polygon{XYs: []plotter.XYs{outline}, Color: color.NRGBA{b.Colour.R, b.Colour.G, b.Colour.B, opacity}}
}
