package explain

import "math"

// longRun runs the model with an input held. It gives the last state, or nil if the run blows up,
// and the largest Lyapunov exponent in 1/s if that shows chaos, or else 0.
//
// A second run is kept near the first, and the exponent is the mean rate at which it strays (Benettin,
// Galgani and Strelcyn, Phys. Rev. A 14, 1976), over the later half. Runs whose periods merely differ
// part only in proportion to time, which over that half is by a factor of 2.
func (s *system) longRun(input []float64) (end []float64, lyapunov float64) {
	const steps, apart, chaotic = 6000, 1e-3, 8 // e-foldings
	direction := make([]float64, len(s.core))
	for i := range direction {
		direction[i] = math.Sin(float64(i + 1))
	}
	p := s.at(s.sample[0], input)
	twin, growth := point{s.moved(p.state, apart, direction), input}, 0.0
	for k := range steps {
		before := s.between(twin.state, p.state)
		if p.state, twin.state = s.next(p), s.next(twin); p.state == nil || twin.state == nil {
			return nil, 0
		}
		after := s.between(twin.state, p.state)
		if k >= steps/2 {
			growth += math.Log(after / before)
		}
		if after == 0 {
			twin.state = s.moved(p.state, apart, direction)
		} else if after > 4*apart || after < apart/4 {
			twin.state = s.moved(p.state, apart/after, s.apart(twin.state, p.state))
		}
	}
	if growth > chaotic && s.nearData(p) {
		lyapunov = growth / (steps / 2 * s.step)
	}
	return p.state, lyapunov
}
