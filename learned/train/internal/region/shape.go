package region

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/internal/assemble"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/latent"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/internal/tape"
)

const (
	// A direction counts in full if its slopes vary by fullCurvature of a step's usual change, for each
	// spread, and in proportion below that. Under leastGain of that it is left to the ranges.
	fullCurvature, leastGain = 0.25, 0.03
	// mostDirections bounds the cost of a distance, whatever the length of the state.
	mostDirections = 32
	// A direction is free if a spread along it changes a step by less than freeSlope spreads, which
	// is a little above a float32's rounding. Its components below stray are rounding too.
	freeSlope, stray = 1e-5, 3e-3
)

// shape says how a model depends on each direction of its state. With J the Jacobian of a step's change
// and the feed-through, in spreads, the free directions are the null space of E[JᵀJ], and the curved
// ones the leading eigenvectors of E[(J − J̄)ᵀ W² (J − J̄)], where W divides each row by its usual size.
// That is the active subspace (Constantine, Dow and Wang, 2014) of what a linear model leaves over.
type shape struct {
	// mean and spread are those of each coordinate. A spread of 0 leaves out a clock, or a hidden
	// coordinate that is the same at every row. periods is 0 for all but angles.
	mean, spread, periods []float64
	// free directions have length 1, and a curved one's length is its gain, up to 1. They have no
	// part in angles, which have their own gains, as inputs do.
	free, curved           [][]float64
	angleGains, inputGains []float64
}

func measure(m *format.Model, states *numeric.Table) (*shape, error) {
	n := m.State
	s := newShape(&m.Header, states)
	size := n + len(m.Inputs)
	dependence, curvature := mat.NewSymDense(size, nil), mat.NewSymDense(size, nil)
	bent := !m.HasDynamics() || m.Framing != nil
	if m.HasDynamics() {
		p, err := newProbe(m, s)
		if err != nil {
			return nil, err
		}
		p.survey(dependence, curvature, states)
	}
	if !bent {
		var err error
		if bent, err = decoderBends(m, states); err != nil {
			return nil, err
		}
	}
	// A decoder that is not linear knows only the codes that it has seen.
	for i := 0; i < m.Code && bent; i++ {
		dependence.SetSym(i, i, dependence.At(i, i)+1)
		curvature.SetSym(i, i, curvature.At(i, i)+fullCurvature*fullCurvature)
	}

	gain := func(variance float64) float64 { return min(1, math.Sqrt(max(0, variance))/fullCurvature) }
	var straight []int
	for i := range size {
		switch {
		case i >= n:
			s.inputGains = append(s.inputGains, gain(curvature.At(i, i)))
		case s.periods[i] > 0:
			s.angleGains[i] = gain(curvature.At(i, i))
		case s.spread[i] > 0:
			straight = append(straight, i)
		}
	}
	err := eigenvectors(dependence, straight, n, func(value float64, v []float64) {
		if value < freeSlope*freeSlope {
			s.free = append(s.free, withoutStrays(v))
		}
	})
	if len(s.free) == len(straight) && !slices.ContainsFunc(s.periods, func(p float64) bool { return p > 0 }) {
		// A step that depends on nothing says nothing of where it holds.
		s.free = nil
	}
	return s, errors.Join(err, eigenvectors(curvature, straight, n, func(value float64, v []float64) {
		if gain(value) >= leastGain && len(s.curved) < mostDirections {
			s.curved = append(s.curved, numeric.Scaled(v, gain(value)))
		}
	}))
}

// newShape has the states' means and spreads, and no directions yet.
func newShape(h *format.Header, states *numeric.Table) *shape {
	mean, spread := numeric.Moments(states)
	s := &shape{mean: numeric.Doubles(mean), spread: numeric.Doubles(spread), periods: make([]float64, h.State), angleGains: make([]float64, h.State)}
	copy(s.periods, h.Filter.Periods)
	for j, period := range s.periods {
		if period == 0 {
			continue
		}
		var sines, cosines float64
		for i := range states.Len() {
			sin, cos := math.Sincos(2 * math.Pi * float64(states.Row(i)[j]) / period)
			sines, cosines = sines+sin, cosines+cos
		}
		together := math.Hypot(sines, cosines) / float64(states.Len())
		s.spread[j] = math.Sqrt(max(0, 1-together*together)) * period / (2 * math.Pi)
	}
	// A coordinate that hardly moves must not turn its noise into distance.
	const rounding = 1e-6
	least, i := max(0.1*slices.Max(s.spread[:h.Code]), rounding), 0
	for _, part := range h.StateParts() {
		for end := i + part.Size; i < end; i++ {
			if part.Name == format.ClockPart || i >= h.Code && s.spread[i] < rounding {
				s.spread[i] = 0
			} else {
				s.spread[i] = max(s.spread[i], least)
			}
		}
	}
	return s
}

// eigenvectors visits those of some rows and columns of a, the largest eigenvalue first. Each is
// spread out to length n.
func eigenvectors(a *mat.SymDense, kept []int, n int, visit func(value float64, vector []float64)) error {
	if len(kept) == 0 {
		return nil
	}
	var part mat.SymDense
	part.SubsetSym(a, kept)
	var eigen mat.EigenSym
	if !eigen.Factorize(&part, true) {
		return errors.New("the model's slopes have no eigenvectors")
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	for k, value := range slices.Backward(eigen.Values(nil)) {
		vector := make([]float64, n)
		for i, place := range kept {
			vector[place] = vectors.At(i, k)
		}
		visit(value, vector)
	}
	return nil
}

// withoutStrays drops the rounding from a unit vector, which thousands of spreads along it would magnify.
func withoutStrays(v []float64) []float64 {
	length := 0.0
	for i, x := range v {
		if math.Abs(x) < stray {
			v[i] = 0
		}
		length = math.Hypot(length, v[i])
	}
	return numeric.Scaled(v, 1/length)
}

// decoderBends reports whether the midpoint of some two states decodes to other than the midpoint of
// their outputs.
func decoderBends(m *format.Model, states *numeric.Table) (bool, error) {
	const pairs, tolerance = 16, 1e-3
	ends, triples := numeric.Thin(states, pairs+1), &numeric.Table{Width: states.Width}
	for i := 1; i < ends.Len(); i++ {
		triples.Floats = append(triples.Floats, ends.Floats[(i-1)*ends.Width:(i+1)*ends.Width]...)
		for j, x := range ends.Row(i) {
			triples.Floats = append(triples.Floats, (x+ends.Row(i - 1)[j])/2)
		}
	}
	decoded, err := apply(m.Tapes.Decode, triples)
	if err != nil {
		return false, err
	}
	for i, outputs := 0, decoded[0]; i < outputs.Len(); i += 3 {
		for j, c := range m.Outputs {
			a, b, middle := float64(outputs.Row(i)[j]), float64(outputs.Row(i + 1)[j]), float64(outputs.Row(i + 2)[j])
			if math.Abs(latent.Wrap(a+b-2*middle, c.Period/c.Scale)) > tolerance {
				return true, nil
			}
		}
	}
	return false, nil
}

// features is a tape from a state to its coordinates in spreads, less angles and free directions, and
// if the model is curved at all, to its place along the curved directions. There an angle counts by
// its sine and cosine.
func (s *shape) features() *tape.Tape {
	var b assemble.Builder
	n := len(s.mean)
	state, gains := b.Input(1, n), make([]float64, n)
	var curved []int
	for i, spread := range s.spread {
		if period := s.periods[i]; period > 0 && s.angleGains[i] >= leastGain {
			angle := b.Scale(2*math.Pi/period, b.Part(1, state, i, i+1))
			curved = append(curved, b.Scale(s.angleGains[i]*period/(2*math.Pi*spread), b.Join(1, b.Map(tape.Sin, angle), b.Map(tape.Cos, angle))))
		} else if period == 0 && spread > 0 {
			gains[i] = 1 / spread
		}
	}
	along := func(x int, directions [][]float64) int {
		matrix := b.Const([]int{len(directions), n}, slices.Concat(directions...)...)
		return b.Op(tape.MatMul, []int{1, len(directions)}, []int{0, 1}, x, matrix)
	}
	x := b.Map(tape.Mul, b.Map(tape.Sub, state, row(&b, s.mean)), row(&b, gains))
	if len(s.free) > 0 {
		x = b.Map(tape.Sub, x, b.Times(along(x, s.free), slices.Concat(s.free...)...))
	}
	if len(s.curved) > 0 {
		curved = append(curved, along(x, s.curved))
	}
	if len(curved) == 0 {
		return b.Tape(x)
	}
	return b.Tape(x, b.Join(1, curved...))
}
