package play

import (
	"math"
	"slices"

	"github.com/doppel/doppel/render"
)

// touch is what the user's hands are doing to the system.
type touch struct {
	// pose is the simulator's state while a link is held by grip, and nil otherwise.
	pose []float64
	grip render.Grip
	// latent says that a twin's state is being held.
	latent bool
	// push is the share of its amplitude at which each input is being driven, from −1 to 1.
	push []float64
}

// Held reports whether a link or a latent state is being held, which stops the clock.
func (s *Session) Held() bool { return s.touch.pose != nil || s.touch.latent }

// Grab takes hold of the link or body at a point of the truth's frame, if there is one.
func (s *Session) Grab(at render.Point) bool {
	if s.Run.Picture() == nil {
		return false
	}
	grip, ok := s.Run.Picture().Grab(s.Run.Row(s.Cursor), at)
	if ok {
		s.touch.grip, s.touch.pose = grip, slices.Clone(s.Run.Row(s.Cursor))
		s.Pull(at)
	}
	return ok
}

// Pull moves what is held towards a point of the truth's frame, and starts the truth and the
// twins from there.
func (s *Session) Pull(to render.Point) {
	if s.touch.pose == nil {
		return
	}
	s.Run.Picture().Pull(s.touch.pose, s.touch.grip, to)
	s.beginByHand(s.touch.pose)
}

// beginByHand starts the simulator from state, in a run twice the usual length.
func (s *Session) beginByHand(state []float64) {
	length := s.Run.Len()
	if !s.Run.ByHand {
		length = min(2*length-1, maxRows)
	}
	run := s.Run.from(state, length, s.Run.Interval())
	run.ByHand = true
	s.begin(run)
}

// Release lets go. A link that was held starts to move.
func (s *Session) Release() {
	s.Playing = s.Playing || s.touch.pose != nil
	s.touch.pose, s.touch.latent = nil, false
}

// SetLatent holds the selected twin at another state, from which it carries on once released.
func (s *Session) SetLatent(state []float64) {
	if len(s.Tracks) == 0 {
		return
	}
	s.touch.latent, s.Reconstructing = true, false
	t := s.Tracks[s.Selected]
	if t.Info.HasDynamics() {
		s.rewind()
	}
	if t.live.SetState(state) != nil {
		return
	}
	t.Fault, t.Errors[s.Cursor] = nil, math.NaN()
	t.touch(s.Cursor)
	t.keep(s.Run, s.Cursor)
	s.reached(s.Cursor)
}

// Drive sets how hard each input is pushed, from −1 to 1, until the next call. Once pushed, a
// simulator's inputs are the user's for the rest of the run.
func (s *Session) Drive(push []float64) {
	s.touch.push = append(s.touch.push[:0], push[:min(len(push), len(s.Run.Amplitudes()))]...)
}

// steer gives the truth's future to the keys, if any is held or was when the cursor last moved.
// A key takes its input from a slider.
func (s *Session) steer() {
	pushed := slices.ContainsFunc(s.touch.push, func(share float64) bool { return share != 0 })
	if !pushed && !(s.Run.Driven && s.Cursor == s.Head) {
		return
	}
	for j, share := range s.touch.push {
		if share != 0 {
			s.pins[j] = math.NaN()
		}
	}
	s.rewind()
	s.Run.takeOver(s.Cursor, s.touch.push)
	s.Run.pin(s.Cursor, s.pins)
}
