package dataset

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

// Infer is s with its outputs described from the data: which are angles, and which are the
// rates of others. Columns that are described already stay as they are.
func Infer(s Set) Set { return InferTurns(InferRates(InferAngles(s))) }

// InferAngles is s with a Period for each output that is seen to wrap at 1, 2π, 360 or a whole count, or whose
// name and unit leave no doubt that it is an angle and of its unit.
func InferAngles(s Set) Set {
	s.Outputs = slices.Clone(s.Outputs)
	for j, column := range s.Outputs {
		if column.Period != 0 || column.RateOf != "" {
			continue
		}
		low, high := s.extent(j)
		period, leap := namedPeriod(column, low, high), s.longestStep(j)
		for _, turn := range []float64{1, 2 * math.Pi, 360} {
			if _, fits := wrapLow(low, high, turn); period == 0 && fits && leap >= turn/2 && s.wraps(j, turn) && (turn > 1 || s.jumps(j, turn).travel > turn/2) {
				period = turn
			}
		}
		if period == 0 && leap > (high-low)/2 {
			period = s.wrapCount(j, low, high)
		}
		if period != 0 {
			s.Outputs[j] = s.AsAngle(j, period)
		}
	}
	return s
}

// AsAngle describes output j as an angle of which period is one turn, and finds from the data
// whether it is recorded within one turn.
func (s Set) AsAngle(j int, period float64) Column {
	column := s.Outputs[j]
	column.Period, column.Wraps, column.WrapLow = period, false, 0
	low, high := s.extent(j)
	start, fits := wrapLow(low, high, period)
	if !fits {
		start = low
	}
	// A leap of over half a turn is a wrap only if the way round is an ordinary step. A servo may leap the long way.
	if stats := s.jumps(j, period); high-low <= period*(1+2*wrapSlack) && stats.count > 0 && stats.jumpStep <= max(2*stats.longestStep, period/8) {
		column.Wraps, column.WrapLow = true, start
	}
	return column
}

// wrapSlack is the share of a turn by which noise may carry a wrapped angle past its bounds.
const wrapSlack = 0.01

// wrapLow finds which of [−period/2, period/2] and [0, period] holds [low, high].
func wrapLow(low, high, period float64) (start float64, fits bool) {
	for _, start := range []float64{-period / 2, 0} {
		if low >= start-wrapSlack*period && high <= start+(1+wrapSlack)*period {
			return start, true
		}
	}
	return 0, false
}

// extent is the least and greatest value of output j.
func (s Set) extent(j int) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, run := range s.Runs {
		for i := j; i < len(run.Outputs.Values); i += run.Outputs.Columns {
			if v := run.Outputs.Values[i]; !math.IsNaN(v) {
				low, high = min(low, v), max(high, v)
			}
		}
	}
	return low, high
}

// longestStep is the greatest change of output j from one value to the next within a run.
func (s Set) longestStep(j int) (longest float64) {
	for _, run := range s.Runs {
		last := math.NaN()
		for i := j; i < len(run.Outputs.Values); i += run.Outputs.Columns {
			if v := run.Outputs.Values[i]; !math.IsNaN(v) {
				if step := math.Abs(v - last); step > longest {
					longest = step
				}
				last = v
			}
		}
	}
	return longest
}

// jumpStats compares a column's steps of over half a turn with its other steps. A bend is the
// change from one step to the next, with whole turns taken out.
type jumpStats struct {
	count, steps int
	// jumpStep is the mean of the jumps with whole turns taken out, and longestStep the greatest of the others.
	meanStep, jumpStep, longestStep float64
	// travel is the farthest that any run gets from its first value, with whole turns taken out.
	travel             float64
	jumpBend, restBend float64 // means
}

func (s Set) jumps(j int, period float64) jumpStats {
	var stats jumpStats
	for _, run := range s.Runs {
		if run.Times == nil {
			continue
		}
		last, lastStep, moved := math.NaN(), math.NaN(), 0.0
		for i := j; i < len(run.Outputs.Values); i += run.Outputs.Columns {
			v := run.Outputs.Values[i]
			if math.IsNaN(v) {
				continue
			}
			if raw := v - last; !math.IsNaN(raw) {
				step := raw - period*math.Round(raw/period)
				bend := math.Abs(step - lastStep)
				if math.IsNaN(bend) {
					bend = 0
				}
				if step != raw {
					stats.count++
					stats.jumpBend += bend
					stats.jumpStep += math.Abs(step)
				} else {
					stats.restBend += bend
					stats.longestStep = max(stats.longestStep, math.Abs(step))
				}
				stats.meanStep += math.Abs(step)
				stats.steps++
				moved += step
				stats.travel = max(stats.travel, math.Abs(moved))
				lastStep = step
			}
			last = v
		}
	}
	stats.meanStep /= float64(max(1, stats.steps))
	stats.jumpBend /= float64(max(1, stats.count))
	stats.jumpStep /= float64(max(1, stats.count))
	stats.restBend /= float64(max(1, stats.steps-stats.count))
	return stats
}

// minSmoothSteps is how many ordinary steps it takes to know a jump for what it is.
const minSmoothSteps = 16

// wraps reports whether output j has jumps that vanish when whole turns are taken out. Those of
// a switched signal leave a kink, those of noise leave the rest as rough as before, and those of
// a relay between the two bounds leave nothing but noise.
func (s Set) wraps(j int, period float64) bool {
	stats := s.jumps(j, period)
	// Smooth motion may bend more where it wraps than elsewhere. Noise does not.
	kink := 2.5
	if stats.restBend < stats.meanStep {
		kink = 5
	}
	return stats.count > 0 && stats.steps-stats.count >= minSmoothSteps && stats.restBend < period/12 &&
		stats.jumpBend <= kink*stats.restBend+period/200 && stats.travel > 4*stats.restBend
}

var (
	angleName = regexp.MustCompile(`theta|angle|winkel|θ|φ|ϕ|(^|[^a-z])(phi|yaw|pitch|roll|heading|azimuth|phase|joint|pos|position|q)([^a-z]|$)`)
	bareAngle = regexp.MustCompile(`^(theta|phi|θ|φ|ϕ)_?\d*$`)
	notAngle  = regexp.MustCompile(`dot|rate|vel|speed|acc|per[_ ]s|temp`)
	radians   = regexp.MustCompile(`(^|[^a-z])(rad|radians?)[)\]]?$`)
	degrees   = regexp.MustCompile(`((^|[^a-z])(deg|degrees?)|°)[)\]]?$`)
)

// namedPeriod is one turn in the unit that a column's name gives, or 0. A bare θ or φ is taken
// for radians only if it swings widely within one turn, where a period cannot confuse two values.
//
// Outside brackets, "rad" may as well be radiation or a radiator, so it counts only beside a word for
// an angle or within a turn of 0.
func namedPeriod(column Column, low, high float64) float64 {
	name := strings.ToLower(column.Name)
	if column.Unit != "" {
		name += " (" + strings.ToLower(column.Unit) + ")"
	}
	switch {
	case notAngle.MatchString(name):
		return 0
	case radians.MatchString(name) && (!strings.HasSuffix(name, "rad") || angleName.MatchString(name) || max(-low, high) <= 2*math.Pi):
		return 2 * math.Pi
	case degrees.MatchString(name) && angleName.MatchString(name):
		return 360
	}
	if _, fits := wrapLow(low, high, 2*math.Pi); fits && high-low > 0.5 && bareAngle.MatchString(name) {
		return 2 * math.Pi
	}
	return 0
}
