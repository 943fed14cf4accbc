package play

import (
	"math"
	"slices"

	"github.com/doppel/doppel/learned"
)

// Pin holds input j at a value from the cursor on, in this run and the next ones. A simulator takes
// the value as the twins do. A recording cannot, so the twins then show what would have happened.
func (s *Session) Pin(j int, value float64) {
	// A scene with fewer inputs may have come while a slider was held.
	if j < len(s.pins) {
		s.pins[j] = value
		s.repin()
	}
}

// Unpin gives input j back to the truth, from the cursor on.
func (s *Session) Unpin(j int) { s.Pin(j, math.NaN()) }

// UnpinAll is Unpin for every input.
func (s *Session) UnpinAll() {
	if s.AnyPinned() {
		s.pins = gaps(len(s.pins))
		s.repin()
	}
}

// Pinned reports whether input j is held by the user.
func (s *Session) Pinned(j int) bool { return isPin(s.pins[j]) }

// AnyPinned reports whether any is.
func (s *Session) AnyPinned() bool { return slices.ContainsFunc(s.pins, isPin) }

func isPin(v float64) bool { return !math.IsNaN(v) }

func gaps(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

func (s *Session) repin() {
	s.rewind()
	s.Run.pin(s.Cursor, s.pins)
	for _, t := range s.Tracks {
		if t.Fault == nil && t.Info.HasDynamics() {
			t.Fault, t.Errors[s.Cursor] = t.live.Advance(0, s.Run.Input(s.Cursor)), math.NaN()
			t.keep(s.Run, s.Cursor)
		}
	}
	s.reached(s.Cursor)
}

// inputRanges are the values to which each input may be pinned: a simulator's amplitudes, or else all
// that the models and the run have had. An input that nothing would answer has an empty range.
func (s *Session) inputRanges() []learned.Range {
	run := s.Run
	ranges := make([]learned.Range, len(run.InputColumns))
	for j := range ranges {
		if run.simulator != nil && j < len(run.simulator.Amplitudes()) {
			ranges[j] = learned.Range{Low: -run.simulator.Amplitudes()[j], High: run.simulator.Amplitudes()[j]}
			continue
		}
		low, high := math.Inf(1), math.Inf(-1)
		include := func(v float64) {
			if math.Abs(v) <= math.MaxFloat64 {
				low, high = min(low, v), max(high, v)
			}
		}
		for _, t := range s.Tracks {
			if !t.Info.HasDynamics() {
				continue
			}
			include(t.Info.InputRanges[j].Low)
			include(t.Info.InputRanges[j].High)
			for i := range run.Len() {
				include(run.given.Row(i)[j])
			}
			if low < high {
				ranges[j] = learned.Range{Low: low, High: high}
			}
		}
	}
	return ranges
}

// pin makes the inputs from row i on the given ones, but for those of pins that are not NaN.
func (r *Run) pin(i int, pins []float64) {
	pinned := slices.ContainsFunc(pins, isPin)
	if r.pinned == nil {
		if !pinned {
			return
		}
		r.pinned, r.inputs.Values = make([]bool, r.length), slices.Clone(r.given.Values)
	}
	r.forgetAfter(i)
	for ; i < r.length; i++ {
		r.pinned[i] = pinned
		for j, v := range r.given.Row(i) {
			if isPin(pins[j]) {
				v = pins[j]
			}
			r.Input(i)[j] = v
		}
	}
}

// Supposed reports whether the twins had other inputs than a recording's, in a row from from to to.
// Their distance from it is then no error.
func (r *Run) Supposed(from, to int) bool {
	return r.pinned != nil && r.simulator == nil && !r.Alone && slices.Contains(r.pinned[from:to+1], true)
}
