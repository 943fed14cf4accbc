package screen

import (
	"cmp"
	"math"
	"strconv"

	"github.com/doppel/doppel/viewer/internal/canvas"
)

const (
	sliderHeight = 28
	// mostSliders is how many inputs have a slider at once.
	mostSliders = 4
)

// slider is a value that can be dragged along a range.
type slider struct {
	name, text string
	// share is how far along the knob is, from 0 to 1, or NaN for none.
	share float64
	// lit says that the value is the user's.
	lit bool
}

// paintSlider paints a slider in the card r, and returns its track.
func (s *Screen) paintSlider(r canvas.Rect, sl slider) plot {
	const textWidth = 46
	c, y := s.canvas, r.Centre().Y
	c.Card(r, radius, surface)
	x := c.Text(canvas.Pt(r.X+gap, y), note, c.Shorten(note, sl.name, 0.42*r.W))
	c.Text(canvas.Pt(r.Right()-gap, y), body.Right(), sl.text)
	track := plot{canvas.Box(x+gap+4, y-2, r.Right()-x-2*gap-8-textWidth, 4), linear(0, 1), linear(0, 1)}
	c.Card(track.Rect, 2, outline)
	knob, colour := canvas.Pt(track.atX(track.x.clamp(sl.share)), y), muted
	if sl.lit {
		colour = ink
	}
	c.Dot(knob, 6, colour)
	return track
}

// slideIn makes a press on a slider's track call set with how far along it is, until the release.
func (s *Screen) slideIn(track plot, set func(share float64)) {
	s.zones = append(s.zones, zone{Rect: track.Trim(-8, -12, -8, -12), cursor: Click, press: func(at canvas.Point) func(canvas.Point) {
		move := func(at canvas.Point) {
			share, _ := track.values(at)
			set(share)
		}
		move(at)
		return move
	}})
}

// sliders is how many inputs can be set.
func (s *Screen) sliders() (n int) {
	for _, r := range s.session.InputRanges {
		if r.Low < r.High {
			n++
		}
	}
	return n
}

// paintSliders paints a slider for each input that can be set, or as many as fit.
func (s *Screen) paintSliders(row canvas.Rect) {
	const widest, buttonWidth = 400, 84
	session, count := s.session, s.sliders()
	row = row.Centred(min(row.W, float64(count)*(widest+gap)+buttonWidth), row.H)
	if s.firstSlider >= count {
		s.firstSlider = 0
	}
	buttons := [...]button{{"J", "More", false}, {"L", "Let go", session.AnyPinned()}}
	shown := buttons[1:]
	if count > mostSliders {
		shown = buttons[:]
	}
	width := (s.paintButtons(row.Right(), row.Centre().Y, shown) - row.X + 6) / float64(min(count, mostSliders))
	place := -s.firstSlider
	for j, r := range session.InputRanges {
		if r.Low < r.High {
			if place >= 0 && place < mostSliders {
				s.paintInputSlider(canvas.Box(row.X+float64(place)*width, row.Y, width-gap, row.H), j, linear(r.Low, r.High))
			}
			place++
		}
	}
}

func (s *Screen) paintInputSlider(r canvas.Rect, j int, a axis) {
	// A value is a round number, of which the range has at least this many.
	const stops = 100
	session, step := s.session, math.Pow(10, math.Floor(math.Log10((a.high-a.low)/stops)))
	name, value, text := session.Run.InputColumns[j].Name, session.Run.Input(session.Cursor)[j], "–"
	if digits := decimals(step); digits <= 4 && math.Abs(value) < 1e6 {
		text = strconv.FormatFloat(cmp.Or(step*math.Round(value/step), 0), 'f', digits, 64)
	} else if !math.IsNaN(value) {
		text = compact(value)
	}
	track := s.paintSlider(r, slider{s.withUnit(name, name), text, a.share(value), session.Pinned(j)})
	s.onClick(canvas.Box(r.X, r.Y, track.X-r.X, r.H), func() { session.Unpin(j) })
	s.slideIn(track, func(share float64) { session.Pin(j, a.clamp(step*math.Round(a.value(share)/step))) })
}
