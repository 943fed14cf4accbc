package plots

import (
	"math"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/doppel/doppel/internal/plots/thin"
)

// chartPixels is the width of a chart. No curve on it is wider.
const chartPixels = float64(chartWidth / vg.Inch * dotsPerInch)

// thinCurve cuts the pieces of a curve down to the points that show, and returns the style to draw
// them in. A dashed curve that swings too fast to follow is drawn fine, since a peak may fall between two dashes.
func thinCurve(pieces []plotter.XYs, style Style) Style {
	// mostCrossings is how often a dashed curve may cross its own range.
	const mostCrossings = 50
	left, right, low, high := math.Inf(1), math.Inf(-1), math.Inf(1), math.Inf(-1)
	for _, piece := range pieces {
		x0, x1, y0, y1 := plotter.XYRange(piece)
		left, right, low, high = min(left, x0), max(right, x1), min(low, y0), max(high, y1)
	}
	if !(left < right) {
		return style
	}
	travel := 0.0
	for n, piece := range pieces {
		var kept plotter.XYs
		at := func(i int) (x, y float64) { return chartPixels * (piece[i].X - left) / (right - left), piece[i].Y }
		thin.Each(0, len(piece), at, func(i int) {
			if len(kept) > 0 {
				travel += math.Abs(piece[i].Y - kept[len(kept)-1].Y)
			}
			kept = append(kept, piece[i])
		})
		pieces[n] = kept
	}
	if style == Dashed && travel > mostCrossings*(high-low) {
		return fine
	}
	return style
}
