package explain

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Path is how one input moves one quantity, at the operating point.
type Path struct {
	Input  string `json:"input"`
	Output string `json:"output"`
	// Gain is the output's final change for each unit of the input. It is nil if the output keeps
	// moving, and Ramp is then its rate of change for each unit, which is 0 if it accelerates from rest.
	Gain *float64 `json:"gain"`
	Ramp float64  `json:"ramp,omitempty"`
	// DeadTime is the seconds before the output begins to answer.
	DeadTime float64 `json:"dead_time"`
	// Onset is the seconds until it has made a twentieth of its answer. Where a model mimics a dead time by
	// lags, only this shows it.
	Onset float64 `json:"onset"`
	// Effect is the size of the step response for one spread of the input, in the output's scale.
	Effect float64 `json:"effect"`
}

// paths lists each input's quantities in turn. The gain is D + C·(I − F)⁻¹·g, over the modes that are not still.
func (s *system) paths(m sampled, modes []Mode) []Path {
	const noticed, usualSteps = 0.05, 1000
	all := []Path{}
	moving, ok := separate(m.f, func(value complex128) bool { return !s.still(cmplx.Log(value)) })
	steps := cmp.Or(s.account.Span/s.step, usualSteps)
	for j, input := range s.inputs {
		if !ok {
			break
		}
		g, gains := held(m.taps, j), append([]float64{}, m.d[j]...)
		if moving.f != nil {
			own := times(moving.left, g)
			settling := inverse(combined(1, identity(len(own)), -1, moving.f))
			if settling == nil {
				break
			}
			floats.Add(gains, times(m.c, times(moving.right, times(settling, own))))
			floats.Sub(g, times(moving.right, own))
		}
		// What is left of g piles up in each step, and may itself drive another still mode.
		ramps, later := times(m.c, g), times(m.c, times(m.f, g))
		response := m.respond(j, s.responseSteps(m, modes))
		for q, quantity := range s.quantities {
			p, units := Path{Input: input.Name, Output: quantity.Name}, quantity.Scale/input.Scale
			if math.Abs(ramps[q])*steps+math.Abs(later[q]-ramps[q])*steps*steps/2 < noticed {
				p.Gain = new(without(gains, 1e-6)[q] * units)
			} else if math.Abs(ramps[q]) > 2*math.Abs(later[q]-ramps[q]) {
				p.Ramp = ramps[q] * units / s.step
			}
			for _, y := range response {
				p.Effect = max(p.Effect, math.Abs(y[q]))
			}
			p.Onset = s.step * float64(slices.IndexFunc(response, func(y []float64) bool { return math.Abs(y[q]) >= noticed*p.Effect }))
			all = append(all, p)
		}
	}
	return all
}

// responseSteps is how long a step response takes to show its size: three time constants of the
// slowest mode, or less if one grows.
func (s *system) responseSteps(m sampled, modes []Mode) int {
	const work = 2e8
	steps := float64(horizon(m.f))
	for _, mode := range modes {
		if mode.TimeConstant != nil && *mode.TimeConstant < 0 {
			return horizon(m.f)
		} else if mode.TimeConstant != nil && !mode.faint {
			steps = max(steps, 3**mode.TimeConstant/s.step)
		}
	}
	return int(min(steps, 1e5, work/float64(len(m.kept)*len(m.kept))))
}

// setDeadTimes gives each path the least delay of the columns that have a part in it.
func (l *Linear) setDeadTimes(paths []Path) {
	const noticed = 0.05
	for i := range paths {
		p, input, q := &paths[i], i/len(l.Outputs), i%len(l.Outputs)
		effect := func(c column) float64 {
			if c.input != input {
				return 0
			}
			return max(c.peaks[q], math.Abs(c.d[q]))
		}
		greatest := 0.0
		for _, c := range l.columns {
			greatest = max(greatest, effect(c))
		}
		p.DeadTime = l.Delay[input]
		first := true
		for j, c := range l.columns {
			if effect(c) > noticed*greatest && (first || l.Delay[j] < p.DeadTime) {
				p.DeadTime, first = l.Delay[j], false
			}
		}
	}
}
