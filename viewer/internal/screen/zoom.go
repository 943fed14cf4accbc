package screen

import (
	"math"

	"github.com/doppel/doppel/viewer/internal/canvas"
)

// zoom is the stretch of the run that every plot against time shows, in seconds. The zero value
// is the whole run.
type zoom struct{ from, length float64 }

const (
	// fewestRows is the shortest stretch.
	fewestRows = 8
	// A notch of the wheel divides the stretch by notchZoom, or moves it by notchPan of itself.
	notchZoom, notchPan = 1.4, 0.1
)

func (s *Screen) zoomed() bool { return s.zoom.length > 0 && s.zoom.length < s.session.Run.Duration() }

func (s *Screen) timeAxis() axis {
	duration := s.session.Run.Duration()
	if !s.zoomed() {
		return linear(0, duration)
	}
	from := max(0, min(s.zoom.from, duration-s.zoom.length))
	return linear(from, from+s.zoom.length)
}

// inView narrows the rows from from to to, to those on the time axis and one beyond each end.
func (s *Screen) inView(from, to int) (int, int) {
	run, a := s.session.Run, s.timeAxis()
	return max(from, run.At(a.low)-1), min(to, run.At(a.high)+1)
}

// zoomAbout shows a stretch shorter by factor, with the time t staying where it is.
func (s *Screen) zoomAbout(t, factor float64) {
	run, a := s.session.Run, s.timeAxis()
	length := max((a.high-a.low)/factor, fewestRows*run.Interval())
	if s.zoom = (zoom{t - a.share(t)*length, length}); !s.zoomed() {
		s.zoom = zoom{}
	}
	s.fillView()
}

// zoomByKey zooms about the cursor or, if that is out of view, about the middle.
func (s *Screen) zoomByKey(factor float64) {
	a, t := s.timeAxis(), s.session.Run.Time(s.session.Cursor)
	if !a.holds(t) {
		t = a.value(0.5)
	}
	s.zoomAbout(t, factor)
}

// panTo pauses, since play would bring the cursor back into view, and begins the stretch at from.
func (s *Screen) panTo(from float64) {
	if s.zoomed() {
		s.session.Playing, s.zoom.from = false, from
		s.fillView()
	}
}

// pan moves the stretch by a share of its length.
func (s *Screen) pan(share float64) { s.panTo(s.timeAxis().value(share)) }

// fillView has paused twins run to the end of the stretch, so that there is something to compare.
func (s *Screen) fillView() {
	if s.zoomed() && !s.session.Playing {
		_, last := s.inView(0, s.session.Run.Len()-1)
		s.session.LookAhead(last)
	}
}

// follow scrolls as little as keeps the cursor in view, with some of what is to come.
func (s *Screen) follow() {
	const ahead = 0.15
	if t := s.session.Run.Time(s.session.Cursor); s.zoomed() {
		s.zoom.from = min(t, max(s.timeAxis().low, t-(1-ahead)*s.zoom.length))
	}
}

// roll turns the wheel over the time plot p. Sideways, or with Shift, it pans.
func (s *Screen) roll(p plot, in Input) {
	if in.Shift || math.Abs(in.WheelX) > math.Abs(in.WheelY) {
		s.pan(-notchPan * (in.WheelX + in.WheelY))
		return
	}
	// The plot may have been painted before the last turn.
	p.x = s.timeAxis()
	t, _ := p.values(s.pointer)
	s.session.Playing = false
	s.zoomAbout(t, math.Pow(notchZoom, in.WheelY))
}

// grabTime makes the stretch follow the pointer from a point, by so many seconds to a point.
func (s *Screen) grabTime(from canvas.Point, rate float64) func(canvas.Point) {
	start := s.timeAxis().low
	return func(to canvas.Point) { s.panTo(start + rate*(to.X-from.X)) }
}

// paintScrollBar shows along r where in the run the stretch lies, if it is not all of it.
func (s *Screen) paintScrollBar(r canvas.Rect) {
	if !s.zoomed() {
		return
	}
	const leastWidth = 12
	duration, a := s.session.Run.Duration(), s.timeAxis()
	whole := plot{Rect: r, x: linear(0, duration)}
	width := max(leastWidth, whole.atX(a.high)-whole.atX(a.low))
	thumb := canvas.Box(r.X+(r.W-width)*a.low/(duration-s.zoom.length), r.Y, width, r.H)
	s.canvas.Card(r, r.H/2, raised)
	s.canvas.Card(thumb, r.H/2, muted)
	s.zones = append(s.zones, zone{Rect: r.Inset(-4), cursor: Move, press: func(at canvas.Point) func(canvas.Point) {
		if t, _ := whole.values(at); at.X < thumb.X || at.X > thumb.Right() {
			s.panTo(t - s.zoom.length/2)
		}
		return s.grabTime(at, duration/r.W)
	}})
}
