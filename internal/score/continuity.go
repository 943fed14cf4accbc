package score

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// latentPath collects the speeds at which a run's codes move, so that a dropped row is no jump.
type latentPath struct {
	last   []float64
	time   float64
	speeds []float32
}

func (p *latentPath) add(time float64, code []float64) {
	if p.last != nil {
		p.speeds = append(p.speeds, float32(floats.Distance(code, p.last, 2)/(time-p.time)))
	}
	p.last, p.time = append(p.last[:0], code...), time
}

// continuity is the largest speed over the median speed: a few for a smooth path, and tens where
// the encoder tears it. Rows that repeat the one before, as at rest, are left out. It is 0 for a
// path that never moves.
func (p *latentPath) continuity() float64 {
	moving := slices.DeleteFunc(p.speeds, func(s float32) bool { return s == 0 || math.IsNaN(float64(s)) })
	if len(moving) == 0 {
		return 0
	}
	slices.Sort(moving)
	return float64(moving[len(moving)-1] / moving[len(moving)/2])
}
