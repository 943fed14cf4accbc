package dataset

import (
	"math"
	"slices"
)

// The test for rates looks at no more than maxStretches stretches of stretchRows rows, and at
// about maxWindows windows in them, so that its cost does not grow with the data.
const (
	maxStretches = 48
	stretchRows  = 1024
	maxWindows   = 1500
	minWindows   = 10
)

// windowRows are the lengths of window tried. Short ones follow fast motion; long ones average
// out noise and quantisation.
var windowRows = [...]int{1, 4, 16, 64, 256}

// trace is what one column does over the windows of each length.
type trace struct {
	change, integral, duration [len(windowRows)][]float64
	// roughness is Σ(step)² / Σ(value)², which is (ωh)² for a sinusoid sampled every h.
	roughness float64
}

// stretches spreads a bounded sample over all runs that have times.
func (s Set) stretches() []Run {
	var all []Run
	for _, run := range s.Runs {
		for from := 0; from+1 < len(run.Times); from += stretchRows {
			all = append(all, run.Slice(from, min(from+stretchRows, len(run.Times))))
		}
	}
	if len(all) <= maxStretches {
		return all
	}
	sample := make([]Run, maxStretches)
	for i := range sample {
		sample[i] = all[i*len(all)/maxStretches]
	}
	return sample
}

func (s Set) trace(j int) trace {
	var t trace
	stretches := s.stretches()
	rows := s.With(stretches).Len()
	var steps, squares float64
	for _, run := range stretches {
		values := run.Continuous(j, s.Outputs[j])
		area := make([]float64, len(values))
		for i := 1; i < len(values); i++ {
			area[i] = area[i-1]
			if step := values[i] - values[i-1]; !math.IsNaN(step) {
				area[i] += (values[i] + values[i-1]) / 2 * (run.Times[i] - run.Times[i-1])
				steps += step * step
				squares += values[i] * values[i]
			}
		}
		for w, k := range windowRows {
			for i := 0; i+k < len(values) && rows > minWindows*k; i += max(1, k/2, rows/maxWindows) {
				t.change[w] = append(t.change[w], values[i+k]-values[i])
				t.integral[w] = append(t.integral[w], area[i+k]-area[i])
				t.duration[w] = append(t.duration[w], run.Times[i+k]-run.Times[i])
			}
		}
	}
	t.roughness = steps / squares
	return t
}

// inputTraces has a trace for each of the first few inputs.
func (s Set) inputTraces() []trace {
	inputs := Set{Outputs: s.Inputs}
	for _, run := range s.Runs {
		inputs.Runs = append(inputs.Runs, Run{Times: run.Times, Outputs: run.Inputs})
	}
	var traces []trace
	for j := range min(len(s.Inputs), fieldColumns) {
		traces = append(traces, inputs.trace(j))
	}
	return traces
}

// Continuous is output j, which column describes, unwrapped and with straight lines across its inner gaps.
func (r Run) Continuous(j int, column Column) []float64 {
	values := make([]float64, r.Len())
	last := -1
	for i := range values {
		values[i] = r.Outputs.Row(i)[j]
		if math.IsNaN(values[i]) {
			continue
		}
		if last >= 0 {
			if column.Wraps {
				values[i] = values[last] + math.Remainder(values[i]-values[last], column.Period)
			}
			slope := (values[i] - values[last]) / (r.Times[i] - r.Times[last])
			for k := last + 1; k < i; k++ {
				values[k] = values[last] + slope*(r.Times[k]-r.Times[last])
			}
		}
		last = i
	}
	return values
}

// rateFit is a least-squares fit, over many windows, of
//
//	Δposition = gain·∫rate dt + delay·Δrate
//
// in which the second term allows for a rate that was filtered or logged late.
type rateFit struct {
	gain, delay float64
	// residual is the RMS misfit over the standard deviation of Δposition.
	residual float64
	// lag is the size of the second term beside the first: the delay's phase, in radians.
	lag float64
	// unitRatio says that gain was within noise of a ratio of units, and is now that ratio.
	unitRatio bool
	// leaks says that the misfit is mostly the position's pull on itself, or another column's on it.
	leaks bool
}

// maxLag is the most phase put down to a delay. With more, a column that only moves with the
// position would pass for its rate.
const maxLag = 0.4

// fitRate tests whether rate is that of position. others are the columns that may also move the position.
func fitRate(position, rate trace, others []trace) rateFit {
	best := rateFit{residual: math.Inf(1)}
	for w := range windowRows {
		y, area, change := position.change[w], rate.integral[w], rate.change[w]
		fit, misfit := fitWindows(y, area, change)
		if fit.residual < 0.95 {
			// Fit again without the windows that a glitch or a knock has spoiled.
			y = slices.Clone(y)
			for i := range y {
				if math.Abs(y[i]-fit.gain*area[i]-fit.delay*change[i]) > 4*misfit {
					y[i] = math.NaN()
				}
			}
			if trimmed, _ := fitWindows(y, area, change); trimmed.residual < fit.residual {
				fit = trimmed
			}
		}
		if fit.residual < best.residual {
			best = fit
			best.leaks = fit.residual < maxUnitResidual && leaks(y, rate.duration[w], area, change, position.integral[w])
			// Another column may act in bursts, so the windows that it spoils count too.
			best.leaks = best.leaks || fit.residual < maxUnitResidual && slices.ContainsFunc(others, func(other trace) bool {
				return leaks(position.change[w], rate.duration[w], area, change, other.integral[w], position.integral[w])
			})
		}
	}
	if best.residual < 1 {
		// Noise, delay and the trapezoid rule each bias the gain.
		tolerance := 0.002 + best.residual/2 + best.lag*best.lag + rate.roughness/8
		best.gain, best.unitRatio = snap(best.gain, min(tolerance, 0.08))
	}
	return best
}

// fitWindows fits y = gain·a + delay·c, and also returns the RMS misfit.
func fitWindows(y, a, c []float64) (rateFit, float64) {
	var n, sum, yy, ya, yc, aa, ac, cc float64
	for i := range y {
		if math.IsNaN(y[i] + c[i]) {
			continue
		}
		n++
		sum += y[i]
		yy, ya, yc = yy+y[i]*y[i], ya+y[i]*a[i], yc+y[i]*c[i]
		aa, ac, cc = aa+a[i]*a[i], ac+a[i]*c[i], cc+c[i]*c[i]
	}
	variation := yy - sum*sum/n
	if n < minWindows || !(variation > 1e-9*yy) || aa == 0 {
		return rateFit{residual: math.Inf(1)}, 0
	}
	fit := rateFit{gain: ya / aa}
	if det := aa*cc - ac*ac; det > 1e-3*aa*cc {
		gain, delay := (ya*cc-yc*ac)/det, (yc*aa-ya*ac)/det
		if lag := math.Abs(delay/gain) * math.Sqrt(cc/aa); lag < maxLag {
			fit = rateFit{gain: gain, delay: delay, lag: lag}
		}
	}
	misfit := max(0, yy-fit.gain*ya-fit.delay*yc)
	fit.residual = math.Sqrt(misfit / variation)
	return fit, math.Sqrt(misfit / n)
}
