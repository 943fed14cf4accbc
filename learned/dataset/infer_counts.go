package dataset

import "math"

// leastCounts is the smallest count at which a wrap is looked for. A shorter cycle is a list of states.
const leastCounts = 16

// wrapCount is the whole count at which output j wraps, as an encoder's does, or 0. The column runs
// from about 0 up to that count, or is a signed integer.
//
// At a wrap, the step less the mean of the steps on each side of it is one turn. Elsewhere it is
// noise, which says how nearly the turns must agree, and how far the true count may be from their mean.
func (s Set) wrapCount(j int, low, high float64) float64 {
	var turns []float64
	var noise, steps float64
	whole, directions := true, map[bool]bool{}
	departures, landings := map[float64]bool{}, map[float64]bool{}
	for _, run := range s.Runs {
		value := func(i int) float64 { return run.Outputs.Row(i)[j] }
		slope := func(i int) float64 { return (value(i) - value(i-1)) / (run.Times[i] - run.Times[i-1]) }
		leaps := func(i int) bool { return math.Abs(value(i)-value(i-1)) > (high-low)/2 }
		for i := 2; i+1 < len(run.Times); i++ {
			excess := (slope(i) - (slope(i-1)+slope(i+1))/2) * (run.Times[i] - run.Times[i-1])
			switch {
			case math.IsNaN(excess) || leaps(i-1) || leaps(i+1):
				continue
			case leaps(i):
				turns, directions[excess > 0] = append(turns, math.Abs(excess)), true
				departures[value(i-1)], landings[value(i)] = true, true
			default:
				noise, steps = noise+excess*excess, steps+1
			}
			whole = whole && value(i) == math.Trunc(value(i))
		}
	}
	// What is not whole and leaps only one way may be a store that fills and is emptied.
	if len(turns) == 0 || steps < minSmoothSteps || noise == 0 && !whole || !whole && len(directions) < 2 {
		return 0
	}
	// What leaps to one value from many is reset there.
	if len(landings) == 1 && len(departures) > 2 {
		return 0
	}
	noise = math.Sqrt(noise/steps) + 0.25
	var mean, misfit float64
	for _, turn := range turns {
		mean += turn / float64(len(turns))
	}
	for _, turn := range turns {
		misfit += math.Abs(turn-mean) / float64(len(turns))
	}
	slack := 4 * noise / math.Sqrt(float64(len(turns)))
	count, round := roundest(max(mean-slack, math.Nextafter(high-low, math.Inf(1))), mean+slack, mean)
	_, fits := wrapLow(low, high, count)
	// One leap proves little, unless it is by a round number. Nor does a sign that flips, as at a bounce.
	if !fits || count < leastCounts || misfit > 3*noise || len(turns) == 1 && !round || low < -1 && !powerOfTwo(count) && len(directions) < 2 {
		return 0
	}
	// A relay's levels would fit some count, so the motion must also cover a part of the turn.
	if !s.wraps(j, count) || s.jumps(j, count).travel < count/10 {
		return 0
	}
	return count
}

// roundest is the whole number from low to high that an encoder would most likely have: a power of
// two, a multiple of 1000, 360 or 100, or else the one nearest to mean. It is 0 if there is none.
func roundest(low, high, mean float64) (count float64, round bool) {
	within := func(v float64) bool { return low <= v && v <= high }
	if power := math.Exp2(math.Round(math.Log2(mean))); within(power) {
		return power, true
	}
	for _, unit := range []float64{1000, 360, 100, 1} {
		if multiple := unit * max(math.Round(mean/unit), math.Ceil(low/unit)); within(multiple) {
			return multiple, unit > 1
		}
	}
	return 0, false
}

func powerOfTwo(v float64) bool {
	fraction, _ := math.Frexp(v)
	return fraction == 0.5
}
