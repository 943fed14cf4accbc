package screen

import (
	"math"
	"strings"

	"github.com/doppel/doppel/internal/plots/thin"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/viewer/internal/canvas"
	"github.com/doppel/doppel/viewer/internal/play"
)

// line is a row of values to draw in a colour.
type line struct {
	values []float64
	colour canvas.Colour
}

// rowScales are the ranges of the values and of the differences that panes of rows have shown.
type rowScales struct {
	// part is the field that they show. With no shape it is the whole row.
	part                dataset.Field
	values, differences axis
	// run is the last one whose truth has been taken in.
	run *play.Run
	// apart is scratch for a difference, and both for the lines of a pane.
	apart []float64
	both  [2]line
}

func (r *rowScales) in(row []float64) []float64 {
	if r.part.Shape == nil || row == nil {
		return row
	}
	return r.part.In(row)
}

// lines are the rows that a pane shows, from the back to the front, valid until the next call.
func (r *rowScales) lines(s *Screen, p pane) []line {
	actual := line{r.in(s.trueRow), ink}
	if p.view == truth {
		return append(r.both[:0], actual)
	}
	predicted := line{r.in(s.session.Tracks[p.model].Shown.Row), modelColours[p.model]}
	switch p.view {
	case ghost:
		return append(r.both[:0], actual, predicted)
	case difference:
		r.apart = r.apart[:0]
		for j, v := range actual.values {
			r.apart = append(r.apart, predicted.values[j]-v)
		}
		predicted.values = r.apart
	}
	return append(r.both[:0], predicted)
}

// widen takes in a new run and the rows at the cursor. A prediction may stray without limit, so it widens only
// the differences, and those no further than the truth's range.
func (r *rowScales) widen(s *Screen) {
	first := pane{view: truth}
	if s.session.Run.Alone {
		first.view = prediction
	} else if r.run != s.session.Run && !s.session.Run.Bulky() {
		r.run = s.session.Run
		for i := range s.session.Run.Known() {
			for _, v := range s.session.Run.Row(i) {
				r.values.include(v)
			}
		}
	}
	for _, v := range r.lines(s, first)[0].values {
		r.values.include(v)
	}
	for k, t := range s.session.Tracks {
		if !t.Shown.Blank && !s.session.Held() {
			for _, d := range r.lines(s, pane{view: difference, model: k})[0].values {
				r.differences.include(min(math.Abs(d), r.values.high-r.values.low))
			}
		}
	}
}

func (r *rowScales) of(v view) axis {
	if v == difference {
		return r.differences.even().rounded()
	}
	return r.values.rounded()
}

// paintRowFrame paints the card and axes of a pane of rows, and returns its plot. A small pane
// has room only for its range.
func paintRowFrame(c canvas.Canvas, r canvas.Rect, x, y axis, xName, yName string) plot {
	c.Card(r, radius, surface)
	if r.W < 160 {
		p := plot{r.Trim(6, 18, 6, 6), x, y}
		c.Text(canvas.Pt(p.X, r.Y+10), tick, c.Shorten(tick, compact(y.low)+" to "+compact(y.high), p.W))
		return p
	}
	p := plot{r.Trim(gutter, 26, 14, 26), x, y}
	p.paintY(c, y.marks(p.H/36))
	p.paintX(c, p.Bottom()+14, c.Shorten(tick, xName, p.W/2))
	c.Text(canvas.Pt(r.X+gap, r.Y+12), tick, c.Shorten(tick, yName, r.W-2*gap))
	return p
}

// withUnit is text with the unit of a column after it, if that is known.
func (s *Screen) withUnit(text, column string) string {
	if unit := s.session.Scene.Units[column]; unit != "" {
		return text + " (" + unit + ")"
	}
	return text
}

// curves is the figure of a field: its values against their place in the row.
type curves struct {
	scales rowScales
	// number is the field's place among the run's, if it is one of those and not the whole row.
	number int
}

func (f *curves) paint(s *Screen, room canvas.Rect) float64 {
	f.scales.widen(s)
	return s.paintPanes(room, 1, f.paintPane)
}

func (f *curves) paintPane(s *Screen, pane pane) {
	lines, name := f.scales.lines(s, pane), s.withUnit(f.scales.part.Name, f.scales.part.Name)
	if columns := s.session.Run.Columns; f.scales.part.Shape == nil {
		name = s.withUnit(strings.TrimRight(columns[0].Name, "0123456789_"), columns[0].Name)
	}
	front := lines[len(lines)-1]
	p := paintRowFrame(s.canvas, pane.Rect, linear(0, float64(len(front.values)-1)), f.scales.of(pane.view), "grid point", name)
	if pane.view != truth && s.showsBand(s.session.Tracks[pane.model]) {
		t := s.session.Tracks[pane.model]
		size, shares := 1.0, t.Bands.Row(s.session.Cursor)
		if f.scales.part.Shape != nil {
			size, shares = t.FieldBand(s.session.Cursor, f.number)
		}
		shading := s.canvas.Clip(p.Rect).Faint(bandOpacity).Shading(front.colour)
		for j, share := range shares {
			centre, half := front.values[j], size*share
			if pane.view == difference {
				centre = 0
			}
			shading.To(p.atX(float64(j)), p.atY(centre+half), p.atY(centre-half))
		}
		shading.End()
	}
	for n, l := range lines {
		// A line behind another is wider, so that it still shows where they agree.
		pen := s.canvas.Clip(p.Inset(-3)).Pen(2*float64(len(lines)-n), l.colour)
		inPixels := func(j int) (x, y float64) { return p.atX(float64(j)) * s.canvas.Scale, l.values[j] }
		thin.Each(0, len(l.values), inPixels, func(j int) { pen.To(p.at(float64(j), l.values[j])) })
	}
}

// points is the figure of a sample of a few coordinates: each pair of them is a point in a
// plane, joined to the one before.
type points struct{ scales rowScales }

func (f *points) paint(s *Screen, room canvas.Rect) float64 {
	f.scales.widen(s)
	return s.paintPanes(room, 1, f.paintPane)
}

func (f *points) paintPane(s *Screen, pane pane) {
	var names [2][]string
	for j, column := range s.session.Run.Columns {
		names[j%2] = append(names[j%2], column.Name)
	}
	name := func(i int) string { return s.withUnit(strings.Join(names[i], ", "), names[i][0]) }
	both := f.scales.of(pane.view)
	p := paintRowFrame(s.canvas, pane.Rect, both, both, name(0), name(1))
	c, lines := s.canvas.Clip(p.Inset(-6)), f.scales.lines(s, pane)

	// The run's other samples are the cloud that this one belongs to.
	for i := 0; i <= s.session.Head && pane.view <= prediction; i++ {
		row, dust := s.session.Run.Row(i), c.Faint(0.25)
		if pane.view == prediction {
			row = s.session.Tracks[pane.model].Outputs.Row(i)
		}
		for j := 0; j < len(row); j += 2 {
			dust.Dot(p.at(row[j], row[j+1]), 1.2, lines[0].colour)
		}
	}
	for n, l := range lines {
		size, last := float64(len(lines)-n), p.at(both.clamp(0), both.clamp(0))
		for j := 0; j < len(l.values); j += 2 {
			at := p.at(l.values[j], l.values[j+1])
			c.Line(last, at, 1+1.5*size, l.colour)
			c.Dot(at, 2.5+2*size, l.colour)
			if pane.view != difference {
				last = at
			}
		}
	}
}
