package score

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned"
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

// onlyScales reports whether a row's code is that row in other units, as far as moving one column at
// a time shows: each moves at most one coordinate, in proportion. Such an encoder cannot tear a
// path, whose largest step is then the rig's own.
func onlyScales(model *learned.Model) bool {
	info, twin := model.Info(), model.NewTwin()
	if info.HasFrames() {
		return false
	}
	row, embedded := make([]float64, len(info.Outputs)), true
	code := func(j int, steps float64) []float64 {
		code := make([]float64, info.Code)
		row[j] = steps * info.OutputScales[j]
		embedded = twin.Embed(code, row) == nil && embedded
		row[j] = 0
		return code
	}
	for j := range row {
		low, middle, high := code(j, -1), code(j, 0), code(j, 1)
		moved := 0
		for i := range middle {
			if high[i] != low[i] {
				moved++
			}
			if bend := high[i] - 2*middle[i] + low[i]; math.Abs(bend) > 1e-3*math.Abs(high[i]-low[i])+1e-6*math.Abs(middle[i]) {
				return false
			}
		}
		if moved > 1 || !embedded {
			return false
		}
	}
	return true
}
