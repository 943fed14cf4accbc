package screen

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doppel/doppel/viewer/internal/canvas"
	"github.com/doppel/doppel/viewer/internal/play"
)

const barHeight, buttonHeight = 46, 26

// paintHeader names the scene and the run, and says what there is to try.
func (s *Screen) paintHeader(r canvas.Rect) {
	c, y := s.canvas, r.Centre().Y+2
	c.Dot(canvas.Pt(r.X+7, y), 7, ink)
	c.Faint(0.85).Dot(canvas.Pt(r.X+15, y), 7, modelColours[0])
	x := c.Text(canvas.Pt(r.X+30, y), heading, c.Shorten(heading, s.session.Scene.Title, r.W/4)) + 12
	x = c.Text(canvas.Pt(x, y+1), note, c.Shorten(note, s.runName(), r.W/6)) + 2*gap

	buttons := []button{{"F1", "Help", s.overlay == help}}
	if len(s.entries) > 0 {
		buttons = slices.Insert(buttons, 0, button{"O", "Models", s.overlay == picker})
	}
	right := s.paintButtons(r.Right(), y, buttons) - gap
	if s.Status == "" {
		c.Text(canvas.Pt(right, y), note.Right(), c.Shorten(note, s.hint(), right-x))
		return
	}
	bar := canvas.Box(right-90, y-2, 90, 4)
	c.Card(bar, 2, raised)
	c.Card(bar.Trim(0, 0, bar.W*(1-min(1, s.Done)), 0), 2, modelColours[0])
	c.Text(canvas.Pt(bar.X-gap, y), body.Right(), c.Shorten(body, s.Status, bar.X-gap-x))
}

func (s *Screen) runName() string {
	switch run := s.session.Run; {
	case run.Alone:
		return "playing alone"
	case s.session.Held() && run.ByHand:
		return "held"
	case run.Driven:
		return "driven by you"
	case run.ByHand:
		return "started by you"
	case run.Name != "":
		return fmt.Sprintf("run %d · %s", s.session.RunNumber+1, filepath.Base(run.Name))
	}
	return fmt.Sprintf("run %d", s.session.RunNumber+1)
}

// Title says in a line what is being shown, for the window's title bar.
func (s *Screen) Title() string {
	parts := []string{s.session.Scene.Title, s.runName()}
	if s.session.Tracking {
		parts = append(parts, "tracking")
	}
	if a := s.timeAxis(); s.zoomed() && !s.session.Playing {
		parts = append(parts, "showing "+s.timeText(a.low)+" to "+s.timeText(a.high))
	}
	if !s.session.Playing {
		parts = append(parts, "paused at "+s.clockText())
	}
	return strings.Join(append(parts, "doppel"), " · ")
}

// hint invites the user to touch what can be touched.
func (s *Screen) hint() string {
	// crowded is about the rows that a plot has pixels for.
	const crowded = 600
	run := s.session.Run
	if s.zoomed() {
		return "right-drag a plot to pan  ·  F shows the whole run"
	}
	var hints []string
	if run.Len() > crowded {
		hints = append(hints, "scroll on a plot to zoom")
	}
	if run.Picture() != nil && len(run.Picture().Parts(run.Row(s.session.Cursor))) > 0 {
		hints = append(hints, "drag the truth and let go")
	} else if s.choosesRegion() {
		hints = append(hints, "drag a box over the video to choose what to train on")
	} else if s.sliders() > 0 {
		hints = append(hints, "drag a slider")
	} else if len(s.session.Tracks) > 0 {
		hints = append(hints, "drag the latent state")
	}
	var keys []string
	for _, pair := range driveKeys[:min(len(driveKeys), len(run.Amplitudes()))] {
		keys = append(keys, pair[0]+"/"+pair[1])
	}
	if len(keys) > 0 {
		hints = append(hints, "drive with "+strings.Join(keys, ", "))
	}
	return strings.Join(hints, "  ·  ")
}

func (s *Screen) clockText() string { return s.timeText(s.session.Run.Time(s.session.Cursor)) }

func (s *Screen) timeText(t float64) string {
	if !s.session.Run.Ordered() {
		return fmt.Sprintf("sample %.0f", t)
	}
	return s.seconds(t)
}

// seconds writes a time with the decimals that tell one row from the next.
func (s *Screen) seconds(t float64) string {
	return fmt.Sprintf("%.*f s", decimals(s.session.Run.Interval()), t)
}

// paintFooter holds the transport, and the switches that apply to this scene.
func (s *Screen) paintFooter(r canvas.Rect) {
	c, y := s.canvas, r.Centre().Y
	for i, key := range []string{"R", "Space", "N"} {
		box := canvas.Box(r.X+38*float64(i), y-buttonHeight/2, 34, buttonHeight)
		s.paintKey(box, key, false)
		s.paintTransportIcon(key, box.Centre())
	}
	c.Text(canvas.Pt(r.X+124, y), label, s.clockText())
	speed := fmt.Sprintf("%.5g×", s.session.Speed)
	if !s.session.Run.Ordered() {
		speed = fmt.Sprintf("%.3g/s", s.session.Speed)
	} else if slowing := 1 / s.session.Speed; slowing > 1 && slowing == math.Round(slowing) {
		speed = fmt.Sprintf("1/%g×", slowing)
	}
	for i, b := range []button{{key: "ArrowDown", text: "−"}, {key: "ArrowUp", text: "+"}} {
		box := canvas.Box(r.X+206+82*float64(i), y-buttonHeight/2, buttonHeight, buttonHeight)
		s.paintKey(box, b.key, false)
		c.Text(box.Centre(), body.Centred(), b.text)
	}
	c.Text(canvas.Pt(r.X+260, y), body.Centred(), speed)

	some := func(has func(*play.Track) bool) bool { return slices.ContainsFunc(s.session.Tracks, has) }
	buttons := make([]button, 0, 6)
	if !s.session.Run.Alone && some(func(t *play.Track) bool { return t.Info.HasDynamics() }) {
		buttons = append(buttons, button{"Y", "Synchronise", false}, button{"T", "Track", s.session.Tracking}, button{"C", "Reconstruct", s.session.Reconstructing})
	}
	if some(func(t *play.Track) bool { return t.Info.Keypoints > 0 }) {
		buttons = append(buttons, button{"K", "Keypoints", s.keypoints})
	}
	if (s.keypoints || !s.session.Run.HasFrames()) && some(func(t *play.Track) bool { return t.Info.BandLen > 0 }) {
		buttons = append(buttons, button{"U", bandName, !s.noBands})
	}
	if s.shownMaps() != nil {
		buttons = append(buttons, button{"H", "Fit colours", s.fitColours})
	}
	s.paintButtons(r.Right(), y, buttons)
}

// MarkRecording adds a sign that the screen is being recorded to the last picture, once the
// recorder has had that.
func (s *Screen) MarkRecording() {
	at := canvas.Pt(margin+344, s.canvas.Bounds().H-barHeight/2)
	s.canvas.Dot(at, 5, alarm)
	s.canvas.Text(at.Add(11, 0), body.In(alarm), "recording: G stops")
}

func (s *Screen) paintTransportIcon(key string, p canvas.Point) {
	c := s.canvas
	bar := func(x float64) { c.Fill(canvas.Box(p.X+x, p.Y-5, 2.6, 10), ink) }
	switch {
	case key == "R":
		bar(-6)
		c.Polygon(ink, p.Add(-3, 0), p.Add(5, -5), p.Add(5, 5))
	case key == "N":
		c.Polygon(ink, p.Add(-5, -5), p.Add(3, 0), p.Add(-5, 5))
		bar(3.4)
	case s.session.Playing:
		bar(-4)
		bar(1.6)
	default:
		c.Polygon(ink, p.Add(-4, -6), p.Add(6, 0), p.Add(-4, 6))
	}
}

// button does what its key does.
type button struct {
	key, text string
	on        bool
}

// paintButtons paints a row of buttons that ends at right, and returns where it begins.
func (s *Screen) paintButtons(right, y float64, buttons []button) float64 {
	c := s.canvas
	for _, b := range slices.Backward(buttons) {
		width := c.Width(body, b.text) + c.Width(tick, b.key) + 28
		box := canvas.Box(right-width, y-buttonHeight/2, width, buttonHeight)
		s.paintKey(box, b.key, b.on)
		text, key := body, tick
		if b.on {
			text, key = body.In(backdrop), tick.In(outline)
		}
		c.Text(canvas.Pt(box.X+10, y), text, b.text)
		c.Text(canvas.Pt(box.Right()-10, y), key.Right(), b.key)
		right = box.X - 6
	}
	return right
}

// paintKey paints the face of a button that strikes key.
func (s *Screen) paintKey(box canvas.Rect, key string, on bool) {
	colour := surface
	if on {
		colour = ink
	} else if box.Contains(s.pointer) {
		colour = raised
	}
	s.canvas.Card(box, radius, colour)
	s.onClick(box, func() { s.strike(key, false) })
}
