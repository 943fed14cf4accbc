package explain

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"
)

// Backbone is how a mode changes with the size of its swing, in free runs from the data's states.
type Backbone struct {
	// Of names the quantity that the mode moves most.
	Of string `json:"of"`
	// Swings go from the smallest to the largest.
	Swings []Swing `json:"swings"`
}

// Swing is a free oscillation. Its Amplitude is half its range, and the rest is as in a [Mode].
type Swing struct {
	Amplitude float64 `json:"amplitude"`
	Frequency float64 `json:"frequency"`
	Damping   float64 `json:"damping"`
}

// backbones follows the main modes that ring for a few periods. Dry friction leaves none at rest, and
// they are then taken from the mean slopes over the data.
func (s *system) backbones(p point, m sampled, modes []Mode) []Backbone {
	const mostModes, mostStates, mostDamping, leastShare, longestPeriod = 3, 128, 0.3, 0.05, 2000
	ringing := func(modes []Mode) []Mode {
		modes = slices.DeleteFunc(slices.Clone(modes), func(m Mode) bool {
			return imag(m.Pole)*s.step < 2*math.Pi/longestPeriod || imag(m.Pole)*s.step > math.Pi/2 || math.Abs(m.Damping) > mostDamping || m.Share < leastShare || m.faint
		})
		slices.SortStableFunc(modes, func(a, b Mode) int { return cmp.Compare(b.Share, a.Share) })
		return modes[:min(len(modes), mostModes)]
	}
	if modes = ringing(modes); len(modes) == 0 {
		m.f, m.taps = s.averaged(p.input)
		if m.c, m.d = s.sight(p); m.f != nil {
			m = m.observed()
			modes = ringing(s.modes(m))
		}
	}
	all := []Backbone{}
	for _, mode := range modes {
		var swings []Swing
		for _, state := range s.sample[:min(len(s.sample), mostStates)] {
			if swing, ok := s.ring(p, m, mode, state); ok {
				swings = append(swings, swing)
			}
		}
		if swings = binned(swings); len(swings) > 0 {
			all = append(all, Backbone{s.quantities[mode.main].Name, swings})
		}
	}
	slices.SortStableFunc(all, func(a, b Backbone) int { return cmp.Compare(a.Swings[0].Frequency, b.Swings[0].Frequency) })
	return all
}

// ring lets the model go from a state, and times half a turn or a few of the mode's coordinate about p. It
// fails if the coordinate does not go round, or an angle goes over the top.
func (s *system) ring(p point, m sampled, mode Mode, state []float64) (Swing, bool) {
	const patience, light, heavy = 4, 0.02, 0.1
	turns := 1.0
	if math.Abs(mode.Damping) < light {
		turns = 3
	} else if mode.Damping > heavy {
		turns = 0.5
	}
	now, centre := s.at(state, p.input), s.read(p)
	x := s.apart(now.state, p.state)
	z := mode.coordinate(m.of(x))
	// log is that of z/z₀, with its phase unwrapped.
	var log complex128
	low, high := math.Inf(1), math.Inf(-1)
	for k := range int(patience * turns * 2 * math.Pi / (imag(mode.Pole) * s.step)) {
		reading, next := s.read(now), s.next(now)
		if reading == nil || next == nil {
			break
		}
		for i, change := range s.apart(next, now.state) {
			if x[i] += change; s.period[s.core[i]] > 0 && math.Abs(x[i])*s.spread[s.core[i]] > s.period[s.core[i]]/2 {
				return Swing{}, false
			}
		}
		y := s.differ(reading, centre)[mode.main] * s.quantities[mode.main].Scale
		later := mode.coordinate(m.of(x))
		change := cmplx.Log(later / z)
		if low, high = min(low, y), max(high, y); imag(log+change) >= 2*math.Pi*turns {
			part := (2*math.Pi*turns - imag(log)) / imag(change)
			pole := (log + complex(part, 0)*change) / complex((float64(k)+part)*s.step, 0)
			if turns < 1 {
				low, high = min(low, -high), max(high, -low)
			}
			return Swing{(high - low) / 2, cmplx.Abs(pole) / (2 * math.Pi), -real(pole) / cmplx.Abs(pole)}, !cmplx.IsNaN(pole) && !cmplx.IsInf(pole)
		}
		log, z, now.state = log+change, later, next
	}
	return Swing{}, false
}

// binned is the medians of the swings in each of a few equal ranges of amplitude. It leaves out a range
// whose frequencies disagree, as they do where the motion is not mainly that mode's.
func binned(swings []Swing) (medians []Swing) {
	const bins, fewest, scatter = 8, 3, 0.1
	if len(swings) == 0 {
		return nil
	}
	largest := slices.MaxFunc(swings, func(a, b Swing) int { return cmp.Compare(a.Amplitude, b.Amplitude) }).Amplitude
	for bin := range bins {
		var amplitudes, frequencies, dampings []float64
		for _, swing := range swings {
			if math.Ceil(bins*swing.Amplitude/largest) == float64(bin+1) {
				amplitudes, frequencies, dampings = append(amplitudes, swing.Amplitude), append(frequencies, swing.Frequency), append(dampings, swing.Damping)
			}
		}
		n := len(amplitudes)
		for _, values := range [][]float64{amplitudes, frequencies, dampings} {
			slices.Sort(values)
		}
		if n >= fewest && frequencies[3*n/4]-frequencies[n/4] < scatter*frequencies[n/2] {
			medians = append(medians, Swing{amplitudes[n/2], frequencies[n/2], dampings[n/2]})
		}
	}
	return medians
}
