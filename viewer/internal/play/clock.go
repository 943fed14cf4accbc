package play

import "math"

// rest is the seconds for which the end of a run stays in view before the next begins.
const rest = 0.6

// naturalSpeed is real time, unless that is too slow or too brief to watch. Then it is the
// nearest power of two that is not.
func naturalSpeed(run *Run) float64 {
	const samplesPerSecond, fewestRowsPerSecond, shortestRun = 2, 8, 2
	if !run.Ordered() {
		return samplesPerSecond
	}
	slowest, fastest := fewestRowsPerSecond*run.Interval(), run.Duration()/shortestRun
	switch {
	case slowest > 1:
		return math.Exp2(math.Ceil(math.Log2(slowest)))
	case fastest < 1 && fastest > 0:
		return math.Exp2(math.Floor(math.Log2(max(fastest, slowest))))
	}
	return 1
}

// Advance lets dt seconds of the wall clock pass, and reports whether anything may have changed.
// However dt is divided among calls, the cursor ends at the same row.
func (s *Session) Advance(dt float64) bool {
	changed := s.catchUp()
	if !s.Playing || s.Held() {
		return changed
	}
	s.clock += dt * s.Speed
	if over := s.clock - s.Run.Duration(); over > 0 {
		s.clock, s.rested = s.Run.Duration(), s.rested+over/s.Speed
	}
	row := s.Run.At(s.clock)
	if row != s.Cursor {
		s.steer()
		s.moveTo(row)
		changed = true
	}
	switch {
	case s.rested > 0 && s.Run.Driven:
		// Whoever is driving is not to be interrupted.
		s.beginByHand(s.Run.Row(s.Cursor))
	case s.rested >= rest:
		s.Skip(1)
	default:
		return changed
	}
	return true
}

func (s *Session) moveTo(row int) {
	s.extend(row)
	row = max(s.First, min(row, s.Head))
	s.Cursor, s.stale = row, s.stale || row != s.Cursor
	// Decoding now scores the row, so that catchUp does not decode it a second time.
	s.Look()
}

// Seek puts the cursor on a row, or as near as it can go.
func (s *Session) Seek(row int) {
	s.moveTo(min(row, s.Run.Len()-1))
	s.clock, s.rested = s.Run.Time(s.Cursor), 0
}

// SeekTime puts the cursor on the row nearest to t.
func (s *Session) SeekTime(t float64) { s.Seek(s.Run.At(t)) }

// LookAhead carries the twins on to a row and leaves the cursor where it is. It does nothing for
// a bulky run, nor for a run whose future is the keys'.
func (s *Session) LookAhead(row int) {
	if !s.Run.Bulky() && !s.Run.Driven {
		s.extend(row)
	}
}

// Step pauses, and moves the cursor by a number of rows.
func (s *Session) Step(rows int) {
	s.Playing = false
	if rows > 0 {
		s.steer()
	}
	s.Seek(s.Cursor + rows)
}

// TogglePlay pauses or plays.
func (s *Session) TogglePlay() { s.Playing = !s.Playing }

// ScaleSpeed multiplies the speed, as far as a row every few seconds or a run in half of one.
func (s *Session) ScaleSpeed(factor float64) {
	speed := s.Speed * factor
	if factor < 1 && speed >= s.Run.Interval()/4 || factor > 1 && speed <= 2*s.Run.Duration() {
		s.Speed = speed
	}
}

// Lap is the seconds of the wall clock from the start of this run to the start of the next.
func (s *Session) Lap() float64 { return (s.Run.Duration()-s.Run.Time(s.First))/s.Speed + rest }

// Restart plays the run again, with the twins started afresh.
func (s *Session) Restart() { s.begin(s.Run) }

// Skip goes a number of runs on, or back.
func (s *Session) Skip(runs int) {
	n := max(0, s.RunNumber+runs)
	run, err := openRun(s.Scene, n)
	if err == nil {
		err = checkModels(s.Scene.Models, run)
	}
	// The number moves on even past a run that cannot be played, so that the next can be.
	s.RunNumber, s.rested = n, 0
	if !s.failed(err) {
		s.touch = touch{}
		s.begin(run)
	}
}
