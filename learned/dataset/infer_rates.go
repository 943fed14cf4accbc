package dataset

import (
	"cmp"
	"math"
	"slices"
)

const (
	// maxPairedColumns is the widest table searched for rates. A wider one is a field.
	maxPairedColumns = 64
	// fieldColumns is the width from which a few matches among many columns are put down to chance.
	fieldColumns = 16
	// A pair may leave this much of the position's motion unexplained: more where its gain is
	// a ratio of units, which chance seldom gives.
	maxResidual, maxUnitResidual = 0.15, 0.4
)

// pair is the claim that one output is the rate of another.
type pair struct {
	position, rate int
	rateFit
}

// cost orders rival claims. It doubts a gain that is negative or no ratio of units.
func (p pair) cost() float64 {
	cost := p.residual + 0.005
	if !p.unitRatio {
		cost *= 5
	}
	if p.gain < 0 {
		cost *= 3
	}
	return cost
}

// InferRates is s with RateOf and RateGain set for each output that the data show to be the rate
// of another. Names play no part, and no column is in two pairs. Wrapping angles must be marked first.
func InferRates(s Set) Set {
	s.Outputs = slices.Clone(s.Outputs)
	n := len(s.Outputs)
	if n < 2 || n > maxPairedColumns {
		return s
	}
	taken := make([]bool, n)
	for j, column := range s.Outputs {
		taken[j] = column.RateOf != "" || slices.ContainsFunc(s.Outputs, func(c Column) bool { return c.RateOf == column.Name })
	}
	pairs := assign(s.plausiblePairs(), taken)
	if n >= fieldColumns && 4*len(pairs) < n {
		pairs = slices.DeleteFunc(pairs, func(p pair) bool { return !p.unitRatio || p.gain < 0 || p.residual > maxResidual/3 })
	}
	for _, p := range pairs {
		rate := &s.Outputs[p.rate]
		*rate = Column{Name: rate.Name, Unit: rate.Unit, RateOf: s.Outputs[p.position].Name, RateGain: p.gain}
	}
	return s
}

// AsRate describes output rate as the rate of output position, with the gain that the data show,
// or 1 where they show none.
func (s Set) AsRate(rate, position int) Column {
	column := Column{Name: s.Outputs[rate].Name, Unit: s.Outputs[rate].Unit, RateOf: s.Outputs[position].Name, RateGain: 1}
	if fit := fitRate(s.trace(position), s.trace(rate), nil); fit.residual < 0.8 {
		column.RateGain = fit.gain
	}
	return column
}

func (s Set) plausiblePairs() []pair {
	traces := make([]trace, len(s.Outputs))
	for j := range traces {
		traces[j] = s.trace(j)
	}
	// In a field, some column would explain any misfit by chance.
	var others []trace
	if len(traces) < fieldColumns {
		others = slices.Concat(traces, s.inputTraces())
	}
	var pairs []pair
	for a := range traces {
		for b := range a {
			forward, backward := pair{a, b, fitRate(traces[a], traces[b], others)}, pair{b, a, fitRate(traces[b], traces[a], others)}
			for range 2 {
				if !s.Outputs[forward.rate].Wraps && forward.plausible(backward, len(traces) >= fieldColumns) {
					pairs = append(pairs, forward)
				}
				forward, backward = backward, forward
			}
		}
	}
	return pairs
}

// plausible weighs a claim against its reverse. Any two sinusoids about a quarter period apart are
// each other's rates up to a gain. Where the reverse fits about as well, the gain must therefore be
// 1, or another ratio of units that had few chances to be met by luck.
func (p pair) plausible(reverse pair, wide bool) bool {
	if p.leaks {
		return false
	}
	oneWay := 2*p.residual+0.005 < reverse.residual
	if p.unitRatio && p.gain > 0 {
		return p.residual < maxUnitResidual && (oneWay || p.gain == 1 || !wide && p.lag < maxLag/2)
	}
	return p.residual < maxResidual && oneWay
}

// assign takes the cheapest claims that share no column.
func assign(claims []pair, taken []bool) []pair {
	slices.SortStableFunc(claims, func(a, b pair) int { return cmp.Compare(a.cost(), b.cost()) })
	var pairs []pair
	for _, p := range claims {
		if !taken[p.position] && !taken[p.rate] {
			taken[p.position], taken[p.rate] = true, true
			pairs = append(pairs, p)
		}
	}
	// Of a position, a speed and an acceleration, the first two are the state.
	for i, p := range pairs {
		for _, q := range claims {
			if q.rate == p.position && !taken[q.position] && q.gain > 0 {
				taken[q.position], taken[p.rate] = true, false
				pairs[i] = q
				break
			}
		}
	}
	return pairs
}

// unitRatios convert between rad, degrees and turns, between seconds and minutes, and from km/h.
var unitRatios = []float64{
	math.Pi / 180, 180 / math.Pi, 2 * math.Pi, 1 / (2 * math.Pi), 360, 1.0 / 360,
	math.Pi / 30, 30 / math.Pi, 6, 1.0 / 60, 1.0 / 3600, 1 / 3.6,
}

// snap is the ratio of units nearest to gain, if one is within a relative tolerance.
func snap(gain, tolerance float64) (float64, bool) {
	size := math.Abs(gain)
	off := func(ratio float64) float64 { return math.Abs(math.Log(size / ratio)) }
	if off(1) <= tolerance {
		return math.Copysign(1, gain), true
	}
	best := math.Pow10(int(math.Round(math.Log10(size))))
	for _, ratio := range unitRatios {
		for _, prefix := range []float64{1, 1e3, 1e-3} {
			if off(ratio*prefix) < off(best) {
				best = ratio * prefix
			}
		}
	}
	if off(best) <= tolerance {
		return math.Copysign(best, gain), true
	}
	return gain, false
}
