package explain

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/internal/numeric/lsq"
)

// settle solves next(x, u) = x with the targets met, for the core and the free inputs, by the method
// of Levenberg and Marquardt from p. Where there are many solutions it finds one near p.
func (s *system) settle(p point, free []int, targets []target) (point, bool) {
	const mostSteps, leastDamping, mostDamping, longestMove, progress = 50, 1e-13, 1e3, 2, 0.98
	r, damping := s.imbalance(p, targets), leastDamping
	for range mostSteps {
		before, columns := floats.Norm(r, 2), s.imbalanceSlopes(p, free, targets)
		if columns == nil || !(before > 0) || math.IsInf(before, 1) {
			break
		}
		gram, settled := lsq.Gram(append(columns, r)), s.balanced(p, r)
		for damping = max(leastDamping, damping/1e3); damping < mostDamping; damping *= 30 {
			solution := lsq.Penalised(gram, slices.Repeat([]float64{damping}, len(columns)))
			if solution == nil {
				break
			}
			move, input := solution.RawMatrix().Data, slices.Clone(p.input)
			gain := -min(1, longestMove/floats.Norm(move, math.Inf(1)))
			for k, j := range free {
				input[j] += gain * move[len(s.core)+k] * s.inputs[j].Scale
			}
			tried := s.at(s.moved(p.state, gain, move), input)
			if left := s.imbalance(tried, targets); floats.Norm(left, 2) < before {
				p, r = tried, left
				break
			} else if settled {
				break
			}
		}
		if floats.Norm(r, 2) > progress*before {
			break
		}
	}
	return p, s.balanced(p, r) && s.read(p) != nil
}

// imbalance is the core's change in a step, and then the targets' misses. It is infinite if the step is.
func (s *system) imbalance(p point, targets []target) []float64 {
	next := s.next(p)
	if next == nil {
		return slices.Repeat([]float64{math.Inf(1)}, len(s.core)+len(targets))
	}
	return append(s.apart(next, p.state), s.misses(p, targets)...)
}

// imbalanceSlopes has a column for each coordinate of the core and each free input, or is nil.
func (s *system) imbalanceSlopes(p point, free []int, targets []target) (columns [][]float64) {
	f, taps := s.slopes(p)
	if f == nil {
		return nil
	}
	for k := range s.core {
		columns = append(columns, shifted(mat.Col(nil, k, f), k, -1))
	}
	for _, j := range free {
		columns = append(columns, held(taps, j))
	}
	if len(targets) == 0 {
		return columns
	}
	c, d := s.sight(p)
	if c == nil {
		return nil
	}
	for _, t := range targets {
		row := mat.Row(nil, t.quantity, c)
		for _, j := range free {
			row = append(row, d[j][t.quantity])
		}
		for k, slope := range row {
			columns[k] = append(columns[k], slope)
		}
	}
	return columns
}

func (s *system) balanced(p point, imbalance []float64) bool {
	return floats.Norm(imbalance, math.Inf(1)) < s.tolerance(p)
}

// tolerance is the change in a step, in spreads, that rounding in float32 may leave at an equilibrium.
func (s *system) tolerance(p point) float64 {
	const rounding = 3e-6
	size, least := 1.0, 1.0
	for _, i := range s.core {
		size, least = max(size, math.Abs(p.state[i])), min(least, s.spread[i])
	}
	return max(rounding*size/max(least, 0.05), 3*s.jitter)
}

// measureJitter gives the usual rounding error of a step, in spreads. It is far more than float32's own where
// large terms cancel, as in a kernel's sum. It is all that is left in a second difference over a tiny distance.
func (s *system) measureJitter() float64 {
	const states, tiny = 7, 1e-5
	direction, input, errors := s.someDirection(), s.usualInput(), []float64{0}
	for _, state := range s.sample[:min(len(s.sample), states)] {
		next := func(by float64) []float64 { return s.next(s.at(s.moved(state, by, direction), input)) }
		if behind, here, ahead := next(-tiny), next(0), next(tiny); behind != nil && here != nil && ahead != nil {
			errors = append(errors, floats.Distance(s.apart(ahead, here), s.apart(here, behind), math.Inf(1)))
		}
	}
	slices.Sort(errors)
	return errors[len(errors)/2]
}

// someDirection is a change of the core that favours no coordinate.
func (s *system) someDirection() []float64 {
	direction := make([]float64, len(s.core))
	for i := range direction {
		direction[i] = math.Sin(float64(i + 1))
	}
	return direction
}
