package explain

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/internal/numeric/lsq"
)

// encircled reports whether the data go round a point at about one distance, and so never visit it. The trust
// score does not tell that of a network that is nearly linear, whose slopes there are still only a guess.
func (s *system) encircled(p point) bool {
	const hollow = 0.7
	distances := s.distances(p)
	return distances[0] > hollow*distances[len(distances)/2]
}

// averaged is the mean of the slopes over the sample, with the input held. f is nil if there are none.
func (s *system) averaged(input []float64) (f *mat.Dense, taps []tap) {
	count := 0.0
	for _, state := range s.sample[:min(len(s.sample), s.affordable(len(s.sample)))] {
		own, ownTaps := s.slopes(s.at(state, input))
		if own == nil {
			continue
		}
		if count++; f == nil {
			f, taps = own, ownTaps
		}
		f = combined(1-1/count, f, 1/count, own)
		for i, t := range taps {
			floats.AddScaled(t.g, 1/count, floats.SubTo(make([]float64, len(t.g)), ownTaps[i].g, t.g))
		}
	}
	return f, taps
}

// fitted is the linear map that is nearest to the model's over the sample, by least squares, as seen at p.
// Where the data go round a point and never visit it, nothing has taught the model its slopes there,
// and this describes the motion that it did learn. In a direction along which the sample does not
// vary, it keeps the mean slopes. It fails unless it gives most of the motion, or if it needs a mode
// that grows much, which the data cannot have.
func (s *system) fitted(p point) (m sampled, ok bool) {
	const ridge, tolerated, leastDamping = 1e-4, 0.25, -0.05
	m.f, m.taps = s.averaged(p.input)
	m.fit = true
	if m.c, m.d = s.sight(p); m.f == nil || m.c == nil {
		return m, false
	}
	// The columns are x, 1, and what the mean slopes leave of the next x.
	n, motion := len(s.core), newMisfits(len(s.core))
	columns := make([][]float64, 2*n+1)
	for _, state := range s.sample {
		next := s.next(s.at(state, p.input))
		if next == nil {
			continue
		}
		x, change := s.apart(state, p.state), s.apart(next, state)
		motion.add(change, change)
		floats.Add(change, x)
		floats.Sub(change, times(m.f, x))
		for j, v := range slices.Concat(x, []float64{1}, change) {
			columns[j] = append(columns[j], v)
		}
	}
	if len(columns[0]) < 2*min(n, 12) {
		return m, false
	}
	weights := lsq.Penalised(lsq.Gram(columns), slices.Repeat([]float64{ridge * float64(len(columns[0]))}, n+1))
	if weights == nil {
		return m, false
	}
	m.f.Add(m.f, weights.Slice(0, n, 0, n).T())
	motion.errors = residues(columns[:n+1], columns[n+1:], weights)
	m = m.observed()
	return m, motion.worst() < tolerated && !slices.ContainsFunc(s.modes(m), func(mode Mode) bool { return !mode.faint && mode.Damping < leastDamping })
}
