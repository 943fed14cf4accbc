package screen

import (
	"math"
	"slices"

	"github.com/doppel/doppel/viewer/internal/canvas"
)

// overlay is the panel, if any, in front of the scene.
type overlay int

const (
	none overlay = iota
	help
	picker
)

func (s *Screen) toggle(o overlay) {
	if s.overlay == o || o == picker && len(s.entries) == 0 {
		o = none
	}
	s.overlay = o
}

func (s *Screen) paintOverlay(whole canvas.Rect) {
	if s.overlay == none {
		return
	}
	s.canvas.Faint(0.6).Fill(whole, backdrop)
	s.onClick(whole, func() { s.overlay = none })
	if s.overlay == help {
		s.paintHelp(whole)
	} else {
		s.paintPicker(whole)
	}
}

// paintPanel paints a titled panel with room of the given size, which it returns.
func (s *Screen) paintPanel(whole canvas.Rect, title, aside string, w, h float64) canvas.Rect {
	const padding, titleHeight = 22, 34
	c, panel := s.canvas, whole.Centred(w+2*padding, h+titleHeight+2*padding)
	c.Card(panel.Inset(-1), 2*radius, outline)
	c.Card(panel, 2*radius-1, surface)
	head, room := panel.Inset(padding).SplitY(titleHeight, 0)
	c.Text(canvas.Pt(head.X, head.Y+8), heading, title)
	c.Text(canvas.Pt(head.Right(), head.Y+8), note.Right(), aside)
	return room
}

// gestures are the lines of help that are not single keys.
var gestures = []binding{
	{cap: "Q A", help: "drive the first input; W S and E D the next"},
	{cap: "drag", help: "a link: truth and twin start where you let go"},
	{cap: "drag", help: "a latent point: see what it decodes to"},
	{cap: "drag", help: "a latent surface to turn it, or a plot to scrub"},
	{cap: "drag", help: "a box over a video: the region to train on"},
	{cap: "wheel", help: "zoom a time plot, or move a slice"},
	{cap: "right-drag", help: "pan a time plot"},
	{cap: "drop", help: "a model, scenario or recording on the window"},
}

func (s *Screen) paintHelp(whole canvas.Rect) {
	const lineHeight, columnWidth, capWidth = 28, 370, 66
	lines := append(slices.DeleteFunc(slices.Clone(bindings), func(b binding) bool { return b.help == "" }), gestures...)
	rows := (len(lines) + 1) / 2
	room := s.paintPanel(whole, "Help", "Esc closes", 2*columnWidth, float64(rows)*lineHeight)
	for i, line := range lines {
		key := canvas.Box(room.X+float64(i/rows)*columnWidth, room.Y+float64(i%rows)*lineHeight+3, capWidth, lineHeight-6)
		s.canvas.Card(key, radius-2, raised)
		s.canvas.Text(key.Centre(), note.In(ink).Centred(), line.cap)
		s.canvas.Text(canvas.Pt(key.Right()+gap, key.Centre().Y), body, line.help)
	}
}

func (s *Screen) paintPicker(whole canvas.Rect) {
	const lineHeight, mostLines, nameWidth = 32, 15, 150
	c, lines := s.canvas, min(len(s.entries), mostLines)
	first := max(0, s.picked+1-lines)
	room := s.paintPanel(whole, "Bundled models", "Enter opens · Shift+Enter compares · Esc closes", 780, float64(lines)*lineHeight)
	for i, entry := range s.entries[first : first+lines] {
		line := canvas.Box(room.X, room.Y+float64(i)*lineHeight, room.W, lineHeight).Trim(-gap, 0, -gap, 0)
		open, compare := line.SplitX(line.W-90, 0)
		if first+i == s.picked || line.Contains(s.pointer) {
			c.Card(line.Trim(0, 1, 0, 1), radius, raised)
			style := note.Centred()
			if compare.Contains(s.pointer) {
				style = style.In(ink)
			}
			c.Text(compare.Centre(), style, "+ compare")
		}
		y := line.Centre().Y
		c.Text(canvas.Pt(room.X, y), label, c.Shorten(label, entry.Name, nameWidth-gap))
		c.Text(canvas.Pt(room.X+nameWidth, y), note, c.Shorten(note, entry.Summary, open.Right()-room.X-nameWidth))
		s.onClick(open, func() { s.choose(first+i, false) })
		s.onClick(compare, func() { s.choose(first+i, true) })
	}
}

// pick does what a key does in the picker, and reports whether it does anything there.
func (s *Screen) pick(key string, shift bool) bool {
	switch n := len(s.entries); key {
	case "ArrowDown":
		s.picked = (s.picked + 1) % n
	case "ArrowUp":
		s.picked = (s.picked + n - 1) % n
	case "Enter":
		s.choose(s.picked, shift)
	default:
		return false
	}
	return true
}

func (s *Screen) choose(i int, compare bool) {
	s.picked, s.overlay = i, none
	s.host.Open(s.entries[i].Name, compare)
}

// notice is a message at the top of the scene.
type notice struct {
	text string
	err  error
	// left is the seconds for which it stays. An error stays until it is dismissed or replaced.
	left float64
}

// Say shows a message for a few seconds, in place of any other.
func (s *Screen) Say(text string) { s.notice = notice{text: text, left: 3} }

// Tell shows a message for long enough to copy a command from it.
func (s *Screen) Tell(text string) { s.notice = notice{text: text, left: 15} }

// Complain shows an error until it is dismissed, or the next message replaces it.
func (s *Screen) Complain(err error) { s.notice = notice{err.Error(), err, math.Inf(1)} }

// Complaint is the error being shown, or nil.
func (s *Screen) Complaint() error { return s.notice.err }

// age lets dt seconds pass, and reports whether the notice has just gone.
func (n *notice) age(dt float64) bool {
	if n.left -= dt; n.text == "" || n.left > 0 {
		return false
	}
	*n = notice{}
	return true
}

func (s *Screen) paintNotice(scene canvas.Rect) {
	if s.notice.text == "" {
		return
	}
	const lineHeight, mostLines, padding = 18, 8, 12
	c, edge, width := s.canvas, outline, 0.0
	lines := c.Wrap(body, s.notice.text, 0.7*scene.W)
	lines = lines[:min(len(lines), mostLines)]
	if s.notice.err != nil {
		edge = alarm
	}
	for _, line := range lines {
		width = max(width, c.Width(body, line))
	}
	box := scene.Centred(width+3*padding, float64(len(lines))*lineHeight+1.5*padding)
	box.Y = scene.Y + captionHeight + gap
	c.Card(box.Inset(-1.5), radius+1, edge)
	c.Card(box, radius, surface)
	for i, line := range lines {
		c.Text(canvas.Pt(box.X+1.5*padding, box.Y+0.75*padding+(float64(i)+0.5)*lineHeight), body, line)
	}
	s.onClick(box, func() { s.notice = notice{} })
}
