package dataset

import (
	"math"
	"slices"
)

// The test for whole turns compares turnQueries states with about turnStates others, in systems
// of up to maxTurnPairs positions. Beyond that no two states are near enough to compare.
const (
	turnQueries  = 200
	turnStates   = 20_000
	maxTurnPairs = 4
)

// InferTurns is s with a Period for each position that is recorded unwrapped over several turns,
// and on which the motion is seen to depend with a period of 2π or 360. Rates must be marked first.
func InferTurns(s Set) Set {
	s.Outputs = slices.Clone(s.Outputs)
	var positions, rates []int
	for j, column := range s.Outputs {
		if p := slices.IndexFunc(s.Outputs, func(c Column) bool { return c.Name == column.RateOf }); p >= 0 && column.RateOf != "" {
			positions, rates = append(positions, p), append(rates, j)
		}
	}
	if len(rates) > maxTurnPairs {
		return s
	}
	for _, period := range []float64{2 * math.Pi, 360} {
		supposed := s
		supposed.Outputs = slices.Clone(s.Outputs)
		var candidates []int
		for _, j := range positions {
			if low, high := s.extent(j); s.Outputs[j].Period == 0 && high-low > 1.25*period {
				supposed.Outputs[j].Period, candidates = period, append(candidates, j)
			}
		}
		// Accelerations over one row suit fast motion, and over several, noisy rates.
		for _, rows := range []int{1, 8} {
			if len(candidates) == 0 {
				break
			}
			states := supposed.states(rates, rows)
			for _, j := range candidates {
				if repeats(states, j, period) {
					s.Outputs[j].Period = period
				}
			}
		}
	}
	return s
}

// state is a row as a point in space, with what happens next.
type state struct {
	row []float64
	// point has a cosine and a sine for each output that is an angle, the standard score and 0 for
	// each other, and then the standard score of each input.
	point []float64
	// acceleration is the standard score of each rate's slope.
	acceleration []float64
}

func (s Set) states(rates []int, rows int) []state {
	var states []state
	stride := s.Len()/turnStates + 1
	for _, run := range s.Runs {
		for i := 0; i+rows < len(run.Times); i += stride {
			st := state{row: run.Outputs.Row(i)}
			for j, v := range st.row {
				if period := s.Outputs[j].Period; period != 0 {
					sin, cos := math.Sincos(2 * math.Pi * v / period)
					st.point = append(st.point, cos, sin)
				} else {
					st.point = append(st.point, v, 0)
				}
			}
			st.point = append(st.point, run.Inputs.Row(i)...)
			for _, j := range rates {
				st.acceleration = append(st.acceleration, (run.Outputs.Row(i + rows)[j]-st.row[j])/(run.Times[i+rows]-run.Times[i]))
			}
			if !slices.ContainsFunc(st.point, math.IsNaN) && !slices.ContainsFunc(st.acceleration, math.IsNaN) {
				states = append(states, st)
			}
		}
	}
	for k := range 2*len(s.Outputs) + len(s.Inputs) {
		if k >= 2*len(s.Outputs) || s.Outputs[k/2].Period == 0 {
			standardise(states, func(st state) *float64 { return &st.point[k] })
		}
	}
	for k := range rates {
		standardise(states, func(st state) *float64 { return &st.acceleration[k] })
	}
	return states
}

// standardise divides one number of each state by its standard deviation. Only differences are
// used, so the mean can stay.
func standardise(states []state, at func(state) *float64) {
	var mean, squares float64
	for i, st := range states {
		d := *at(st) - mean
		mean += d / float64(i+1)
		squares += d * (*at(st) - mean)
	}
	if deviation := math.Sqrt(squares / float64(len(states))); deviation > 0 {
		for _, st := range states {
			*at(st) /= deviation
		}
	}
}

// repeats reports whether states that are whole turns of output j apart accelerate much more alike
// than those that are an odd number of half turns apart. For a spring, a free cart or the wrong
// unit, they do not.
func repeats(states []state, j int, period float64) bool {
	var whole, half float64
	count := 0
	for q := 0; q < len(states); q += len(states)/turnQueries + 1 {
		query := states[q]
		opposite := slices.Clone(query.point)
		opposite[2*j], opposite[2*j+1] = -opposite[2*j], -opposite[2*j+1]
		same, other := nearest(states, query.point, j, query.row[j], 0.9*period), nearest(states, opposite, j, query.row[j], 0.4*period)
		if same != nil && other != nil {
			whole += squaredDistance(query.acceleration, same)
			half += squaredDistance(query.acceleration, other)
			count++
		}
	}
	return count >= turnQueries/4 && whole < half/3 && whole < float64(count*len(states[0].acceleration))
}

// nearest is the acceleration of the state nearest to point, of those whose output j is at least
// apart from value.
func nearest(states []state, point []float64, j int, value, apart float64) []float64 {
	var acceleration []float64
	least := math.Inf(1)
	for _, st := range states {
		if math.Abs(st.row[j]-value) < apart {
			continue
		}
		if d := squaredDistance(point, st.point); d < least {
			least, acceleration = d, st.acceleration
		}
	}
	return acceleration
}

func squaredDistance(a, b []float64) float64 {
	sum := 0.0
	for k := range a {
		sum += (a[k] - b[k]) * (a[k] - b[k])
	}
	return sum
}
