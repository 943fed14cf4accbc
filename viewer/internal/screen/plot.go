package screen

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/doppel/doppel/viewer/internal/canvas"
)

// axis is the range of a plot in one direction. The zero value is empty.
type axis struct {
	low, high float64
	log, set  bool
}

func linear(low, high float64) axis { return axis{low: low, high: high, set: true} }

// share is how far along a value is, from 0 to 1.
func (a axis) share(v float64) float64 {
	if a.log {
		return math.Log(v/a.low) / math.Log(a.high/a.low)
	}
	if a.high == a.low {
		return 0.5
	}
	return (v - a.low) / (a.high - a.low)
}

// value is the inverse of share, for a linear axis.
func (a axis) value(share float64) float64 { return a.low + share*(a.high-a.low) }

// clamp keeps v on the axis, and NaN as it is.
func (a axis) clamp(v float64) float64 { return max(a.low, min(a.high, v)) }

// holds reports whether v is on the axis, give or take rounding.
func (a axis) holds(v float64) bool { return math.Abs(v-a.clamp(v)) <= 1e-9*(a.high-a.low) }

// include widens a linear axis to hold v. It never narrows, so that a plot stays still.
func (a *axis) include(v float64) {
	switch {
	case math.IsNaN(v) || math.IsInf(v, 0):
	case !a.set:
		*a = linear(v, v)
	case v < a.low:
		a.low = v
	case v > a.high:
		a.high = v
	}
}

// rounded is a with its ends moved out to round numbers.
func (a axis) rounded() axis {
	step := roundStep(max(a.high-a.low, 1e-6*math.Abs(a.high), 1e-12) / 6)
	if a.low == a.high {
		step = roundStep(max(math.Abs(a.high), 1) / 2)
		a.low, a.high = a.low-step/2, a.high+step/2
	}
	return linear(step*math.Floor(a.low/step+1e-6), step*math.Ceil(a.high/step-1e-6))
}

// even is a widened to be the same on both sides of 0.
func (a axis) even() axis {
	reach := max(-a.low, a.high)
	return linear(-reach, reach)
}

// roundStep is the least of 1, 2, 5, 10, 20 … and their tenths that is at least v.
func roundStep(v float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(v)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= v*(1-1e-9) {
			return factor * power
		}
	}
	return 10 * power
}

// decimals is how many it takes to show a difference of step.
func decimals(step float64) int { return max(0, int(math.Ceil(-math.Log10(step)-1e-9))) }

// mark is a labelled value on an axis.
type mark struct {
	value float64
	text  string
}

// marks are round values of a, with at most about n spaces between them.
func (a axis) marks(n float64) []mark {
	marks := make([]mark, 0, int(max(1, n))+2)
	if a.log {
		low, high := math.Round(math.Log10(a.low)), math.Round(math.Log10(a.high))
		for power := high; power >= low; power -= math.Ceil((high - low) / max(1, n)) {
			marks = append(marks, mark{math.Pow(10, power), compact(math.Pow(10, power))})
		}
		return marks
	}
	if !(a.high > a.low) {
		return nil
	}
	step := roundStep((a.high - a.low) / max(1, n))
	first := math.Ceil(a.low/step - 1e-6)
	// The labels share one allocation.
	var labels strings.Builder
	var scratch [32]byte
	labels.Grow(8 * cap(marks))
	for i := range int(math.Floor(a.high/step+1e-6)-first) + 1 {
		v, start := (first+float64(i))*step, labels.Len()
		labels.Write(strconv.AppendFloat(scratch[:0], v, 'f', decimals(step), 64))
		text := labels.String()[start:]
		// Two digits are enough only where they tell one mark from the next.
		if v == 0 || len(strings.TrimPrefix(text, "-")) > 6 && math.Abs(v) < 50*step {
			text = compact(v)
		}
		marks = append(marks, mark{v, text})
	}
	return marks
}

// compact writes v in a few characters.
func compact(v float64) string {
	if size := math.Abs(v); size >= 1e-3 && size < 1e5 {
		return strconv.FormatFloat(v, 'g', max(2, int(math.Log10(size))+1), 64)
	} else if size == 0 {
		return "0"
	}
	power := math.Floor(math.Log10(math.Abs(v)) + 1e-9)
	return fmt.Sprintf("%.2ge%.0f", v/math.Pow(10, power), power)
}

// scales are the ranges that the plots have had to hold so far in this scene.
type scales struct {
	// errors is of the errors' logarithms.
	errors axis
	latent [len(modelColours)]latentScale
}

// plot places values in a rectangle, y upwards.
type plot struct {
	canvas.Rect
	x, y axis
}

func (p plot) atX(x float64) float64 { return p.X + p.x.share(x)*p.W }
func (p plot) atY(y float64) float64 { return p.Bottom() - p.y.share(y)*p.H }

func (p plot) at(x, y float64) canvas.Point { return canvas.Pt(p.atX(x), p.atY(y)) }

// values is the inverse of at, for the nearest point of the plot.
func (p plot) values(q canvas.Point) (x, y float64) {
	return p.x.clamp(p.x.value((q.X - p.X) / p.W)), p.y.clamp(p.y.value((p.Bottom() - q.Y) / p.H))
}

// paintY paints the horizontal grid, with its labels on the left.
func (p plot) paintY(c canvas.Canvas, marks []mark) {
	for _, m := range marks {
		y := p.atY(m.value)
		c.Rule(canvas.Pt(p.X, y), canvas.Pt(p.Right(), y), raised)
		c.Text(canvas.Pt(p.X-6, y), tick.Right(), m.text)
	}
}

// paintX labels the x axis along the height y, and names it at its right end.
func (p plot) paintX(c canvas.Canvas, y float64, name string) {
	end := p.Right() - c.Width(tick, name)
	c.Text(canvas.Pt(end, y), tick, name)
	marks := p.x.marks(p.W / 48)
	// The labels of a short stretch far from 0 are long.
	if n := len(marks); n > 0 && c.Width(tick, marks[n-1].text) > 40 {
		marks = p.x.marks(p.W / (c.Width(tick, marks[n-1].text) + 8))
	}
	for _, m := range marks {
		if x := p.atX(m.value); x+c.Width(tick, m.text)/2+6 < end {
			c.Text(canvas.Pt(x, y), tick.Centred(), m.text)
		}
	}
}

// paintTitle paints a plot's name and a note on it from the anchor, no further than right.
func paintTitle(c canvas.Canvas, anchor canvas.Point, right float64, name, aside string) {
	x := c.Text(anchor, label, c.Shorten(label, name, right-anchor.X)) + 8
	c.Text(canvas.Pt(x, anchor.Y), note, c.Shorten(note, aside, right-x))
}

// paintMessage paints a few lines in the middle of r.
func paintMessage(c canvas.Canvas, r canvas.Rect, text string) {
	const lineHeight = 17
	lines := c.Wrap(note, text, r.W-2*gap)
	for i, line := range lines {
		c.Clip(r).Text(r.Centre().Add(0, (float64(i)-float64(len(lines)-1)/2)*lineHeight), note.Centred(), line)
	}
}

// paintDiamond paints the mark of the moment when a prediction stops being valid.
func paintDiamond(c canvas.Canvas, p canvas.Point, size float64, colour canvas.Colour) {
	c.Polygon(surface, p.Add(0, -size-2), p.Add(size+2, 0), p.Add(0, size+2), p.Add(-size-2, 0))
	c.Polygon(colour, p.Add(0, -size), p.Add(size, 0), p.Add(0, size), p.Add(-size, 0))
}
