package explain

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// findTurns settles which angles the motion repeats with, where the code is the row. A model may
// never wrap an angle and yet feel only its sine, or feel the angle itself, as a torsion spring does.
func (s *system) findTurns() {
	const tried, same = 8, 1e-4
	for q := 0; q < s.columns && s.columns == s.info.Code; q++ {
		turn := s.quantities[q].period / s.quantities[q].Scale
		if turn == 0 || s.period[q] > 0 {
			continue
		}
		s.period[q] = turn
		if slices.ContainsFunc(s.sample[:min(len(s.sample), tried)], func(state []float64) bool {
			p := s.at(state, s.usualInput())
			own, turned := s.next(p), s.next(point{shifted(p.state, q, turn), p.input})
			return own == nil || turned == nil || floats.Norm(s.apart(own, turned), math.Inf(1)) > same
		}) {
			s.period[q], s.quantities[q].period = 0, 0
		}
	}
}

// turned is p with each angle moved by whole turns, to be nearest to its target, or else to the
// middle of the data.
func (s *system) turned(p point, targets []target) point {
	reading, centre := s.read(p), s.read(point{s.centre(), p.input})
	if reading == nil || centre == nil || s.columns != s.info.Code {
		return p
	}
	for _, t := range targets {
		centre[t.quantity] = t.value
	}
	for q, quantity := range s.quantities[:s.columns] {
		if quantity.period > 0 && !s.info.Outputs[q].Wraps {
			p.state = shifted(p.state, q, s.period[q]*math.Round((centre[q]-reading[q])/quantity.period))
		}
	}
	return p
}
