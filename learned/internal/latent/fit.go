package latent

import (
	"errors"
	"math"
	"slices"
)

// Sample is a measured code and the step that led to it.
type Sample struct {
	// Dt is the seconds since the sample before, over which Held was the input. It is 0 for the first.
	Dt   float64
	Held []float32
	// Input is the input at the sample itself, which feeds through to its code.
	Input []float32
	// Code has NaN where nothing was measured.
	Code []float32
}

// ErrUnfixed is the error of a [Tracker.Fit] whose samples allow very different states.
var ErrUnfixed = errors.New("the rows are too far apart, or have too many gaps, to fix the state")

const (
	fitIterations = 30
	// A fit has settled when no coordinate moves by more than this share of its spread.
	settled = 1e-3
	// longestTravel is how many spreads a coordinate may travel between samples. A sine wave
	// covers 2.8 in half a period, beyond which other paths pass through the same samples.
	longestTravel = 2.5
	// A fit must leave each variance below this share of the spread's, or multiple of the start's.
	fixedShare, fixedMultiple = 0.3 * 0.3, 10 * 10
)

// Filter steps to each sample in turn and observes it.
func (t *Tracker) Filter(samples []Sample) error {
	for _, sample := range samples {
		if err := t.Step(sample.Dt, sample.Held); err != nil {
			return err
		}
		t.Observe(sample.Code, sample.Input)
	}
	return nil
}

// Fit takes the state as a rough guess at the first sample, and leaves the tracker at the last.
// Unlike Encode it takes samples at any times. It fits a path to the first count of them and
// filters the rest, which must bear that path out.
//
// After an error the tracker must be started or restored.
func (t *Tracker) Fit(samples []Sample, count int) error {
	if err := t.fit(samples[:count]); err != nil {
		return err
	}
	t.rows = 0 // Those of the guess are among the samples.
	for _, sample := range samples[:count] {
		t.age(sample.Dt)
		t.weigh(sample.Code, false)
	}
	for _, sample := range samples[count:] {
		if err := t.Step(sample.Dt, sample.Held); err != nil {
			return err
		}
		if t.contradicted(t.withoutDirect(sample.Code, t.state, sample.Input)) {
			return ErrUnfixed
		}
		t.Observe(sample.Code, sample.Input)
	}
	return nil
}

// contradicted reports whether a code is both surprising and far from the state.
func (t *Tracker) contradicted(code []float32) bool {
	t.catchUp()
	if surprise, _ := t.surprise(code); !(surprise > surprising) {
		return false
	}
	for i := range code {
		if e, ok := t.innovation(code, i); ok && e*e > fixedShare*t.tuning.spread[i] {
			return true
		}
	}
	return false
}

// fit finds the path that best passes through the samples by Gauss–Newton shooting, with the
// guess and the spread as the prior.
func (t *Tracker) fit(samples []Sample) error {
	guess := slices.Clone(t.state)
	first, span := slices.Clone(guess), 0.0
	for _, sample := range samples {
		span += sample.Dt
	}
	for range fitIterations {
		copy(t.state, guess)
		setDiagonal(t.covariance, t.tuning.spread)
		travel, err := t.shoot(first, samples)
		if err != nil {
			return err
		}
		moved := 0.0
		for i := range t.uncertain {
			moved = max(moved, t.inSpreads(i, t.state[i]-first[i]))
		}
		if moved <= settled {
			if travel > longestTravel {
				break
			}
			return t.arrive(first, span)
		}
		// A move of several spreads comes from a linearization that does not hold so far.
		for i := range first {
			first[i] += (t.state[i] - first[i]) / max(1, moved/2)
		}
	}
	return ErrUnfixed
}

// shoot runs from first through the samples, and updates t.state and t.covariance, as an estimate
// of the first state, with each sample linearized about that path. It returns the furthest that
// a coordinate of the code travels between two samples, in spreads.
func (t *Tracker) shoot(first []float64, samples []Sample) (travel float64, err error) {
	n, elapsed := t.uncertain, 0.0
	t.path.begin(first)
	for _, sample := range samples {
		if sample.Dt > 0 {
			far, err := t.travel(sample)
			if err != nil {
				return 0, err
			}
			travel, elapsed = max(travel, far), elapsed+sample.Dt
		}
		for i, measured := range t.withoutDirect(sample.Code, t.path.at, sample.Input) {
			h := t.path.byState[i*t.size:][:n]
			innovation := Wrap(float64(measured)-t.path.at[i], t.tuning.periods[i]) - dot(h, t.state) + dot(h, first)
			if Finite(innovation) {
				ph := multiply(t.gain, t.covariance, h, n)
				noise := t.tuning.measurement[i] + t.tuning.process[i]*elapsed/t.interval
				update(t.state[:n], t.covariance, ph, innovation, max(0, dot(h, ph))+noise)
			}
		}
	}
	return travel, nil
}

// travel extends the path to a sample, and returns how far the code went, in spreads.
func (t *Tracker) travel(sample Sample) (float64, error) {
	split, err := t.Split(sample.Dt)
	if err != nil {
		return 0, err
	}
	lengths, before := make([]float64, len(sample.Code)), make([]float64, len(sample.Code))
	for range split.Count {
		copy(before, t.path.at)
		if !t.path.extend(Split{1, split.Length}, sample.Held) {
			return 0, ErrUnfixed
		}
		for i := range lengths {
			lengths[i] += t.inSpreads(i, Wrap(t.path.at[i]-before[i], t.tuning.periods[i]))
		}
	}
	return slices.Max(lengths), nil
}

// inSpreads is the size of a change in coordinate i, or 0 if that is known exactly.
func (t *Tracker) inSpreads(i int, change float64) float64 {
	if t.tuning.spread[i] == 0 {
		return 0
	}
	return math.Abs(change) / math.Sqrt(t.tuning.spread[i])
}

// arrive carries the estimate of the first state to the end of the path, span seconds later.
func (t *Tracker) arrive(first []float64, span float64) error {
	addScaled(t.state, -1, first)
	addScaled(t.path.at, 1, multiply(t.gain, t.path.byState, t.state, t.size))
	copy(t.state, t.path.at)
	copy(t.anchor, t.state)
	t.path.transform(t.covariance, t.path.byState)
	for i, spread := range t.tuning.spread {
		if !Finite(t.state[i]) || spread > 0 && !(t.covariance[i*t.uncertain+i] <= max(fixedShare*spread, fixedMultiple*t.tuning.start[i])) {
			return ErrUnfixed
		}
	}
	t.drift(span)
	return nil
}
