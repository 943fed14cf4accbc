package screen

import (
	"math"

	"github.com/doppel/doppel/viewer/internal/canvas"
	"github.com/doppel/doppel/viewer/internal/play"
)

// bandName says what [play.BandShare] is.
const bandName = "90% band"

// bandOpacity lets the lines and the other bands show through one.
const bandOpacity = 0.22

// showsBand reports whether a twin's band is to be drawn. A reconstruction has none.
func (s *Screen) showsBand(t *play.Track) bool {
	return !s.noBands && t.Info.BandLen > 0 && !s.session.Reconstructing
}

// paintBand shades p between centre(i) − half(i) and centre(i) + half(i), for the rows that the twins have reached.
func (s *Screen) paintBand(p plot, colour canvas.Colour, centre, half func(i int) float64) {
	run := s.session.Run
	shading := s.canvas.Clip(p.Rect).Faint(bandOpacity).Shading(colour)
	for from, to := s.inView(s.session.First, s.session.Head); from <= to; from++ {
		if v, h := centre(from), half(from); !math.IsNaN(v + h) {
			shading.To(p.atX(run.Time(from)), p.atY(v+h), p.atY(v-h))
		}
	}
	shading.End()
}

// paintFieldBand brackets, on the colour bar of a field's differences, the selected twin's band, and
// gives its half-width in the caption of the pane p.
func (s *Screen) paintFieldBand(bar plot, p pane, field int) {
	c, session := s.canvas, s.session
	t := session.Tracks[session.Selected]
	if !s.showsBand(t) {
		return
	}
	half, _ := t.FieldBand(session.Cursor, field)
	if math.IsNaN(half) {
		return
	}
	for _, v := range [...]float64{-half, half} {
		if x := bar.atX(v); bar.x.holds(v) {
			c.Line(canvas.Pt(x, bar.Y-2), canvas.Pt(x, bar.Bottom()+1), 2, modelColours[session.Selected])
		}
	}
	if text := bandName + " ±" + compact(half); c.Width(note, text)+c.Width(label, "Difference")+gap < p.W {
		c.Text(canvas.Pt(p.Right(), p.Y-captionHeight/2+1), note.In(modelColours[session.Selected]).Right(), text)
	}
}
