package screen

import (
	"slices"

	"github.com/doppel/doppel/viewer/internal/canvas"
)

// Input is what the user has done since the last frame.
type Input struct {
	// X and Y are the pointer's position, in pixels.
	X, Y float64
	// Pressed says that a button went down, and Down that one is down now. Secondary says that it
	// is the right or the middle one.
	Pressed, Down, Secondary bool
	// WheelX and WheelY are the notches that the wheel has turned, to the left and away.
	WheelX, WheelY float64
	// Keys were struck, in this order, and Held are down now. A key's name is its capital letter,
	// or a word such as "Space", "ArrowLeft" or "F1".
	Keys, Held []string
	Shift      bool
}

// Cursor is a shape of the pointer.
type Cursor int

// The pointer shows what a press would do.
const (
	Arrow Cursor = iota
	Click
	Move
	Scrub
	Mark
)

// zone is a part of the screen that answers the pointer.
type zone struct {
	canvas.Rect
	cursor Cursor
	// times is the plot against time, where the cursor is Scrub.
	times plot
	// press acts on a press, and returns what follows the pointer until the release, or nil.
	press func(canvas.Point) (drag func(canvas.Point))
}

// onClick makes r a button.
func (s *Screen) onClick(r canvas.Rect, act func()) {
	s.zones = append(s.zones, zone{Rect: r, cursor: Click, press: func(canvas.Point) func(canvas.Point) {
		act()
		return nil
	}})
}

// zoneAt is the zone painted last under p, or nil.
func (s *Screen) zoneAt(p canvas.Point) *zone {
	for i, z := range slices.Backward(s.zones) {
		if z.Contains(p) {
			return &s.zones[i]
		}
	}
	return nil
}

// Cursor is the shape that the pointer should have.
func (s *Screen) Cursor() Cursor {
	if z := s.zoneAt(s.pointer); z != nil {
		return z.cursor
	}
	return Arrow
}

// Update applies input and lets dt seconds pass. It reports whether the picture is out of date.
func (s *Screen) Update(in Input, dt float64) bool {
	p := canvas.Pt(in.X/s.canvas.Scale, in.Y/s.canvas.Scale)
	moved := p != s.pointer
	rolled := in.WheelX != 0 || in.WheelY != 0
	changed := moved || rolled || in.Pressed || len(in.Keys) > 0 || s.drag != nil
	s.pointer = p

	switch z := s.zoneAt(p); {
	case s.drag != nil:
		if moved {
			s.drag(p)
		}
	case rolled && (z == nil || z.cursor != Scrub):
		s.rollSlice(in.WheelY)
	case z == nil:
	case z.cursor == Scrub && in.Pressed && (in.Secondary || in.Shift):
		s.drag = s.grabTime(p, (z.times.x.low-z.times.x.high)/z.times.W)
	case in.Pressed && !in.Secondary:
		s.drag = z.press(p)
	case rolled:
		s.roll(z.times, in)
	}
	cursor := s.session.Cursor
	if s.drag != nil && !in.Down {
		if s.session.Release(); s.drop != nil {
			s.drop()
		}
		s.drag, s.drop = nil, nil
	}
	for _, key := range in.Keys {
		s.strike(key, in.Shift)
	}
	directions := push(in)
	s.session.Drive(directions[:])

	if s.session.Advance(dt) {
		changed = true
	}
	if s.session.Cursor != cursor {
		s.follow()
	}
	if err := s.session.Fault(); err != nil {
		s.Complain(err)
		changed = true
	}
	return s.notice.age(dt) || changed
}
