package explain

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// longRun runs the model with an input held. It gives the last state, or nil if the run blows up,
// and the largest Lyapunov exponent in 1/s if that shows chaos, or else 0.
//
// A second run is kept near the first, and the exponent is the mean rate at which it strays (Benettin,
// Galgani and Strelcyn, Phys. Rev. A 14, 1976), over the later half. Runs whose periods merely differ
// part only in proportion to time, which over that half is by a factor of 2. Chaos takes 8 e-foldings,
// and one for each 50 spreads that the state travels: any less may be the slight unrest of a fit.
func (s *system) longRun(input []float64) (end []float64, lyapunov float64) {
	const rows, mostPerRow, apart, chaotic, slightest = 6000, 8, 1e-3, 8, 0.02
	steps := int(rows * min(max(1, s.info.Interval/s.step), mostPerRow))
	direction := s.someDirection()
	p := s.at(s.sample[0], input)
	twin, growth, travel := point{s.moved(p.state, apart, direction), input}, 0.0, 0.0
	for k := range steps {
		last, before := p.state, s.between(twin.state, p.state)
		if p.state, twin.state = s.next(p), s.next(twin); p.state == nil || twin.state == nil {
			return nil, 0
		}
		after := s.between(twin.state, p.state)
		if k >= steps/2 {
			growth, travel = growth+math.Log(after/before), travel+s.between(p.state, last)/math.Sqrt(float64(len(s.core)))
		}
		// An impact that one run has had and the other not yet parts them for only a step.
		if after == 0 {
			twin.state = s.moved(p.state, apart, direction)
		} else if min(before, after) > 4*apart || after < apart/4 {
			twin.state = s.moved(p.state, apart/after, s.apart(twin.state, p.state))
		}
	}
	if growth > max(chaotic, slightest*travel) && s.nearData(p) {
		lyapunov = growth / (float64(steps) / 2 * s.step)
	}
	return p.state, lyapunov
}

// Cycle is a steady oscillation that a model settles into with its inputs held.
type Cycle struct {
	// Of names the quantity that swings most, and Amplitude is half its range.
	Of        string  `json:"of"`
	Amplitude float64 `json:"amplitude"`
	// Frequency is in Hz.
	Frequency float64 `json:"frequency"`
}

// cycle runs on from p, and times the rises of the quantity that moves most through its mean. It
// is nil unless they are evenly spaced, the swing is large and keeps its size, and the trust score is mostly under 1.
func (s *system) cycle(p point) *Cycle {
	const steps, fewest, uneven, slightest = 3000, 4, 0.05, 0.1
	columns, first := make([][]float64, len(s.quantities)), s.read(p)
	unknown := 0
	for _, state := range s.run(p, steps) {
		reading := s.read(point{state, p.input})
		if s.twin.Distance() > 1 {
			unknown++
		}
		if reading == nil || first == nil || unknown > steps/4 {
			return nil
		}
		for q, v := range s.differ(reading, first) {
			columns[q] = append(columns[q], v)
		}
	}
	spreads := make([]float64, len(columns))
	for q, column := range columns {
		spreads[q] = stat.PopStdDev(column, nil)
	}
	q := floats.MaxIdx(spreads)
	if position := s.positionOf(q); position >= 0 {
		q = position
	}
	y, mean := columns[q], stat.Mean(columns[q], nil)
	var rises, periods []float64
	for k := 1; k < len(y); k++ {
		if y[k-1] < mean && y[k] >= mean {
			if rises = append(rises, float64(k)-(y[k]-mean)/(y[k]-y[k-1])); len(rises) > 1 {
				periods = append(periods, rises[len(rises)-1]-rises[len(rises)-2])
			}
		}
	}
	swing := func(y []float64) float64 { return (slices.Max(y) - slices.Min(y)) / 2 }
	if len(periods) < fewest || swing(periods) > uneven*periods[0] || swing(y) < slightest || math.Abs(swing(y[:len(y)/2])/swing(y[len(y)/2:])-1) > uneven/10 {
		return nil
	}
	return &Cycle{s.quantities[q].Name, swing(y) * s.quantities[q].Scale, 1 / (stat.Mean(periods, nil) * s.step)}
}
