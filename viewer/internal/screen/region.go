package screen

import (
	"image"
	"math"

	"github.com/doppel/doppel/learned/frame"
	"github.com/doppel/doppel/viewer/internal/canvas"
)

// choosesRegion reports whether a box can be dragged over the truth, which must be a recorded video.
func (s *Screen) choosesRegion() bool {
	run := s.session.Run
	return s.ChooseRegion != nil && run.HasFrames() && !run.Alone && run.Picture() == nil
}

// paintRegion dims what lies outside the region in r, which shows the whole of the true frame, and
// lets a drag there mark another. A click marks none.
func (s *Screen) paintRegion(r canvas.Rect) {
	// A drag of under leastSide points either way is a click.
	const leastSide = 4
	c, size := s.canvas, s.session.Run.FrameSize
	scale := r.W / float64(size.X)
	s.zones = append(s.zones, zone{Rect: r, cursor: Mark, press: func(from canvas.Point) func(canvas.Point) {
		inFrame := func(p canvas.Point) image.Point {
			return image.Pt(int(math.Round((p.X-r.X)/scale)), int(math.Round((p.Y-r.Y)/scale)))
		}
		s.region, s.drop = image.Rectangle{}, func() {
			switch {
			case s.region == s.chosen:
				s.Say("")
			case s.region.Empty():
				s.Say("Press Enter to do without a box.")
			default:
				s.Say("Press Enter to use this box, or click the video to clear it.")
			}
		}
		return func(to canvas.Point) {
			s.region = image.Rectangle{inFrame(from), inFrame(to)}.Canon().Intersect(image.Rectangle{Max: size})
			if min(math.Abs(to.X-from.X), math.Abs(to.Y-from.Y)) < leastSide {
				s.region = image.Rectangle{}
			}
		}
	}})
	if s.region.Empty() {
		return
	}
	box := canvas.Box(r.X+scale*float64(s.region.Min.X), r.Y+scale*float64(s.region.Min.Y), scale*float64(s.region.Dx()), scale*float64(s.region.Dy()))
	beside := canvas.Box(r.X, box.Y, r.W, box.H)
	for _, outside := range [...]canvas.Rect{
		r.Trim(0, 0, 0, r.Bottom()-box.Y), r.Trim(0, box.Bottom()-r.Y, 0, 0),
		beside.Trim(0, 0, r.Right()-box.X, 0), beside.Trim(box.Right()-r.X, 0, 0, 0),
	} {
		c.Faint(0.6).Fill(outside, backdrop)
	}
	paintOutline(c, box, 1.5, ink)
	c.Text(canvas.Pt(r.Right(), r.Y-captionHeight/2+1), note.Right(), "region "+frame.Box(s.region))
}

// chooseRegion hands on the region that is marked. That takes a key, since it may end a training.
func (s *Screen) chooseRegion() {
	if s.choosesRegion() && (s.region != s.chosen || !s.region.Empty()) {
		s.chosen = s.region
		s.ChooseRegion(s.region)
	}
}

func paintOutline(c canvas.Canvas, r canvas.Rect, width float64, colour canvas.Colour) {
	corner := canvas.Pt(r.X, r.Y)
	for _, next := range [...]canvas.Point{corner.Add(r.W, 0), corner.Add(r.W, r.H), corner.Add(0, r.H), corner} {
		c.Line(corner, next, width, colour)
		corner = next
	}
}
