package band

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/doppel/doppel/learned/internal/format"
)

// middle is the level by which a curve's shape is judged.
const middle = 1

// band makes curves of the samples, which came of so many held-out rows. It is nil if there are none.
func (c *calibration) band(heldRows float64) *format.Band {
	b := &format.Band{Horizons: c.horizons.all(), Histories: c.histories, Vigour: c.fitVigour(), Profile: c.profile.shares(c.sizes)}
	if !math.IsInf(c.memory, 1) {
		b.Memory = rounded(c.memory)
	}
	// The curves already hold what comes of the trust scores that were usual in these forecasts.
	const usual = 0.95
	if slices.Sort(c.distances); len(c.distances) > 0 {
		if edge := c.distances[int(usual*float64(len(c.distances)))]; edge > 1 {
			b.Edge = rounded(min(edge, 1e6))
		}
	}
	measured := false
	for g, size := range c.sizes {
		frozen := quantiles(c.frozen[g], b.Profile)
		measured = measured || reach(frozen) > 0
		s := shaper{horizons: b.Horizons, last: c.horizons.count - 1, memory: c.memory, headroom: 1}
		if v := b.Vigour; v != nil {
			s.headroom = math.Pow(v.Usual/v.Least, v.Power)
		}
		s.setFrozen(frozen)
		best := s.best(quantiles(c.heldOut[g], b.Profile), quantiles(c.whole[g], b.Profile), quantiles(c.fits[g], b.Profile), heldRows)
		group := format.BandGroup{Size: size, Frozen: tidied(s.frozen)}
		if b.Vigour != nil {
			group.Lost = tidied(s.lostCurve())
		}
		for _, short := range c.short {
			group.Starts = append(group.Starts, tidied(s.shorter(best, quantiles(short[g], b.Profile))))
		}
		group.Starts = append(group.Starts, tidied(best))
		b.Groups = append(b.Groups, group)
	}
	if !measured {
		return nil
	}
	for k, horizon := range b.Horizons {
		b.Horizons[k] = rounded(horizon)
	}
	return b
}

// shaper makes the curves of one group. Those that it takes end at the last measured horizon, and may have NaN.
type shaper struct {
	horizons []float64
	last     int
	memory   float64
	frozen   format.Curve
	// headroom is the most by which a vigour divides the curves.
	headroom float64
}

// reach is one more than the last horizon at which a curve is known.
func reach(curve format.Curve) int {
	n := len(curve)
	for n > 0 && math.IsNaN(curve[n-1][middle]) {
		n--
	}
	return n
}

// greater is the greater of two numbers, leaving out NaN.
func greater(a, b float64) float64 {
	if math.IsNaN(a) || b > a {
		return b
	}
	return a
}

// rising is the least curve that never falls and is nowhere below this one. Before its first known
// horizon it is as at that one, or 0 if none is known.
func rising(curve format.Curve) format.Curve {
	var top format.Widths
	if first := slices.IndexFunc(curve, func(w format.Widths) bool { return !math.IsNaN(w[middle]) }); first >= 0 {
		top = curve[first]
	}
	risen := make(format.Curve, len(curve))
	for k, widths := range curve {
		for level, w := range widths {
			top[level] = greater(top[level], w)
		}
		risen[k] = top
	}
	return risen
}

// power is that of the horizon by which a rising curve grows over its last two measured octaves.
func (s *shaper) power(curve format.Curve) float64 {
	from := max(0, s.last-2)
	return greater(0, math.Log(curve[s.last][middle]/curve[from][middle])/math.Log(s.horizons[s.last]/s.horizons[from]))
}

// setFrozen carries the frozen forecast's curve on. It stays level unless the values are still drifting away.
func (s *shaper) setFrozen(measured format.Curve) {
	const drifting = 0.25
	s.frozen = rising(measured)
	power := min(s.power(s.frozen), 1)
	if power < drifting {
		power = 0
	}
	for _, horizon := range s.horizons[s.last+1:] {
		next := s.frozen[s.last]
		for level := range next {
			next[level] *= math.Pow(horizon/s.horizons[s.last], power)
		}
		s.frozen = append(s.frozen, next)
	}
}

// lost is the half-width of a forecast that has lost all track, which is about that of a frozen one long after its start.
// It is so much wider that it still is after a vigour has done its most.
func (s *shaper) lost(k, level int) float64 {
	margins := format.Widths{1.1, 1.1, 1.25}
	return s.headroom * margins[level] * s.frozen[max(k, s.last)][level]
}

// lostCurve is lost at each horizon, with no headroom. The wildest starts are lost by the most, which the last level shows.
func (s *shaper) lostCurve() format.Curve {
	curve := make(format.Curve, len(s.horizons))
	for k := range curve {
		widest := s.lost(k, middle+1) / s.headroom
		curve[k] = format.Widths{widest / 2, widest, 1.25 * widest}
	}
	return curve
}

// best is the curve of a start from the best history.
func (s *shaper) best(heldOut, whole, fits format.Curve, heldRows float64) format.Curve {
	// A forecast that blew up counts as several times worse than one that only lost track.
	const blownUp = 4
	for _, curve := range []format.Curve{heldOut, whole, fits} {
		for k := range curve {
			for level, w := range curve[k] {
				if w > blownUp*s.lost(k, level) && s.lost(k, level) > 0 || math.IsInf(w, 1) {
					curve[k][level] = blownUp * s.lost(k, level)
				}
			}
		}
	}
	// A held-out piece may be the easy part, so the model is no better than on whole recordings. Those reach
	// further too, and there they flatter it as much as at the last horizons that were held out.
	held := reach(heldOut)
	heldOut, whole = rising(heldOut), rising(whole)
	flattery := 1.0
	for k := max(0, held-3); k < held; k++ {
		if whole[k][middle] > 0 {
			flattery *= math.Pow(heldOut[k][middle]/whole[k][middle], 1/float64(min(held, 3)))
		}
	}
	seen, curve := slices.Clone(whole), slices.Clone(whole)
	for k := range curve {
		for level := range curve[k] {
			seen[k][level] = max(heldOut[k][level], whole[k][level])
			if curve[k][level] = seen[k][level]; k >= held {
				curve[k][level] = max(seen[k][level], flattery*whole[k][level])
			}
		}
	}
	power := s.power(curve)
	curve = s.allowForChance(curve, heldRows)
	// A fit's own error is √½ of the way to another if the two are independent, and by the jackknife √6 times it
	// if they differ only by a seventh of the rows. This is the geometric mean.
	const looseness = 1.3
	for k, widths := range rising(fits) {
		for level, w := range widths {
			curve[k][level] = max(curve[k][level], looseness*w)
		}
	}
	for _, horizon := range s.horizons[s.last+1:] {
		curve = append(curve, s.carriedOn(curve, horizon, power))
	}
	for k := range curve {
		for level, w := range curve[k] {
			curve[k][level] = min(w, max(s.lost(k, level), seen[min(k, s.last)][level]))
		}
	}
	return rising(curve)
}

// allowForChance widens a rising curve as Student's t does a normal distribution whose variance comes from
// few samples. The held-out rows give one sample for each time that an error lasts, and the other rows two more.
func (s *shaper) allowForChance(curve format.Curve, heldRows float64) format.Curve {
	// In the time that it lasts, an error could build half its variance up so many times: 2 for a random
	// walk, and 2.9 for one that decays exponentially.
	const lasts = 2.5
	wider := slices.Clone(curve)
	for k, widths := range curve {
		built := slices.IndexFunc(curve, func(w format.Widths) bool { return w[middle] >= widths[middle]/math.Sqrt2 })
		t := distuv.StudentsT{Sigma: 1, Nu: 2 + max(1, heldRows/(lasts*s.horizons[built]))}
		for level, p := range format.BandLevels {
			wider[k][level] *= t.Quantile((1+p)/2) / distuv.UnitNormal.Quantile((1+p)/2)
		}
		// The last level is seldom reached in a sample, so its tail is taken to be no lighter than a normal one.
		const normalRatio = 2.576 / 1.645
		wider[k][middle+1] = max(wider[k][middle+1], normalRatio*wider[k][middle])
	}
	return wider
}

// carriedOn is the half-widths at a horizon beyond the data. The part of the error that has built up goes on
// growing, by the power that it last did. While the model remembers its errors that is at least in proportion
// to the horizon, and afterwards at most as a random walk. Noise may hide such a part a quarter of its size.
func (s *shaper) carriedOn(curve format.Curve, horizon, power float64) (widths format.Widths) {
	end := s.horizons[s.last]
	remembered := min(horizon, max(end, s.memory))
	growth := math.Pow(remembered/end, min(max(power, 1), 3)) * math.Pow(horizon/remembered, min(power, 0.5))
	for level, w := range curve[s.last] {
		noise := greater(0, curve[0][level]/w)
		widths[level] = w * math.Sqrt(1+max(1-noise*noise, 1.0/16)*(growth*growth-1))
	}
	return widths
}

// shorter is the curve of a start from fewer rows, given how far its forecasts lie from those of the best.
// Where that is not known, it is the share of the error that it last was, less what the model forgets.
func (s *shaper) shorter(best, apart format.Curve) format.Curve {
	curve, known := slices.Clone(best), slices.IndexFunc(apart, func(w format.Widths) bool { return !math.IsNaN(w[middle]) })
	if known < 0 {
		// No start from so few rows could be tried, so nothing says that it is any good.
		known, apart = 0, format.Curve{s.frozen[s.last]}
	}
	for k := range curve {
		if k < len(apart) && !math.IsNaN(apart[k][middle]) {
			known = k
		}
		// A nudge is down to a fiftieth, or e⁻⁴, after the memory.
		kept := math.Exp(-4 * max(0, s.horizons[k]-s.horizons[known]) / s.memory)
		for level, w := range best[k] {
			added := apart[known][level] * kept * greater(1, min(w/best[known][level], math.MaxFloat32))
			curve[k][level] = max(w, min(math.Hypot(w, added), 2*s.lost(k, level)))
			if best[known][level] > 0 && k != known {
				curve[k][level] = max(w, min(curve[k][level], max(s.lost(k, level), curve[known][level])))
			}
		}
	}
	return curve
}

// tidied is a curve as a file holds it: with each level no narrower than the one before, and three digits.
func tidied(curve format.Curve) format.Curve {
	tidy := make(format.Curve, len(curve))
	for k, widths := range curve {
		top := 0.0
		for level, w := range widths {
			top = greater(top, w)
			tidy[k][level] = rounded(top)
		}
	}
	return tidy
}

func rounded(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 2, 64), 64)
	return x
}
