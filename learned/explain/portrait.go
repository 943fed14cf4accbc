package explain

import (
	"cmp"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/latent"
)

// Portrait is the motion in the plane of two quantities, or of one and its rate (name'), with the inputs held.
type Portrait struct {
	X, Y Quantity
	// Data are the states that the model took on its training data. It is empty if the file has none.
	Data Curve
	// Runs are free runs of the model. NaN breaks one where an angle wraps.
	Runs       []Curve
	Equilibria Curve
}

// Curve is a list of points.
type Curve struct{ X, Y []float64 }

// portraits has each logged position against its rate. Failing that, it has the quantity that moves
// most against its rate if the model has hidden states, and then that point's path, or it against the next ones.
func (s *system) portraits(input []float64, equilibria []Equilibrium, modes []Mode) (all []Portrait) {
	const most, runs, periods, usualSteps, mostSteps = 2, 3, 6, 200, 1500
	var planes [][2]int // with −1 for the rate
	for rate := range s.quantities {
		if q := s.positionOf(rate); q >= 0 {
			planes = append(planes, [2]int{q, rate})
		}
	}
	if len(planes) == 0 {
		order := dataset.Range(0, len(s.quantities))
		slices.SortStableFunc(order[s.columns:], func(a, b int) int { return cmp.Compare(s.motion(b), s.motion(a)) })
		if len(order) == 1 || len(s.core) > s.info.Code {
			planes = append(planes, [2]int{order[0], -1})
		}
		if s.keypoints > 0 {
			planes = append(planes, [2]int{order[0] &^ 1, order[0] | 1})
		}
		for _, q := range order[1:] {
			planes = append(planes, [2]int{order[0], q})
		}
	}
	steps := float64(usualSteps)
	if len(modes) > 0 {
		main := slices.MaxFunc(modes, func(a, b Mode) int { return cmp.Compare(a.Weight, b.Weight) })
		steps = min(max(periods/main.Frequency/s.step, usualSteps/4), mostSteps)
	}
	// The runs start from the states nearest to and farthest from the centre, and between.
	starts, centre := slices.Clone(s.sample), s.centre()
	slices.SortStableFunc(starts, func(a, b []float64) int { return cmp.Compare(s.between(a, centre), s.between(b, centre)) })
	for _, plane := range planes[:min(len(planes), most)] {
		p := Portrait{X: s.quantities[plane[0]]}
		if p.Y = (Quantity{Name: p.X.Name + "'", Unit: p.X.Unit + "/s"}); plane[1] >= 0 {
			p.Y = s.quantities[plane[1]]
		}
		if len(s.account.States) > 0 {
			p.Data = s.trace(plane, s.sample, input, false)
		}
		for k := range runs {
			start := starts[(len(starts)-1)*(10*k+9)/(10*runs)]
			p.Runs = append(p.Runs, s.trace(plane, s.run(s.at(start, input), int(steps)), input, true))
		}
		var states [][]float64
		for _, e := range equilibria {
			states = append(states, e.State)
		}
		p.Equilibria = s.trace(plane, states, input, false)
		all = append(all, p)
	}
	return all
}

// trace is states in a plane. A rate is the mean over the step that follows, beside the value halfway through it.
func (s *system) trace(plane [2]int, states [][]float64, input []float64, joined bool) (c Curve) {
	for _, state := range states {
		reading := s.read(point{state, input})
		if reading == nil {
			continue
		}
		x, y, periods := reading[plane[0]], 0.0, [2]float64{s.quantities[plane[0]].period}
		if plane[1] >= 0 {
			y, periods[1] = reading[plane[1]], s.quantities[plane[1]].period
		} else if later := s.read(point{s.next(point{state, input}), input}); later != nil {
			change := latent.Wrap(later[plane[0]]-x, periods[0])
			x, y = x+change/2, change/s.step
		} else {
			continue
		}
		wraps := func(from []float64, to, period float64) bool {
			return period > 0 && len(from) > 0 && math.Abs(to-from[len(from)-1]) > period/2
		}
		if joined && (wraps(c.X, x, periods[0]) || wraps(c.Y, y, periods[1])) {
			c.X, c.Y = append(c.X, math.NaN()), append(c.Y, math.NaN())
		}
		c.X, c.Y = append(c.X, x), append(c.Y, y)
	}
	return c
}
