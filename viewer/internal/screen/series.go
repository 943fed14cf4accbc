package screen

import (
	"math"

	"github.com/doppel/doppel/internal/plots/thin"
	"github.com/doppel/doppel/viewer/internal/canvas"
)

// overhang is how far past its plot a line's width or a mark may reach.
const overhang = 4

// paintSeries paints value(i) for the rows from from to to, fainter after the cursor. Values off
// the axis are drawn at its edge. Rows whose value is NaN are passed over.
func (s *Screen) paintSeries(p plot, from, to int, colour canvas.Colour, width float64, value func(i int) float64) {
	// Rows get a dot each from dotsApart points apart. Closer than crowded, lines would run over each
	// other many times, so what they would cover is shaded once.
	const dotsApart, crowded = 12, 0.5
	c, run, cursor := s.canvas.Clip(p.Inset(-overhang)), s.session.Run, s.session.Cursor
	at := func(i int) canvas.Point { return p.at(run.Time(i), p.y.clamp(value(i))) }
	from, to = s.inView(from, to)
	apart := p.atX(run.Interval()) - p.atX(0)
	stroke := func(from, to int, colour canvas.Colour) {
		pen, shading := c.Pen(width, colour), c.Shading(colour)
		inPixels := func(i int) (x, y float64) { return p.atX(run.Time(i)) * c.Scale, value(i) }
		thin.Each(from, to+1, inPixels, func(i int) {
			switch q := at(i); {
			case math.IsNaN(q.Y):
			case apart < crowded:
				shading.To(q.X, q.Y-width/2, q.Y+width/2)
			default:
				if pen.To(q); apart >= dotsApart && s.zoomed() {
					c.Dot(q, width/2+1, colour)
				}
			}
		})
		shading.End()
	}
	if run.Ordered() {
		stroke(max(from, cursor), to, colour.Mix(surface, 0.6))
		stroke(from, min(to, cursor), colour)
	} else {
		for i := from; i <= to; i++ {
			c.Dot(at(i), 1.4, colour.Mix(surface, 0.35))
		}
	}
	if p.x.holds(run.Time(cursor)) {
		s.canvas.Dot(at(cursor), width+1.4, colour)
	}
}

// rangeOf is the range of value(i) for the rows from from to to.
func rangeOf(from, to int, value func(i int) float64) (a axis) {
	for i := from; i <= to; i++ {
		a.include(value(i))
	}
	return a
}

// rangeInView is rangeOf for those of the rows that are in view.
func (s *Screen) rangeInView(from, to int, value func(i int) float64) axis {
	from, to = s.inView(from, to)
	return rangeOf(from, to, value)
}
