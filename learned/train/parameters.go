package train

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/pca"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

const (
	// helpful is the share of the error without a parameter that the error with it must get below.
	helpful = 0.85
	// mostTriedAlone is how many parameters are tried one by one. Any more are tried only all together.
	mostTriedAlone = 8
)

// chooseParameters leaves the job's data with the parameters that help on runs held out whole.
func (j *training) chooseParameters() {
	_, candidates := dataset.SplitInputs(j.Data.Train.Inputs)
	if len(candidates) == 0 || j.Data.Train.HasFrames() {
		return
	}
	var kept []dataset.Column
	why := "no sure help on held-out runs (--inputs keeps it)"
	switch _, err := recipeFor(j.model, j.Data.Train); {
	case err != nil || j.model.Dynamics == NoDynamics || j.Data.Train.Interval() == 0:
		why = "this model takes no inputs"
	case !holdsWholeRuns(j.Data):
		why = "too few runs to show its effect (--inputs keeps it)"
	default:
		j.Announce("trying the parameters")
		kept = j.newScreen().choose(countsLast(j.Data.Whole()))
	}
	for _, c := range candidates {
		if !slices.Contains(kept, c) {
			j.Note(fmt.Sprintf("left out the constant %q: %s", c.Name, why))
		}
	}
	j.Data = j.Data.Keeping(kept)
}

func holdsWholeRuns(data dataset.Split) bool {
	return len(data.Validation.Runs) > 0 && len(data.Whole().Runs) == len(data.Train.Runs)+len(data.Validation.Runs)
}

// countsLast lists the parameters, with those that count up by ones at the end. Where a sweep
// numbers its runs, the number tells as much as the quantity that was swept, but not of a new run.
func countsLast(set dataset.Set) []dataset.Column {
	drivers, parameters := dataset.SplitInputs(set.Inputs)
	var others, counts []dataset.Column
	for k, c := range parameters {
		var values []float64
		for _, run := range set.Runs {
			if run.Len() > 0 {
				values = append(values, run.Inputs.Row(0)[len(drivers)+k])
			}
		}
		slices.Sort(values)
		values = slices.Compact(values)
		if values[len(values)-1]-values[0] == float64(len(values)-1) && !slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) }) {
			counts = append(counts, c)
		} else {
			others = append(others, c)
		}
	}
	return append(others, counts...)
}

// screen scores sets of parameters by the closed-form rounds of a contest, or on a field by quick dynamics.
type screen struct {
	job  *recipe.Job
	data dataset.Split
	// coded says that the data are the principal components of a wide table.
	coded  bool
	trials map[string]trial
}

// clearly is the least gain from a single row that counts.
const clearly = 4

// trial is the winner's error, that from a single row, and whether the first is only noise or rounding.
type trial struct {
	error, fromOne float64
	explained      bool
}

func (j *training) newScreen() *screen {
	s := &screen{job: j.Sub("parameters").On(j.Data), data: j.Data, trials: map[string]trial{}}
	if isWide(j.Data.Train) {
		// Data that have no such code fail again in the training proper, which says why.
		components, err := pca.Find(s.job, 0)
		if err != nil {
			return s
		}
		for code := range faithfulCodes(components) {
			if coder, err := code.Model(); err == nil {
				s.data, s.coded = *coder.Codes, true
			}
			break
		}
	}
	return s
}

// choose adds the candidates that help, in their order, and then drops those that the rest make needless.
func (s *screen) choose(candidates []dataset.Column) (kept []dataset.Column) {
	add := func(more ...dataset.Column) {
		with := slices.Concat(kept, more)
		if _, tried := s.trials[keyOf(kept)]; !tried && parallel.Ahead() > 1 {
			s.tryEach(kept, with)
		}
		if !s.try(kept).complete() && s.helps(with, kept) {
			kept = with
		}
	}
	isKept := func(c dataset.Column) bool { return slices.Contains(kept, c) }
	// A slight effect shows only once a strong one is accounted for, and some only together.
	for before := -1; len(kept) > before; {
		before = len(kept)
		for _, c := range candidates[:min(len(candidates), mostTriedAlone)] {
			if !isKept(c) {
				add(c)
			}
		}
	}
	add(slices.DeleteFunc(slices.Clone(candidates), isKept)...)

	second := &screen{s.job, dataset.HoldOut(s.data.Train), s.coded, map[string]trial{}}
	for _, c := range slices.Backward(candidates) {
		without := slices.DeleteFunc(slices.Clone(kept), func(other dataset.Column) bool { return other == c })
		if isKept(c) && !(s.helps(kept, without) && s.beyondLuck(second, kept, without)) {
			kept = without
		}
	}
	return kept
}

// beyondLuck reports whether a gain is sure. Where runs differ for a reason that is not logged, any
// number may suit a few held-out ones. So unless the gain is vast or leaves only noise, there must be
// one on the second screen's runs too, and the gains on all the held-out runs must multiply to a large one.
func (s *screen) beyondLuck(second *screen, with, without []dataset.Column) bool {
	const large, vast = 8, 16
	gain := func(s *screen) float64 { return s.gain(with, without) }
	evidence := func(s *screen) float64 { return math.Pow(gain(s), float64(len(s.data.Validation.Runs))) }
	switch {
	case s.try(with).explained || gain(s) > vast:
		return true
	case !holdsWholeRuns(second.data):
		return evidence(s) > large/2
	}
	return second.helps(with, without) && evidence(s)*evidence(second) > large
}

func (s *screen) helps(with, without []dataset.Column) bool {
	return helpful*s.gain(with, without) > 1
}

// gain is the factor by which parameters cut the error. In rows with little noise, two may already tell what a
// parameter does. It then shows only in forecasts from a single row.
func (s *screen) gain(with, without []dataset.Column) float64 {
	both := s.tryEach(without, with)
	a, b := both[0], both[1]
	if gain := a.fromOne / b.fromOne; gain > clearly && b.fromOne < clearly*max(a.error, negligible) {
		return max(gain, a.error/b.error)
	}
	return a.error / b.error
}

// negligible is an error that no parameter need lessen.
const negligible = 1e-3

// complete reports whether no parameter could help.
func (t trial) complete() bool { return t.explained && t.fromOne < clearly*max(t.error, negligible) }

// try plays the rounds with these parameters, once.
func (s *screen) try(parameters []dataset.Column) trial { return s.tryEach(parameters)[0] }

// keyOf stands for some parameters in any order.
func keyOf(parameters []dataset.Column) string {
	var names []string
	for _, c := range parameters {
		names = append(names, fmt.Sprintf("%q", c.Name))
	}
	slices.Sort(names)
	return strings.Join(names, "")
}

// tryEach is try for some sets of parameters, side by side.
func (s *screen) tryEach(sets ...[]dataset.Column) []trial {
	keys, trials := make([]string, len(sets)), make([]trial, len(sets))
	var untried []int
	var jobs []*recipe.Job
	for i, parameters := range sets {
		keys[i] = keyOf(parameters)
		var done bool
		if trials[i], done = s.trials[keys[i]]; !done {
			untried, jobs = append(untried, i), append(jobs, s.job.Sub("trial"+keys[i]))
		}
	}
	parallel.For(len(jobs), func(k int) {
		i := untried[k]
		trials[i] = s.play(jobs[k], dataset.Split{Train: s.data.Train.Keeping(sets[i]), Validation: s.data.Validation.Keeping(sets[i])})
	})
	for i, key := range keys {
		s.trials[key] = trials[i]
	}
	return trials
}

func (s *screen) play(j *recipe.Job, data dataset.Split) trial {
	// Trials are not counted beforehand, and each makes about a fifth of its share of the progress.
	const share = 0.25
	failed := trial{error: math.Inf(1), fromOne: math.Inf(1)}
	if s.coded {
		// A simulation starts from one row, so a parameter helps even if a longer history would show it.
		if e := quickly(oneRowKernel, j, data); e != nil && s.job.Context.Err() == nil {
			return trial{e.Error(), e.Error(), e.Exact}
		}
		return failed
	}
	table, err := recipe.NewTable(data, false, narrowRows)
	if cmp.Or(err, s.job.Context.Err()) != nil {
		return failed
	}
	table.TryingParameters = true
	c := &contest{job: j.On(data).Share(share), table: table, ranking: recipe.Ranking{Margin: clearlyBetter}}
	for r := range closedFormRound + 1 {
		if c.play(r) != nil {
			return failed
		}
	}
	winner := c.ranking.Winner()
	if winner == nil || s.job.Context.Err() != nil {
		return failed
	}
	return trial{winner.Error(), table.Judge.Error(winner.Built, 1), c.settled(winner, closedFormRound) != ""}
}
