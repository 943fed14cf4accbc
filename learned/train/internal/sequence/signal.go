package sequence

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/numeric"
)

// Signal is what the training tracks show of one output, in its own units.
type Signal struct {
	dataset.Column
	values []float64
	// Low and High are its extremes, and Floor and Ceiling the same where it saturates there, and
	// otherwise infinite.
	Low, High, Floor, Ceiling float64
	mean, Spread              float64
	// Pace is the root mean square of its change in a step.
	Pace float64
	// ErrorScale is what its errors are measured in: its spread, or less if it only drifts so far.
	ErrorScale float64
}

// NewSignal describes output j.
func NewSignal(tracks []Track, j int, column dataset.Column) *Signal {
	s := &Signal{Column: column, Low: math.Inf(1), High: math.Inf(-1)}
	for _, t := range tracks {
		for k := range t.Len() {
			if x := t.Outputs.Row(k)[j]; !math.IsNaN(x) {
				s.values, s.Low, s.High = append(s.values, x), min(s.Low, x), max(s.High, x)
			}
		}
	}
	s.mean, s.Spread = s.Low, max(math.Abs(s.Low), 1)
	if s.Low < s.High {
		s.mean, s.Spread = stat.PopMeanStdDev(s.values, nil)
	}
	const swing = 8 // steps: most of a half period
	s.Pace, s.ErrorScale = typicalChange(tracks, j, 1), s.Spread
	if change := typicalChange(tracks, j, swing); change > 0 {
		s.ErrorScale = min(s.Spread, change)
	}
	s.Floor, s.Ceiling = math.Inf(-1), math.Inf(1)
	if s.saturates(tracks, j, s.Low) {
		s.Floor = s.Low
	}
	if s.saturates(tracks, j, s.High) {
		s.Ceiling = s.High
	}
	return s
}

// Limited reports whether the output saturates.
func (s *Signal) Limited() bool { return !numeric.Infinite(s.Floor) || !numeric.Infinite(s.Ceiling) }

// typicalChange is the root mean square of output j's change over some steps, or 0 if none is known.
func typicalChange(tracks []Track, j, steps int) float64 {
	count, squares := 0.0, 0.0
	for _, t := range tracks {
		for k := steps; k < t.Len(); k++ {
			if change := t.Outputs.Row(k)[j] - t.Outputs.Row(k - steps)[j]; !math.IsNaN(change) {
				count, squares = count+1, squares+change*change
			}
		}
	}
	return math.Sqrt(squares / max(count, 1))
}

// saturates reports whether output j runs into a limit at speed and stays exactly there, as no
// smooth motion does. The last few counts of a coarse sensor are no such arrival.
func (s *Signal) saturates(tracks []Track, j int, limit float64) bool {
	const stay, counts = 3, 4
	resolution, arrival := math.Inf(1), 0.0
	for _, t := range tracks {
		held := 0
		for k := 1; k < t.Len(); k++ {
			x := t.Outputs.Row(k)[j]
			if step := math.Abs(x - t.Outputs.Row(k - 1)[j]); step > 0 {
				resolution = min(resolution, step)
			}
			if held++; x != limit {
				held = 0
			}
			if before := t.Outputs.Row(max(0, k-stay))[j]; held == stay && !math.IsNaN(before) {
				arrival = max(arrival, math.Abs(before-limit))
			}
		}
	}
	return !s.Wraps && arrival > max(s.Pace/2, counts*resolution)
}

// Channel scales the output to a spread of 1. As an angle of the given period, it is measured
// from its mean direction, with whole turns left out.
func (s *Signal) Channel(period float64) format.Channel {
	c := format.Channel{Column: s.Column, Offset: s.mean, Scale: s.Spread}
	c.SetRange(s.Low, s.High)
	if period == 0 || s.High-s.Low < period/2 {
		return c
	}
	c.Period = period
	if s.Period == 0 && s.High-s.Low < period {
		c.Period = 0
	}
	var sines, cosines, squares float64
	for _, x := range s.values {
		sin, cos := math.Sincos(2 * math.Pi * x / period)
		sines, cosines = sines+sin, cosines+cos
	}
	c.Offset = math.Atan2(sines, cosines) * period / (2 * math.Pi)
	if s.High-s.Low < period {
		c.Offset = s.mean + math.Remainder(c.Offset-s.mean, period)
	}
	for _, x := range s.values {
		squares += math.Pow(math.Remainder(x-c.Offset, period), 2)
	}
	c.Scale = max(math.Sqrt(squares/float64(len(s.values))), 1e-6*period)
	return c
}
