package screen

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/doppel/doppel/viewer/internal/canvas"
	"github.com/doppel/doppel/viewer/internal/play"
)

// gutter is the room left of a plot for its labels.
const gutter = 48

// paintTimeline paints the error, the trust score and each model's validity, over one time axis.
func (s *Screen) paintTimeline(card canvas.Rect) {
	const titleHeight, laneHeight, axisHeight = 29, 8, 20
	c := s.canvas
	c.Card(card, radius, surface)
	room := card.Trim(gutter, 4, 16, 6)
	lanesHeight := float64(max(1, len(s.session.Tracks))) * laneHeight
	plots, rest := room.SplitY(room.H-lanesHeight-axisHeight-gap, gap)
	lanes, labels := rest.SplitY(lanesHeight, 0)
	errors, trust := plots.SplitY(0.62*plots.H, 0)

	timeline := plot{Rect: lanes, x: s.timeAxis()}
	timeline.paintX(c, labels.Centre().Y, s.timeName())
	s.scrubIn(card, timeline)
	s.paintScrollBar(canvas.Box(room.X, room.Bottom()-2, room.W, 4))
	if len(s.session.Tracks) == 0 {
		paintMessage(c, plots, "No model yet.")
	} else {
		s.paintErrors(errors.Trim(0, titleHeight, 0, 6), canvas.Pt(card.X+12, errors.Y+12))
		s.paintTrust(trust.Trim(0, titleHeight, 0, 0), canvas.Pt(card.X+12, trust.Y+12))
	}
	s.paintLanes(timeline, laneHeight)
}

func (s *Screen) timeName() string {
	if s.session.Run.Ordered() {
		return "time (s)"
	}
	return "sample"
}

// scrubIn makes a press in r move the cursor along p's time axis, and the wheel zoom it.
func (s *Screen) scrubIn(r canvas.Rect, p plot) {
	seek := func(at canvas.Point) {
		t, _ := p.values(at)
		s.session.SeekTime(t)
	}
	s.zones = append(s.zones, zone{Rect: r, cursor: Scrub, times: p, press: func(at canvas.Point) func(canvas.Point) {
		s.session.Playing = false
		seek(at)
		return seek
	}})
}

// paintTimeMarks shades the rows that the twins started from, and paints the cursor.
func (s *Screen) paintTimeMarks(p plot) {
	run := s.session.Run
	s.canvas.Faint(0.06).Fill(canvas.Box(p.X, p.Y, p.atX(p.x.clamp(run.Time(s.session.First)))-p.X, p.H), ink)
	if t := run.Time(s.session.Cursor); p.x.holds(t) {
		s.canvas.Rule(canvas.Pt(p.atX(t), p.Y), canvas.Pt(p.atX(t), p.Bottom()), muted)
	}
}

func (s *Screen) paintErrors(r canvas.Rect, title canvas.Point) {
	c, session := s.canvas, s.session
	unit := "mean square over each column's variance"
	if session.Run.HasFrames() {
		unit = "mean square, pixels from 0 to 1"
	} else if len(session.Run.Fields) > 0 {
		unit = "mean square over each field's variance"
	}
	if session.Run.Alone {
		paintTitle(c, title, r.Right(), "Error", unit)
		paintMessage(c, r, "There is no truth to compare with.")
		return
	}
	if session.Scene.Threshold > 0 {
		unit += "; valid below the dashes"
	}
	story := c.Shorten(note, s.story(), 0.55*r.W)
	c.Text(canvas.Pt(r.Right(), title.Y), note.In(modelColours[session.Selected]).Right(), story)
	right := r.Right() - c.Width(note, story) - gap
	if title.X+c.Width(label, "Error")+gap+c.Width(note, unit) > right {
		unit, _, _ = strings.Cut(unit, ";")
	}
	paintTitle(c, title, right, "Error", unit)

	p := plot{r, s.timeAxis(), s.errorAxis()}
	marks := p.y.marks(r.H / 16)
	if lowest := &marks[len(marks)-1]; lowest.value == p.y.low && math.Log10(p.y.low) > s.scales.errors.low {
		lowest.text = "≤" + lowest.text
	}
	s.paintGrid(p, marks, session.Scene.Threshold)
	for k, t := range session.Tracks {
		s.paintSeries(p, session.First, session.Head, modelColours[k], lineWidth, func(i int) float64 { return t.Errors[i] })
		for _, leg := range t.Legs {
			if leg.Cause != play.Valid && p.x.holds(session.Run.Time(leg.Break)) {
				paintDiamond(c, p.at(session.Run.Time(leg.Break), p.y.clamp(t.Errors[leg.Break])), 4.5, modelColours[k])
			}
		}
	}
}

// errorAxis is the whole decades that hold the threshold and the errors so far, up to a limit.
func (s *Screen) errorAxis() axis {
	const mostDecades = 8
	a := &s.scales.errors
	if threshold := s.session.Scene.Threshold; threshold > 0 {
		a.include(math.Log10(threshold / 10))
		a.include(math.Log10(threshold * 3))
	}
	for _, t := range s.session.Tracks {
		if errors := s.rangeInView(0, s.session.Head, func(i int) float64 { return min(t.Errors[i], 100) }); errors.set {
			a.include(math.Log10(errors.low))
			a.include(math.Log10(errors.high))
		}
	}
	high := math.Ceil(a.high)
	low := max(high-mostDecades, min(math.Floor(a.low), high-2))
	return axis{low: math.Pow(10, low), high: math.Pow(10, high), log: true}
}

// paintGrid paints a time plot's marks and, unless it is 0, a dashed limit, whose label takes
// the place of any that it would touch.
func (s *Screen) paintGrid(p plot, marks []mark, limit float64) {
	c := s.canvas
	if limit > 0 {
		y := p.atY(p.y.clamp(limit))
		marks = slices.DeleteFunc(marks, func(m mark) bool { return math.Abs(p.atY(m.value)-y) < tick.Size })
		c.Dashes(canvas.Pt(p.X, y), canvas.Pt(p.Right(), y), muted)
		c.Text(canvas.Pt(p.X-6, y), tick.In(ink).Right(), compact(limit))
	}
	p.paintY(c, marks)
	s.paintTimeMarks(p)
}

var causes = map[play.Cause]string{
	play.Encoder:    "it cannot reconstruct this view",
	play.Unfamiliar: "it left what it was trained on",
	play.Changed:    "a parameter changed on the way",
	play.Dynamics:   "small errors of motion added up",
}

// story says when and why the selected model parted from the truth, if it has.
func (s *Screen) story() string {
	t := s.session.Tracks[s.session.Selected]
	if leg := t.LegAt(s.session.Cursor); leg != nil && s.session.Run.Supposed(leg.From, s.session.Cursor) {
		return "the recording had other inputs"
	} else if leg != nil && leg.Cause != play.Valid {
		return fmt.Sprintf("parted at %s: %s", s.seconds(s.session.Run.Time(leg.Break)), causes[leg.Cause])
	}
	return ""
}

func (s *Screen) paintTrust(r canvas.Rect, title canvas.Point) {
	paintTitle(s.canvas, title, r.Right(), "Trust score", "distance from the training states, 1 at their edge")
	p := plot{r, s.timeAxis(), linear(0, 2)}
	s.paintGrid(p, []mark{{0, "0"}, {2, "≥2"}}, 1)
	for k, t := range s.session.Tracks {
		s.paintSeries(p, s.session.First, s.session.Head, modelColours[k], lineWidth, func(i int) float64 { return t.Trust[i] })
	}
}

// paintLanes paints a bar for each model, in its colour for as long as it was valid.
func (s *Screen) paintLanes(p plot, laneHeight float64) {
	c, session := s.canvas, s.session
	x := func(i int) float64 { return p.atX(p.x.clamp(session.Run.Time(i))) }
	shows := func(i int) bool { return p.x.holds(session.Run.Time(i)) }
	for k := range max(1, len(session.Tracks)) {
		y := p.Y + (float64(k)+0.5)*laneHeight
		bar := func(from, to int, colour canvas.Colour) {
			c.Card(canvas.Box(x(from), y-2, x(to)-x(from), 4), 2, colour)
		}
		bar(0, session.Run.Len()-1, raised)
		bar(0, session.Head, outline)
		if len(session.Tracks) == 0 {
			break
		}
		legs := session.Tracks[k].Legs
		for n, leg := range legs {
			end := session.Head
			if n+1 < len(legs) {
				end = legs[n+1].From
			}
			if leg.Cause != play.Valid {
				end = leg.Break
			}
			bar(leg.From, end, modelColours[k])
			if n > 0 && shows(leg.From) {
				c.Ring(canvas.Pt(x(leg.From), y), 3.5, 1.5, modelColours[k])
			}
			if leg.Cause != play.Valid && shows(end) {
				paintDiamond(c, canvas.Pt(x(end), y), 4, modelColours[k])
			}
		}
	}
	if shows(session.Cursor) {
		c.Line(canvas.Pt(x(session.Cursor), p.Y-1), canvas.Pt(x(session.Cursor), p.Bottom()+1), 4, ink)
	}
}
