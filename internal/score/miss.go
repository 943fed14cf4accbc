package score

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned"
)

// misses follows how far each forecaster puts a model's keypoints from those of the true frames. A picture's
// error stops growing once an object is wholly out of place, and this does not. A nil one does nothing.
type misses struct {
	// squares has the squared pixels by which a point is missed, but for the mean's.
	squares [forecasters]average
	// truth is the points of the present frame, and frozen those of the last frame seen.
	truth, frozen, guess []float64
	// sums has the total of each of the truth's coordinates, and power that of all their squares.
	sums  []float64
	power float64
}

func newMisses(keypoints int) *misses {
	if keypoints == 0 {
		return nil
	}
	points := func() []float64 { return make([]float64, 2*keypoints) }
	return &misses{truth: points(), frozen: points(), guess: points(), sums: points()}
}

// keypoints writes those of a code, or NaN if the model refuses it as not finite.
func (s *frameScorer) keypoints(dst, code []float64) {
	if copy(s.state, code); s.twin.SetState(s.state) != nil || s.twin.Keypoints(dst) != nil {
		fillWithGaps(dst)
	}
}

// freeze takes the code of the last frame seen.
func (m *misses) freeze(scorer *frameScorer, code []float64) {
	if m != nil {
		scorer.keypoints(m.frozen, code)
	}
}

// add takes a frame's code, the model's twin, and the linear baseline's code, which may be nil.
func (m *misses) add(scorer *frameScorer, code []float64, twin *learned.Twin, finite bool, linear []float64) {
	if m == nil {
		return
	}
	scorer.keypoints(m.guess, code)
	m.see(m.guess)
	m.note(ofFrozen, m.frozen)
	if !finite || twin.Keypoints(m.guess) != nil {
		fillWithGaps(m.guess)
	}
	if m.note(ofModel, m.guess); linear != nil {
		scorer.keypoints(m.guess, linear)
		m.note(ofLinear, m.guess)
	}
}

// see takes the true points of the next frame.
func (m *misses) see(truth []float64) {
	copy(m.truth, truth)
	floats.Add(m.sums, truth)
	m.power += floats.Dot(truth, truth)
}

// note takes a forecaster's points for that frame.
func (m *misses) note(forecaster int, guess []float64) {
	distance := floats.Distance(guess, m.truth, 2)
	if math.IsNaN(distance) {
		distance = math.Inf(1)
	}
	m.squares[forecaster].add(distance * distance / float64(len(guess)/2))
}

// pooledMiss is a forecaster's RMS miss, or nil for a model with no keypoints. The mean puts each point at its mean
// place in the frames that are scored.
func pooledMiss(runs []*outcome, forecaster int) *Number {
	if runs[0].misses == nil {
		return nil
	}
	var squares average
	sums, power := make([]float64, len(runs[0].misses.sums)), 0.0
	for _, run := range runs {
		squares.merge(run.misses.squares[forecaster])
		floats.Add(sums, run.misses.sums)
		power += run.misses.power
	}
	if forecaster == ofMean {
		for _, run := range runs {
			squares.count += run.rows()
		}
		squares.sum = max(0, power-floats.Dot(sums, sums)/float64(squares.count)) / float64(len(sums)/2)
	}
	return new(Number(math.Sqrt(squares.value())))
}
