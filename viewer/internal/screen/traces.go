package screen

import (
	"fmt"
	"math"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/render"
	"github.com/doppel/doppel/sim"
	"github.com/doppel/doppel/viewer/internal/canvas"
	"github.com/doppel/doppel/viewer/internal/play"
)

// mostTraces is how many columns are shown at once.
const mostTraces = 5

// traces is the figure of measured states: each column against time, truth and predictions
// together, with the differences beside them. Angles are also drawn as a linkage.
type traces struct {
	// linkage places the links for a state, and is nil where there are none. The state is the
	// row itself or, if angles lists any, those columns in radians.
	linkage *render.Scene
	angles  []int
}

func newTraces(run *play.Run) *traces {
	f := &traces{linkage: run.Picture()}
	if f.linkage != nil {
		return f
	}
	// A recording does not say how long its links are, so they are drawn alike.
	var chain sim.Chain
	for j, column := range run.Columns {
		if column.Period > 0 {
			f.angles, chain.Lengths, chain.Masses = append(f.angles, j), append(chain.Lengths, 1), append(chain.Masses, 1)
		}
	}
	if chain.Check() == nil {
		f.linkage, _ = render.New(&chain, render.Options{}, nil)
	}
	return f
}

func (f *traces) paint(s *Screen, room canvas.Rect) float64 {
	if s.page*mostTraces >= len(s.session.Run.Columns)+len(s.session.Run.InputColumns) {
		s.page = 0
	}
	return f.paintFrom(s, room, s.page*mostTraces)
}

// paintFrom is paint for the columns from first on.
func (f *traces) paintFrom(s *Screen, room canvas.Rect, first int) float64 {
	c, run := s.canvas, s.session.Run
	cards := room.Trim(0, captionHeight, 0, 0)
	caption := func(r canvas.Rect) canvas.Point { return canvas.Pt(r.X+2, r.Y-captionHeight/2+1) }
	if f.linkage != nil {
		var square canvas.Rect
		square, cards = cards.SplitX(min(cards.H, cards.W/4), gap)
		c.Text(caption(square), label, "Linkage")
		f.paintLinkage(s, square)
	}
	values, differences := cards.SplitX(0.66*cards.W, gap)
	if run.Alone || len(s.session.Tracks) == 0 {
		values = cards
	} else {
		c.Text(caption(differences), label, "Difference")
		c.Card(differences, radius, surface)
	}
	c.Card(values, radius, surface)

	x := values.X + 2
	if !run.Alone {
		x = c.Text(caption(values), label, "Truth") + 2*gap
	}
	width := min(190, (values.Right()-x)/float64(max(1, len(s.session.Tracks))))
	for k := range s.session.Tracks {
		line := canvas.Box(x+float64(k)*width, caption(values).Y, width-2*gap, 0)
		s.paintModelCaption(line, k)
		s.onClick(line.Inset(-captionHeight/2), func() { s.session.Select(k) })
	}

	columns := len(run.Columns) + len(run.InputColumns)
	n := min(mostTraces, columns-first)
	for i := range n {
		strip := func(card canvas.Rect) canvas.Rect {
			h := (card.H - 26) / float64(n)
			return canvas.Box(card.X, card.Y+4+float64(i)*h, card.W, h).Trim(gutter, 18, 14, 2)
		}
		j := first + i
		if j >= len(run.Columns) {
			s.paintInput(strip(values), j-len(run.Columns))
			continue
		}
		if span := s.paintOutput(strip(values), j); values != cards {
			s.paintDifference(strip(differences), j, span)
		}
	}
	if columns > mostTraces && len(run.Fields) == 0 {
		more := fmt.Sprintf("columns %d to %d of %d: V shows more", first+1, first+n, columns)
		c.Text(canvas.Pt(values.Right()-14, values.Y+13), tick.Right(), more)
	}
	s.paintTimeAxis(values)
	if values != cards {
		s.paintTimeAxis(differences)
	}
	return room.Bottom()
}

func (s *Screen) paintTimeAxis(card canvas.Rect) {
	p := plot{Rect: card.Trim(gutter, 0, 14, 0), x: s.timeAxis()}
	p.paintX(s.canvas, card.Bottom()-12, s.timeName())
	s.scrubIn(card, p)
}

// paintStrip paints the axes of one column's plot.
func (s *Screen) paintStrip(r canvas.Rect, y axis, column dataset.Column, aside string) plot {
	c, p := s.canvas, plot{r, s.timeAxis(), y}
	name := s.withUnit(column.Name, column.Name) + aside
	c.Text(canvas.Pt(r.X, r.Y-8), tick.In(ink), c.Shorten(tick, name, r.W/2))
	marks := y.marks(r.H / 15)
	if len(marks) < 2 {
		marks = []mark{{y.low, compact(y.low)}, {y.high, compact(y.high)}}
	}
	s.paintGrid(p, marks, 0)
	return p
}

func (s *Screen) paintInput(r canvas.Rect, j int) {
	run := s.session.Run
	input := func(i int) float64 { return run.Input(i)[j] }
	y := s.rangeInView(0, run.Len()-1, input)
	if amplitudes := run.Amplitudes(); j < len(amplitudes) {
		y = linear(-amplitudes[j], amplitudes[j])
	}
	role := ", an input"
	if run.InputColumns[j].Parameter {
		role = ", a parameter"
	}
	p := s.paintStrip(r, y.rounded(), run.InputColumns[j], role)
	s.paintSeries(p, 0, run.Known()-1, ink, lineWidth, input)
}

// paintOutput paints column j, and returns the span of its true values in the whole run. A prediction
// may stray without limit, so the plot makes room for it only as far as that span again.
func (s *Screen) paintOutput(r canvas.Rect, j int) (span float64) {
	session, run := s.session, s.session.Run
	actual := func(i int) float64 { return run.Row(i)[j] }
	predicted := func(t *play.Track) func(int) float64 {
		return func(i int) float64 { return shownAt(session, t, i)[j] }
	}
	y, limits := axis{}, linear(math.Inf(-1), math.Inf(1))
	if !run.Alone {
		y = s.rangeInView(0, run.Known()-1, actual)
		whole := rangeOf(0, run.Known()-1, actual)
		span = whole.high - whole.low
		limits = linear(whole.low-span, whole.high+span)
	}
	makeRoom := func(value func(i int) float64) {
		if a := s.rangeInView(session.First, session.Head, value); a.set {
			y.include(limits.clamp(a.low))
			y.include(limits.clamp(a.high))
		}
	}
	for _, t := range session.Tracks {
		makeRoom(predicted(t))
		if s.showsBand(t) {
			makeRoom(func(i int) float64 { return t.Outputs.Row(i)[j] - t.Bands.Row(i)[j] })
			makeRoom(func(i int) float64 { return t.Outputs.Row(i)[j] + t.Bands.Row(i)[j] })
		}
	}
	p := s.paintStrip(r, y.rounded(), run.Columns[j], "")
	for k, t := range session.Tracks {
		if s.showsBand(t) {
			s.paintBand(p, modelColours[k], predicted(t), halfBand(t, j))
		}
	}
	if !run.Alone {
		s.paintSeries(p, 0, run.Known()-1, ink, 1.7*lineWidth, actual)
	}
	for k, t := range session.Tracks {
		s.paintSeries(p, session.First, session.Head, modelColours[k], lineWidth, predicted(t))
	}
	return span
}

func (s *Screen) paintDifference(r canvas.Rect, j int, span float64) {
	session, column := s.session, s.session.Run.Columns[j]
	miss := func(t *play.Track) func(int) float64 {
		return func(i int) float64 {
			d := shownAt(session, t, i)[j] - session.Run.Row(i)[j]
			if column.Wraps {
				return math.Remainder(d, column.Period)
			}
			return d
		}
	}
	reach := span / 1000
	for _, t := range session.Tracks {
		reach = max(reach, min(2*span, s.rangeInView(session.First, session.Head, miss(t)).even().high))
		if s.showsBand(t) {
			reach = max(reach, min(2*span, s.rangeInView(session.First, session.Head, halfBand(t, j)).high))
		}
	}
	if reach > 0 {
		reach = roundStep(reach)
	}
	p := s.paintStrip(r, linear(-reach, reach).rounded(), column, "")
	for k, t := range session.Tracks {
		if s.showsBand(t) {
			s.paintBand(p, modelColours[k], func(int) float64 { return 0 }, halfBand(t, j))
		}
		s.paintSeries(p, session.First, session.Head, modelColours[k], lineWidth, miss(t))
	}
}

func halfBand(t *play.Track, j int) func(i int) float64 {
	return func(i int) float64 { return t.Bands.Row(i)[j] }
}

// shownAt is a twin's outputs at row i, which at the cursor may be a reconstruction.
func shownAt(session *play.Session, t *play.Track, i int) []float64 {
	if i == session.Cursor && !t.Shown.Blank {
		return t.Shown.Row
	}
	return t.Outputs.Row(i)
}

// paintLinkage paints the true links, with each model's as a ghost over them.
func (f *traces) paintLinkage(s *Screen, card canvas.Rect) {
	c, session := s.canvas.Clip(card), s.session
	c.Card(card, radius, surface)
	r := card.Inset(gap).Fit(1)
	scale := r.W / float64(f.linkage.Size().X)
	at := func(p render.Point) canvas.Point { return canvas.Pt(r.X+scale*p.X, r.Y+scale*p.Y) }
	draw := func(c canvas.Canvas, row []float64, width float64, colour canvas.Colour) {
		for _, part := range f.linkage.Parts(f.state(session.Run, row)) {
			c.Line(at(part.Tail), at(part.Tip), width, colour)
			c.Dot(at(part.Joint), width/4, surface)
		}
	}
	if !session.Run.Alone {
		draw(c, session.Run.Row(session.Cursor), r.W/16, ink)
	}
	for k, t := range session.Tracks {
		if !t.Shown.Blank {
			draw(c.Faint(0.85), t.Shown.Row, r.W/16-4, modelColours[k])
		}
	}
	s.paintGauges(card.Trim(gap, 0, 0, 0))
	s.grabIn(r)
}

func (f *traces) state(run *play.Run, row []float64) []float64 {
	if f.angles == nil {
		return row
	}
	state := make([]float64, 2*len(f.angles))
	for i, j := range f.angles {
		state[i] = 2 * math.Pi * row[j] / run.Columns[j].Period
	}
	return state
}
