package plant

import (
	"cmp"
	"slices"

	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// search is a stepwise selection of the structure whose trial has the least penalised error.
type search struct {
	*problem
	job *recipe.Job
	// tried is sorted, the best first.
	tried []trained
	err   error
}

const (
	// singlyTried is the most outputs whose roles are also changed one by one.
	singlyTried = 4
	// There are up to mostHidden hidden coordinates, each of which needs stepsPerHidden to be told from chance.
	mostHidden, stepsPerHidden = 4, 40
)

// chooseRoles starts from what the columns' descriptions say, and asks one question after another.
func (p *problem) chooseRoles(j *recipe.Job) *search {
	described := structure{roles: make([]role, len(p.Signals))}
	for i, signal := range p.Signals {
		described.roles[i] = role{period: signal.Period, ignorable: signal.Period != 0, stops: signal.Limited()}
	}
	s := &search{problem: p, job: j}
	p.horizon = shortHorizon
	if s.try(described); s.err != nil {
		return s
	}
	s.ask(s.withRate)
	s.ask(s.asIgnorable)
	s.ask(s.asAngle)
	return s
}

// chooseHidden asks the last questions, and gives the structures that deserve a full training.
func (s *search) chooseHidden() []structure {
	// Hidden coordinates and limits show over longer runs, whose scores are not comparable with those so far.
	s.setHorizon(scoredHorizon / 2)
	s.addHidden()
	s.ask(s.passingLimits)
	return s.finalists()
}

func (s *search) best() trained { return s.tried[0] }

// finalists are the best structure and the next that is no larger, if that has under twice its error:
// a trial is noisy, and a larger structure may only have made up for its shortness.
func (s *search) finalists() []structure {
	best := s.best()
	for _, next := range s.tried[1:] {
		if s.size(next.structure) <= s.size(best.structure) && next.error < 2*best.error {
			return []structure{best.structure, next.structure}
		}
	}
	return []structure{best.structure}
}

// setHorizon scores the best plant over another horizon, and forgets the others.
func (s *search) setHorizon(steps int) {
	s.horizon, s.tried = steps, s.tried[:1]
	score, err := s.best().scorer()
	if s.err = cmp.Or(s.err, err); err == nil {
		s.tried[0].error = score()
	}
}

// chooseLoss sets the horizon to what the best plant can forecast, and tries the usual loss against
// the trials' robust one.
func (s *search) chooseLoss() error {
	steps, err := s.best().predictableSteps()
	if err != nil {
		return err
	}
	if s.setHorizon(steps); s.err != nil {
		return s.err
	}
	usual, err := s.trial(s.job.Sub("usual loss"), s.best().structure, usualPower)
	if err == nil && formMargin*s.best().penalisedError() < usual.penalisedError() {
		s.power = robustPower
	}
	return err
}

// addHidden tries each number of hidden coordinates, since several may help where fewer do not.
// In a driven rig, they are also tried in place of the hidden rates.
func (s *search) addHidden() {
	bases := []structure{s.best().structure}
	if len(s.Inputs) > 0 && bases[0].rates() > 0 {
		bases = append(bases, bases[0].with(func(_ int, r role) role { r.hiddenRate = false; return r }))
	}
	for count := 1; count <= min(mostHidden, s.steps/stepsPerHidden); count++ {
		var next []structure
		for _, base := range bases {
			if next = append(next, structure{base.roles, count, false}); count == len(s.Inputs) {
				next = append(next, structure{base.roles, count, true})
			}
		}
		if s.best().error > negligibleError {
			s.try(next...)
		}
	}
}

// ask tries the other role that a question gives each output: for all of them together, and then
// for each alone.
func (s *search) ask(other func(j int, r role) role) {
	before := s.best().structure
	after := before.with(other)
	s.try(after)
	changed := s.which(func(j int) bool { return before.roles[j] != after.roles[j] })
	if len(changed) > singlyTried {
		return
	}
	// Each round switches one output, from the best so far.
	for range changed {
		from := s.best().structure
		var next []structure
		for _, j := range changed {
			st := structure{slices.Clone(from.roles), from.hidden, from.lagging}
			if st.roles[j] = after.roles[j]; from.roles[j] == after.roles[j] {
				st.roles[j] = before.roles[j]
			}
			next = append(next, st)
		}
		s.try(next...)
	}
}

// try gives a trial to each of the structures that has had none.
func (s *search) try(structures ...structure) {
	// Once training is stopped, the first structure is as good as any.
	if s.err != nil || len(s.tried) > 0 && s.job.Context.Err() != nil {
		return
	}
	structures = slices.DeleteFunc(structures, func(st structure) bool {
		return slices.ContainsFunc(s.tried, func(t trained) bool { return t.key() == st.key() })
	})
	s.job.Expect(float64(len(structures)+1)*trialCost + plantCost)
	trials, err := sideBySide(s.job, structures, func(st structure) string { return "trial " + st.key() },
		func(own *recipe.Job, st structure) (trained, error) { return s.trial(own, st, robustPower) })
	if s.err = err; err == nil {
		s.tried = append(s.tried, trials...)
		slices.SortStableFunc(s.tried, byPenalisedError)
	}
}

// withRate asks whether an output has a rate that was not measured.
func (s *search) withRate(j int, r role) role {
	r.hiddenRate = s.unpaired(j)
	return r
}

// asIgnorable asks whether any force depends on a position that travels further than it swings.
func (s *search) asIgnorable(j int, r role) role {
	const further = 1.3
	if signal := s.Signals[j]; s.position(j, r) && !signal.Wraps && signal.Spread > further*signal.ErrorScale {
		r.period, r.ignorable = 0, true
	}
	return r
}

// asAngle asks whether an output is an angle or, of one that is, whether the forces also tell its
// turns apart. An angle moves by under a fifth of a turn in a step. Its sine differs from it once
// it spans a tenth of a turn, and without a rate it must pass a whole one.
func (s *search) asAngle(j int, r role) role {
	signal := s.Signals[j]
	if signal.Period != 0 {
		r.period, r.ignorable = signal.Period, signal.Wraps || r.period == 0
		return r
	}
	for _, unit := range turnUnits {
		turns := (signal.High - signal.Low) / unit.period
		if signal.Pace < unit.period/5 && (turns > 0.1 && s.position(j, r) || turns > 1 && s.unpaired(j)) {
			r.period, r.ignorable = unit.period, turns > 1
			break
		}
	}
	return r
}

// passingLimits asks whether it is only the sensor that stops where an output saturates.
func (s *search) passingLimits(_ int, r role) role {
	r.stops = false
	return r
}

// position reports whether output j has a rate, measured or hidden.
func (s *search) position(j int, r role) bool { return s.rateOf[j] >= 0 || r.hiddenRate }
