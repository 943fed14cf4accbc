package train

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// structure is what a plant's state is made of, and how its forces may depend on each output.
type structure struct {
	readings []reading
	// lags counts the hidden coordinates that are not rates.
	lags int
}

// reading is how one output is understood.
type reading struct {
	// period is one turn where the forces repeat with the output, and otherwise 0.
	period float64
	// idle says that no force depends on it, as on the distance that a wheel has rolled.
	idle bool
	// rated gives it a hidden rate.
	rated bool
}

// with is a copy of the structure in which the given outputs' readings are changed.
func (st structure) with(outputs []int, change func(j int, r *reading)) structure {
	st.readings = slices.Clone(st.readings)
	for _, j := range outputs {
		change(j, &st.readings[j])
	}
	return st
}

func (st structure) withLags(lags int) structure { return structure{st.readings, lags} }

// rates counts the hidden rates.
func (st structure) rates() int {
	count := 0
	for _, r := range st.readings {
		if r.rated {
			count++
		}
	}
	return count
}

// search looks for the structure that forecasts held-out rows best after a short training.
type search struct {
	*logs
	tried []structure
	best  *observer
	least float64
	err   error
}

const (
	// An error is in rulers. Differences in one as small as negligibleError decide nothing.
	negligibleError = 0.003
	// singlyTried is the most outputs whose readings are also tried one by one.
	singlyTried = 4
	mostLags    = 4
)

// chooseStructure starts from what the columns' descriptions say, and tries a change at a time.
func (l *logs) chooseStructure() (structure, error) {
	plain := structure{readings: make([]reading, len(l.gauges))}
	for j, g := range l.gauges {
		plain.readings[j].period = g.Period
	}
	s := &search{logs: l, least: math.Inf(1)}
	if s.try(plain); s.err != nil {
		return plain, s.err
	}
	s.tryEach(l.which(l.unpaired), func(_ int, r *reading) { r.rated = !r.rated })
	s.tryEach(l.which(func(j int) bool { return s.likelyTurn(j) != 0 && !l.gauges[j].Wraps }), func(j int, r *reading) {
		if r.period == 0 {
			r.period = s.likelyTurn(j)
		} else {
			r.period = 0
		}
	})
	s.tryEach(l.which(s.drifts), func(_ int, r *reading) { r.idle = !r.idle })

	bases := []structure{s.best.structure}
	if bases[0].rates() > 0 && len(l.inputs) > 0 {
		bases = append(bases, bases[0].with(l.which(l.unpaired), func(_ int, r *reading) { r.rated = false }))
	}
	for _, base := range bases {
		for lags := 1; lags <= mostLags && s.least > 3*negligibleError && (lags <= 2 || s.best.lags == lags/2); lags *= 2 {
			s.try(base.withLags(lags))
		}
	}
	return s.best.structure, s.err
}

// tryEach toggles the readings of all the outputs together, and then of each alone.
func (s *search) tryEach(outputs []int, toggle func(j int, r *reading)) {
	s.try(s.best.with(outputs, toggle))
	for _, j := range outputs {
		if len(outputs) <= singlyTried {
			s.try(s.best.with([]int{j}, toggle))
		}
	}
}

func (s *search) try(st structure) {
	same := func(other structure) bool { return other.lags == st.lags && slices.Equal(other.readings, st.readings) }
	if s.err != nil || slices.ContainsFunc(s.tried, same) || !s.affords(st) {
		return
	}
	s.tried = append(s.tried, st)
	o, score, err := s.trial(st)
	if score = (score + negligibleError) * s.handicap(st); err != nil {
		s.err = err
	} else if s.best == nil || score < s.least {
		s.best, s.least = o, score
	}
}

// affords reports whether there are enough rows to tell a structure from a simpler one.
func (s *search) affords(st structure) bool { return st.lags == 0 || s.steps > 40*st.lags }

// handicap multiplies a structure's error. A short training is a noisy judge, so a structure must
// clearly earn its hidden states, or its departure from what is known of a column.
func (s *search) handicap(st structure) float64 {
	handicap := math.Pow(1.15, math.Sqrt(float64(st.rates()))) * math.Pow(1.2, float64(st.lags))
	if st.lags > 0 && len(s.which(s.unpaired)) == 0 {
		handicap *= 1.4
	}
	for j, r := range st.readings {
		if r.idle {
			handicap /= 1.05
		}
		if known := s.gauges[j].Period; known != 0 && r.period == 0 {
			handicap *= 1.25
		}
	}
	return handicap
}

// position reports whether output j has a rate, measured or hidden, in the best structure.
func (s *search) position(j int) bool { return s.rateOf[j] >= 0 || s.best.readings[j].rated }

// likelyTurn is the period that output j would have as an angle, or 0 if it cannot be one or
// swings too little for that to matter.
func (s *search) likelyTurn(j int) float64 {
	g := s.gauges[j]
	if g.Period != 0 {
		return g.Period
	}
	for _, period := range []float64{2 * math.Pi, 360} {
		turns := (g.high - g.low) / period
		if g.pace < period/5 && (turns > 0.1 && s.position(j) || turns > 1 && s.unpaired(j)) {
			return period
		}
	}
	return 0
}

// drifts reports whether output j is a position that travels much further than it swings.
func (s *search) drifts(j int) bool {
	return s.position(j) && s.best.readings[j].period == 0 && s.gauges[j].spread > 1.3*s.gauges[j].ruler
}

// describe says what a structure adds to the columns' descriptions, a sentence for each finding.
func (l *logs) describe(st structure) []string {
	var notes []string
	say := func(format string, chosen func(r reading, g *gauge) bool) {
		var names []string
		for j, g := range l.gauges {
			if chosen(st.readings[j], g) {
				names = append(names, g.Name)
			}
		}
		if len(names) > 0 {
			notes = append(notes, fmt.Sprintf(format, strings.Join(names, ", ")))
		}
	}
	say("the forces follow %s as an angle in radians", func(r reading, g *gauge) bool { return g.Period == 0 && r.period == 2*math.Pi })
	say("the forces follow %s as an angle in degrees", func(r reading, g *gauge) bool { return g.Period == 0 && r.period == 360 })
	say("the forces do not repeat with each turn of %s", func(r reading, g *gauge) bool { return g.Period != 0 && r.period == 0 })
	say("no force depends on %s", func(r reading, _ *gauge) bool { return r.idle })
	say("forecasts stop at the limit where %s saturates", func(_ reading, g *gauge) bool { return !infinite(g.floor) || !infinite(g.ceiling) })
	say("the state includes the unmeasured rate of %s", func(r reading, _ *gauge) bool { return r.rated })
	if st.lags > 0 {
		notes = append(notes, fmt.Sprintf("hidden quantities in the state: %d", st.lags))
	}
	return notes
}
