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

// InferAngles is s with a Period for each output that is seen to wrap at 2π or 360, or whose
// name leaves no doubt that it is an angle and of its unit.
func InferAngles(s Set) Set {
	s.Outputs = slices.Clone(s.Outputs)
	for j, column := range s.Outputs {
		if column.Period != 0 || column.RateOf != "" {
			continue
		}
		low, high := s.extent(j)
		if period := namedPeriod(column.Name, low, high); period != 0 {
			s.Outputs[j] = s.AsAngle(j, period)
			continue
		}
		for _, period := range []float64{2 * math.Pi, 360} {
			if _, fits := wrapLow(low, high, period); fits && s.wraps(j, period) {
				s.Outputs[j] = s.AsAngle(j, period)
			}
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
	if high-low <= period*(1+2*wrapSlack) && s.jumps(j, period).count > 0 {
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

// jumpStats compares a column's steps of over half a turn with its other steps. A bend is the
// change from one step to the next, with whole turns taken out.
type jumpStats struct {
	count, steps       int
	meanStep           float64
	jumpBend, restBend float64 // means
}

func (s Set) jumps(j int, period float64) jumpStats {
	var stats jumpStats
	for _, run := range s.Runs {
		if run.Times == nil {
			continue
		}
		last, lastStep := math.NaN(), math.NaN()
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
				} else {
					stats.restBend += bend
				}
				stats.meanStep += math.Abs(step)
				stats.steps++
				lastStep = step
			}
			last = v
		}
	}
	stats.meanStep /= float64(max(1, stats.steps))
	stats.jumpBend /= float64(max(1, stats.count))
	stats.restBend /= float64(max(1, stats.steps-stats.count))
	return stats
}

// minSmoothSteps is how many ordinary steps it takes to know a jump for what it is.
const minSmoothSteps = 16

// wraps reports whether output j has jumps that vanish when whole turns are taken out. Those of
// a switched signal leave a kink, and those of noise leave the rest as rough as before.
func (s Set) wraps(j int, period float64) bool {
	stats := s.jumps(j, period)
	return stats.count > 0 && stats.steps-stats.count >= minSmoothSteps && stats.meanStep > 0 && stats.restBend < period/12 &&
		stats.jumpBend <= 5*stats.restBend+period/200
}

var (
	angleName = regexp.MustCompile(`theta|angle|winkel|θ|φ|ϕ|(^|[^a-z])(phi|yaw|pitch|roll|heading|azimuth|phase|joint|pos|position|q)([^a-z]|$)`)
	bareAngle = regexp.MustCompile(`^(theta|phi|θ|φ|ϕ)_?\d*$`)
	rateName  = regexp.MustCompile(`dot|rate|vel|speed|acc|per[_ ]s`)
	radians   = regexp.MustCompile(`(^|[^a-z])(rad|radians?)[)\]]?$`)
	degrees   = regexp.MustCompile(`((^|[^a-z])(deg|degrees?)|°)[)\]]?$`)
)

// namedPeriod is one turn in the unit that a column's name gives, or 0. A bare θ or φ is taken
// for radians only if it swings widely within one turn, where a period cannot confuse two values.
func namedPeriod(name string, low, high float64) float64 {
	name = strings.ToLower(name)
	switch {
	case rateName.MatchString(name):
		return 0
	case radians.MatchString(name):
		return 2 * math.Pi
	case degrees.MatchString(name) && angleName.MatchString(name):
		return 360
	}
	if _, fits := wrapLow(low, high, 2*math.Pi); fits && high-low > 0.5 && bareAngle.MatchString(name) {
		return 2 * math.Pi
	}
	return 0
}
