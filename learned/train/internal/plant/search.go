package plant

import (
	"cmp"
	"math"
	"slices"
)

// candidate is a structure after its trial. Its error includes its handicap.
type candidate struct {
	*observer
	error float64
}

// search looks for the structure that forecasts held-out rows best after a short training.
type search struct {
	*logs
	tried []candidate
	best  candidate
	err   error
}

const (
	// An error is in rulers. Differences in one as small as negligibleError decide nothing.
	negligibleError = 0.003
	// singlyTried is the most outputs whose readings are also tried one by one.
	singlyTried = 4
	mostHidden  = 4
)

// chooseStructures starts from what the columns' descriptions say, and tries a change at a time.
// It gives the best structure, and after it any rival that only full training can rule out.
func (l *logs) chooseStructures() ([]structure, error) {
	plain := structure{readings: make([]reading, len(l.Signals))}
	for j, g := range l.Signals {
		plain.readings[j] = reading{period: g.Period, idle: g.Period != 0, stops: g.Limited()}
	}
	s := &search{logs: l}
	l.reach = shortRun
	if s.try(plain); s.err != nil {
		return nil, s.err
	}
	s.tryEach(l.which(l.unpaired), func(_ int, r *reading) { r.rated = !r.rated })
	s.tryEach(l.which(s.drifts), func(j int, r *reading) { r.period, r.idle = 0, r.period != 0 || !r.idle })
	before := s.best.readings
	s.tryEach(l.which(func(j int) bool { return s.likelyTurn(j) != 0 && !l.Signals[j].Wraps }), func(j int, r *reading) {
		g, period := l.Signals[j], s.likelyTurn(j)
		switch {
		case *r != before[j]:
			*r = before[j]
		case r.period != 0:
			r.idle = false
		default:
			r.period, r.idle = period, g.High-g.Low > period
		}
	})

	visible := s.best.structure
	// Hidden quantities show over longer runs, whose scores are not comparable with those so far.
	l.reach = examRun / 2
	if s.best.error, s.err = s.rescore(); s.err != nil {
		return nil, s.err
	}
	s.best.error = (s.best.error + negligibleError) * l.handicap(visible)
	s.tried = []candidate{s.best}
	s.tryHidden(visible)
	s.tryEach(l.which(func(j int) bool { return l.Signals[j].Limited() }), func(_ int, r *reading) { r.stops = !r.stops })

	// A trial is too short to tell close rivals apart, and hidden states can paper over its errors.
	const rivals, near = 2, 1.3
	slices.SortStableFunc(s.tried, func(a, b candidate) int { return cmp.Compare(a.error, b.error) })
	var chosen []structure
	for i, c := range s.tried {
		if i == 0 || l.scarce && i < rivals && c.error < near*s.best.error || c.hidden == 0 && s.best.error < 10*negligibleError {
			chosen = append(chosen, c.structure)
		}
	}
	return chosen, cmp.Or(s.err, s.settleLoss())
}

// rescore is the best plant's error over the present reach.
func (s *search) rescore() (float64, error) {
	judge, err := s.best.judge()
	if err = cmp.Or(s.err, err); err != nil {
		return 0, err
	}
	return judge(), nil
}

// settleLoss uses the best plant to choose the length of windows and the power of their errors.
func (s *search) settleLoss() (err error) {
	const clearlyWorse = 1.1
	if s.reach, err = s.best.predictableSteps(); err != nil {
		return err
	}
	robust, err := s.rescore()
	if err != nil {
		return err
	}
	_, usual, err := s.trial(s.best.structure, usualPower)
	if s.power = usualPower; usual > clearlyWorse*robust+negligibleError {
		s.power = robustPower
	}
	return err
}

// tryHidden adds hidden coordinates to a structure, and to the same without its hidden rates.
func (s *search) tryHidden(visible structure) {
	bases := []structure{visible}
	if visible.rates() > 0 && len(s.Inputs) > 0 {
		bases = append(bases, visible.with(s.which(s.unpaired), func(_ int, r *reading) { r.rated = false }))
	}
	try := func(base structure, hidden int, lagging bool) {
		// Each hidden coordinate needs some dozens of steps to be told from chance.
		if s.best.error > 2*negligibleError && hidden <= mostHidden && s.steps > 40*hidden {
			s.try(structure{base.readings, hidden, lagging})
		}
	}
	for _, base := range bases {
		if len(s.Inputs) > 0 {
			try(base, len(s.Inputs), true)
		}
		// A hidden oscillation takes two coordinates, and one of them alone may be of no help.
		for hidden := 1; hidden <= 2+min(1, visible.rates()-base.rates()) || hidden <= min(mostHidden, s.best.hidden+1); hidden++ {
			try(base, hidden, false)
		}
	}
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
	same := func(other candidate) bool {
		return other.hidden == st.hidden && other.lagging == st.lagging && slices.Equal(other.readings, st.readings)
	}
	// Once training is stopped, the first structure is as good as any.
	stopped := len(s.tried) > 0 && s.job.Context.Err() != nil
	if s.err != nil || stopped || slices.ContainsFunc(s.tried, same) {
		return
	}
	o, score, err := s.trial(st, robustPower)
	if s.err = err; err != nil {
		return
	}
	c := candidate{o, (score + negligibleError) * s.handicap(st)}
	if s.tried = append(s.tried, c); s.best.observer == nil || c.error < s.best.error {
		s.best = c
	}
}

// handicap multiplies a structure's error. A short training is a noisy judge, so a structure must
// clearly earn its hidden states, or its departure from what is known of a column.
func (l *logs) handicap(st structure) float64 {
	handicap := math.Pow(1.15, math.Sqrt(float64(st.rates()))) * math.Pow(1.2, float64(st.hidden))
	if st.hidden > 0 && len(l.which(l.unpaired)) == 0 {
		handicap *= 1.4
	}
	if st.lagging {
		handicap /= 1.1
	}
	for j, r := range st.readings {
		if r.stops {
			handicap /= 1.2
		}
		switch known := l.Signals[j].Period != 0; {
		case r.idle && r.period == 0:
			handicap /= 1.05
		case known && !r.idle:
			handicap *= 1.2
		case !known && r.period != 0:
			handicap *= 1.1
		}
	}
	return handicap
}

// position reports whether output j has a rate, measured or hidden, in the best structure.
func (s *search) position(j int) bool { return s.rateOf[j] >= 0 || s.best.readings[j].rated }

// likelyTurn is the period that output j would have as an angle, or 0 if it cannot be one or
// swings too little for that to matter.
func (s *search) likelyTurn(j int) float64 {
	g := s.Signals[j]
	if g.Period != 0 {
		return g.Period
	}
	for _, unit := range turnUnits {
		turns := (g.High - g.Low) / unit.period
		if g.Pace < unit.period/5 && (turns > 0.1 && s.position(j) || turns > 1 && s.unpaired(j)) {
			return unit.period
		}
	}
	return 0
}

// drifts reports whether output j is a position that travels much further than it swings.
func (s *search) drifts(j int) bool {
	return s.position(j) && !s.Signals[j].Wraps && s.Signals[j].Spread > 1.3*s.Signals[j].Swing
}
