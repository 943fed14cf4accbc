package play

import (
	"math"
	"slices"

	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned/dataset"
)

// Leg is a stretch of a run that begins with the twin being set from the truth.
type Leg struct {
	From int
	// Break is the first row whose error is over the threshold. It means nothing while Cause is Valid.
	Break int
	Cause Cause
	// touched says that the twin has not simply run free from a start at From.
	touched bool
}

// Cause is why a prediction stopped being valid.
type Cause int

const (
	// Valid is a leg that has not broken.
	Valid Cause = iota
	// Encoder is a break at a row that the model cannot even reconstruct.
	Encoder
	// Unfamiliar is a break after the state had left what the model was trained on.
	Unfamiliar
	// Changed is a break after a parameter had changed, which none did within a run in training.
	Changed
	// Dynamics is any other break: small errors of motion have added up.
	Dynamics
)

// LegAt is the leg that row i belongs to, or nil.
func (t *Track) LegAt(i int) *Leg {
	for n, leg := range slices.Backward(t.Legs) {
		if leg.From <= i {
			return &t.Legs[n]
		}
	}
	return nil
}

// judge records the error of row i, of which sight is the twin's account.
func (s *Session) judge(t *Track, sight *Sight, i int) {
	t.Errors[i] = s.errorOf(sight, i)
	leg := t.LegAt(i)
	broken := s.Scene.Threshold > 0 && t.Errors[i] > s.Scene.Threshold
	if !broken || leg == nil || leg.Cause != Valid && leg.Break <= i || s.Run.Supposed(leg.From, i) {
		return
	}
	leg.Break, leg.Cause = i, Dynamics
	if t.reconstruct(&t.scratch, s.Run, i); s.errorOf(&t.scratch, i) > s.Scene.Threshold {
		leg.Cause = Encoder
	} else if slices.ContainsFunc(t.Trust[leg.From:i+1], func(distance float64) bool { return distance > 1 }) {
		leg.Cause = Unfamiliar
	} else if drivers, _ := dataset.SplitInputs(s.Run.InputColumns); !slices.Equal(s.Run.Input(leg.From)[len(drivers):], s.Run.Input(i)[len(drivers):]) {
		leg.Cause = Changed
	}
}

// errorOf is how far sight is from the truth's row i, or NaN where there is no telling.
func (s *Session) errorOf(sight *Sight, i int) float64 {
	if sight.Blank || s.Run.Alone {
		return math.NaN()
	}
	if !s.Run.HasFrames() {
		row, err := s.Run.whole(i)
		if s.failed(err) {
			return math.NaN()
		}
		return s.Scene.RowError(sight.Row, row)
	}
	frame, err := s.Run.frame(i)
	if s.failed(err) {
		return math.NaN()
	}
	return score.PixelMSE(sight.Frame, frame)
}

// catchUp scores one frame or row of fields that the cursor has passed over. Decoding all of a
// jump at once would stall the window. It reports whether there was one.
func (s *Session) catchUp() bool {
	for s.Run.Bulky() && !s.Run.Alone && s.scored <= s.Head {
		i, worked := s.scored, false
		s.scored++
		for _, t := range s.Tracks {
			if t.Has(i) && math.IsNaN(t.Errors[i]) && s.Run.atHand(i) {
				t.predict(&t.scratch, s.Run, i)
				s.judge(t, &t.scratch, i)
				worked = true
			}
		}
		if worked {
			return true
		}
	}
	return false
}

// Settle scores every frame that the cursor has passed over.
func (s *Session) Settle() {
	for s.catchUp() {
	}
}
