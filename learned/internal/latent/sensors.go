package latent

import (
	"math"
	"slices"
)

// Sensors are a few measurements that are functions of the code, and that do not fix it.
type Sensors struct {
	// Innovations are the measurements less their forecasts, or NaN where there are none. Slopes has a row
	// for each: its derivative by the code. The caller fills both before each [Tracker.Correct].
	Innovations, Slopes []float64

	tuning tuning
	noise  []noiseMeter
}

// NewSensors takes the standard deviation of each coordinate of the code over the training states, and for each
// sensor a guess at that of its noise and the least that it can be.
//
// A filter that is tuned for whole codes may trust the model very little, and would then learn nothing about
// what is not measured. So the code is here taken to drift by a small share of its spread at most.
func (t *Tracker) NewSensors(spread, guess, least []float64) *Sensors {
	const drift = 0.003
	s := &Sensors{Innovations: make([]float64, len(guess)), Slopes: make([]float64, len(guess)*len(spread)), tuning: t.tuning}
	s.tuning.spread, s.tuning.process = slices.Clone(t.tuning.spread), slices.Clone(t.tuning.process)
	for i, variance := range squares(spread) {
		s.tuning.spread[i], s.tuning.process[i] = variance, min(s.tuning.process[i], drift*drift*variance)
	}
	for k, variance := range squares(guess) {
		s.noise = append(s.noise, newNoiseMeter(least[k]*least[k]))
		s.noise[k].variance = max(variance, s.noise[k].least)
	}
	return s
}

// Correct is [Tracker.Observe] for sensors, whose slopes are H. It treats a surprise and a lag in the same ways.
func (t *Tracker) Correct(s *Sensors) {
	own := t.tuning
	t.tuning = s.tuning
	defer func() { t.tuning = own }()
	t.catchUp()

	n, code := t.uncertain, len(t.noise)
	// forecast leaves P·hᵀ in the gain, and gives h·P·hᵀ.
	forecast := func(k int) (variance float64) {
		clear(t.gain)
		h := s.Slopes[k*code:][:code]
		for i, slope := range h {
			addScaled(t.gain[:n], slope, t.covariance[i*n:][:n])
		}
		for i, slope := range h {
			variance += slope * t.gain[i]
		}
		return max(0, variance)
	}
	// left is the innovation that the corrections so far have left.
	left := func(k int) float64 {
		e := s.Innovations[k]
		for i, slope := range s.Slopes[k*code:][:code] {
			e -= slope * (t.state[i] - t.anchor[i])
		}
		return e
	}

	var count, surprise, missed, usual float64
	for k, e := range s.Innovations {
		if Finite(e) {
			count, surprise, missed = count+1, surprise+e*e/(forecast(k)+s.noise[k].variance), missed+e*e
			for i, slope := range s.Slopes[k*code:][:code] {
				usual += slope * slope * s.tuning.spread[i]
			}
		}
	}
	switch {
	case count == 0:
		return
	case surprise <= surprising*count:
		t.calm++
	case t.calm >= lockedAfter:
		t.calm = 0
		return
	default:
		// The error is taken to be spread over the state as the training states are.
		t.calm = 0
		for i, spread := range s.tuning.spread {
			if i < code || s.tuning.start[i] > 0 {
				t.covariance[i*n+i] += spread * min(ceiling, missed/(usual+math.SmallestNonzeroFloat64))
			}
		}
	}

	lagging := false
	for k, e := range s.Innovations {
		if Finite(e) {
			s.noise[k].before(e)
			lagging = s.noise[k].lags(e, forecast(k)) || lagging
		}
	}
	if lagging {
		t.doubleCovariance()
	}
	for k, e := range s.Innovations {
		if Finite(e) {
			variance := forecast(k) + s.noise[k].variance
			update(t.state[:n], t.covariance, t.gain[:n], left(k), variance)
		}
	}
	t.keepFinite()
	for k := range s.Innovations {
		s.noise[k].after(left(k))
	}
	copy(t.anchor, t.state)
}
