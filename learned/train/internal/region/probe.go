package region

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/latent"
	"github.com/doppel/doppel/learned/internal/numeric"
)

const (
	// A slope is a secant over ±nudge spreads, so that it also sees jumps, as of dry friction.
	nudge = 0.25
	// steepest bounds a slope, so that one wild point does not drown the rest in rounding.
	steepest = 100
	// leastChange is the smallest usual change of a step, in spreads, that rounding leaves clear.
	leastChange = 1e-3
	// The points tried number slopesTried over the length of a point, within these bounds.
	slopesTried, fewestPoints, mostPoints = 2048, 8, 256
)

// probe takes the slopes of a model's step. A point is a state and then a scaled input, and its
// response is the step's change and then any feed-through, in spreads.
type probe struct {
	*shape
	header  *format.Header
	tracker *latent.Tracker
	// units is the spread of each coordinate of a point.
	units, next []float64
}

func newProbe(m *format.Model, s *shape) (*probe, error) {
	dynamics, err := latent.Compile(m)
	if err != nil {
		return nil, err
	}
	units := slices.Concat(s.spread, slices.Repeat([]float64{1}, len(m.Inputs)))
	return &probe{s, &m.Header, dynamics.NewTracker(m.Filter), units, make([]float64, m.State)}, nil
}

// respond appends the response at a point. It is NaN where the step is not finite.
func (p *probe) respond(dst, point []float64) []float64 {
	state, stepper := point[:len(p.next)], p.tracker.Stepper()
	latent.Narrow(stepper.Input, point[len(state):])
	stepper.Advance(p.next, state, latent.Split{Count: 1, Length: p.header.MaxStep})
	inSpreads := func(i int, v float64) float64 {
		if p.spread[i] == 0 {
			return 0
		}
		return v / p.spread[i]
	}
	for i, x := range state {
		dst = append(dst, inSpreads(i, latent.Wrap(p.next[i]-float64(float32(x)), p.periods[i])))
	}
	for i, v := range p.tracker.Direct(state, stepper.Input) {
		dst = append(dst, inSpreads(i, float64(v)))
	}
	return dst
}

// slopes has a row for each coordinate of a point, and a column for each of the response. A step
// that is not finite counts as steepest.
func (p *probe) slopes(point []float64, responses int) *mat.Dense {
	slopes := mat.NewDense(len(point), responses, nil)
	var above, below []float64
	for i, x := range point {
		if p.units[i] == 0 {
			continue
		}
		point[i] = x + nudge*p.units[i]
		above = p.respond(above[:0], point)
		point[i] = x - nudge*p.units[i]
		below = p.respond(below[:0], point)
		point[i] = x
		for j := range above {
			slope := (above[j] - below[j]) / (2 * nudge)
			if !(math.Abs(slope) < steepest) {
				slope = steepest
			}
			slopes.Set(i, j, slope)
		}
	}
	return slopes
}

// point is a state with inputs drawn from their ranges, and with all but its angles moved further
// from the middle by a factor.
func (p *probe) point(state []float32, factor float64, random *rand.Rand) []float64 {
	point := numeric.Doubles(state)
	for i, x := range point {
		if p.periods[i] == 0 && p.spread[i] > 0 {
			point[i] = p.mean[i] + factor*(x-p.mean[i])
		}
	}
	for _, c := range p.header.Inputs {
		input := 0.0
		if c.HasRange() {
			input = float64(c.ToTape((c.Low+c.High)/2 + factor*(c.High-c.Low)*(random.Float64()-0.5)))
		}
		point = append(point, input)
	}
	return point
}

// survey sets E[JᵀJ] and E[(J − J̄)ᵀ W² (J − J̄)]. Half of its points lie up to twice as far out as
// the states, since a model may be linear among them and bend just beyond.
func (p *probe) survey(dependence, curvature *mat.SymDense, states *numeric.Table) {
	random, size := rand.New(rand.NewPCG(1, 1)), len(p.units)
	weights := p.weights(numeric.Thin(states, mostPoints), random)
	count := min(max(slopesTried/size, fewestPoints), mostPoints)
	mean := mat.NewDense(size, len(weights), nil)
	weigh := func(_, j int, slope float64) float64 { return weights[j] * slope }
	for k := range count {
		state := states.Row(random.IntN(states.Len()))
		slopes := p.slopes(p.point(state, 1+float64(k%2)*random.Float64(), random), len(weights))
		dependence.SymRankK(dependence, 1/float64(count), slopes)
		// Welford's recurrence, on matrices.
		slopes.Apply(weigh, slopes)
		slopes.Sub(slopes, mean)
		curvature.SymRankK(curvature, float64(k)/float64((k+1)*count), slopes)
		slopes.Scale(1/float64(k+1), slopes)
		mean.Add(mean, slopes)
	}
}

// weights are the inverse of how much each response varies among states. The feed-through's is 1,
// since it does not add up from step to step.
func (p *probe) weights(states *numeric.Table, random *rand.Rand) []float64 {
	var columns [][]float64
	for i := range states.Len() {
		response := p.respond(nil, p.point(states.Row(i), 1, random))
		if columns == nil {
			columns = make([][]float64, len(response))
		}
		for j, v := range response {
			if latent.Finite(v) {
				columns[j] = append(columns[j], v)
			}
		}
	}
	weights := slices.Repeat([]float64{1}, len(columns))
	for j, column := range columns[:len(p.next)] {
		if len(column) > 0 {
			weights[j] = 1 / max(stat.PopStdDev(column, nil), leastChange)
		}
	}
	return weights
}
