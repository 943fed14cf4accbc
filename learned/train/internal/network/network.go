// Package network learns what a closed-form model leaves. It adds two small networks, g and h, to
// that model's step f and output c:
//
//	x[k+1] = f(x[k], u[k]) + g(x[k], u[k]),  y[k] = c(x[k], u[k]) + h(x[k], u[k]).
//
// They start silent, and all the weights are then fitted together by Levenberg–Marquardt on the
// simulation error. From a linear model, this is the nonlinear state space of Paduart et al.,
// Automatica 46, 2010, with networks in the place of its polynomials.
package network

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
	"github.com/doppel/doppel/learned/train/internal/shooting"
)

// Name is the recipe's value of the key dynamics.
const Name = "network"

// Settings force choices that are otherwise the judge's.
type Settings struct {
	// Units is the number of hidden units.
	Units int `toml:"units"`
}

const mostUnits = 64

// Check reports the first setting that cannot be used.
func (s Settings) Check() error { return recipe.Within("units", s.Units, mostUnits) }

// design is the networks that are added to a core.
type design struct {
	shape
	units int
	// motion says that there is a g. Without it this is a Wiener model, whose states stay linear.
	motion bool
}

var designs = []design{{product, 4, true}, {sigmoid, 12, true}, {sigmoid, 8, false}}

const (
	// A stint is so many steps of the fit, after which the judge scores the result.
	stintSteps = 20
	// A system gets so many stints in which to become better.
	patience = 3
	// One that has this many times the best one's error gets no more.
	farBehind = 4
	// A trial sees trialRows, and the rest of the fit up to fullRows, or that many values if there are several outputs.
	trialRows, fullRows = 6000, 20_000
	// mostWork is about the multiply-adds that the whole recipe may spend, and mostWeights the most in one system.
	mostWork, mostWeights = 2.5e11, 700
	// A system has up to mostStates, and one that is added must leave this share of the error.
	mostStates, worthAState = 12, 0.9
)

// trainee is a system on its way.
type trainee struct {
	system
	problem shooting.Problem
	// best is its best entry so far, and idle counts the stints since that.
	best *recipe.Entry
	idle int
}

type training struct {
	job   *recipe.Job
	table *recipe.Table
	*recipe.Ranking
	// work is what is left to spend.
	work float64
}

// Fit tries each core with each shape of network, and then gives the best more states while they help.
func Fit(j *recipe.Job, t *recipe.Table, settings Settings) (*recipe.Entry, error) {
	if slices.Max(t.Series.Turns()) > 0 {
		return nil, recipe.Unsuited("an angle wraps")
	}
	r := &training{j, t, recipe.NewSearch(), mostWork * j.Effort()}
	j.Expect(r.work)
	var field []*trainee
	for _, earlier := range slices.Compact([]*recipe.Entry{t.Linear, t.ClosedForm}) {
		// Where descent from nothing has gone far past a closed form, that is not the system's shape.
		if earlier == nil || earlier.Cores == nil || t.Leader != t.ClosedForm && !t.WithinReach(earlier) {
			continue
		}
		for _, core := range earlier.Cores() {
			for _, d := range designs {
				if d.units = cmp.Or(settings.Units, d.units); !d.motion && !core.Latent {
					continue
				}
				s := newSystem(j.Rand, core, len(t.Series.Inputs), d)
				if s.size() <= mostWeights && s.Free <= mostStates || settings.Units > 0 {
					field = append(field, &trainee{system: s})
				}
			}
		}
	}
	if len(field) == 0 {
		return nil, recipe.Unsuited("no closed form is a good start for it")
	}

	// Systems with no g are the cheaper, and go first, with up to half the work. A g could mimic a state that they lack.
	// Among them, those with no dead time go first and apart, since one may only stand for lags that they can grow.
	half := r.work / 2
	r.work = 0
	var last *trainee
	for _, stage := range []struct {
		belongs func(*trainee) bool
		added   float64
	}{
		{func(one *trainee) bool { return !one.motion && !one.delayed() }, half},
		{func(one *trainee) bool { return !one.motion && one.delayed() }, 0},
		{func(one *trainee) bool { return one.motion }, half},
	} {
		own := slices.DeleteFunc(slices.Clone(field), func(one *trainee) bool { return !stage.belongs(one) })
		if r.work = max(0, r.work) + stage.added; r.atNoise() {
			break
		}
		leader, err := r.halve(own)
		if err == nil {
			err = r.grow(leader)
		}
		if err != nil {
			return nil, err
		}
		last = cmp.Or(leader, last)
	}
	// One that ran out of work on its way to winning gets more.
	if last != nil && last.idle < patience && last.best == r.Leader() && (t.Leader == nil || last.best.Error() < t.Leader.Error()) && !r.atNoise() {
		r.work = half
		if _, err := r.halve([]*trainee{last}); err != nil {
			return nil, err
		}
	}
	return r.Result()
}

func (r *training) atNoise() bool { return r.Leader() != nil && r.Leader().WholeRuns().AtNoise }

func byError(a, b *trainee) int { return cmp.Compare(a.best.Error(), b.best.Error()) }

// grow gives a trainee, which may be nil, one state after another while they help.
func (r *training) grow(one *trainee) (err error) {
	for one != nil && one.Latent && one.Size < mostStates && r.goesOn() && one.best.Error() < farBehind*r.Leader().Error() && !r.atNoise() {
		before := one.best
		if one, err = r.halve(r.lagged(one)); one != nil && one.best.Error() > worthAState*before.Error() {
			break
		}
	}
	return err
}

// halve gives each trainee a stint, keeps the better half for another, and so on. The last goes on for as
// long as the judge finds it better. The last two see more rows, if they may yet win the contest.
// It gives the trainee with the best entry, which may be nil.
func (r *training) halve(field []*trainee) (leader *trainee, err error) {
	rows := trialRows
	for len(field) > 0 && (len(r.Entries) == 0 || r.goesOn()) {
		r.job.Announce("correcting the closed form with a network")
		for _, one := range field {
			if len(r.Entries) > 0 && r.work < 0 {
				break
			}
			if err := r.stint(one, rows); err != nil {
				return nil, err
			}
			if one.best != nil && (leader == nil || one.best.Error() < leader.best.Error()) {
				leader = one
			}
		}
		field = slices.DeleteFunc(field, func(one *trainee) bool {
			return one.best == nil || one.idle >= patience || one.best.Error() > farBehind*r.Leader().Error()
		})
		slices.SortStableFunc(field, byError)
		if field = field[:(len(field)+1)/2]; len(field) > 0 && len(field) <= 2 && r.table.WithinReach(field[0].best) {
			rows = fullRows
		}
	}
	return leader, nil
}

// lagged is a trainee with one more state, at each of a few rates that its windows can show.
func (r *training) lagged(one *trainee) (field []*trainee) {
	const fastest, slower = 0.2, 6
	p := one.problem
	for rate := fastest; len(field) == 0 || rate*float64(sequence.Rows(p.Windows)/len(p.Windows)) > slower; rate /= slower {
		next := &trainee{system: one.withLag(r.job.Rand, len(p.Series.Inputs), rate), problem: p}
		next.problem.Step, next.problem.Output, next.problem.Starts, next.problem.Free = next.step, next.output, withZero(p.Starts), next.Free
		field = append(field, next)
	}
	return field
}

// goesOn reports whether there is work left to spend, and anything left to learn.
func (r *training) goesOn() bool {
	leader := r.Leader()
	return r.work > 0 && r.job.Context.Err() == nil && (leader == nil || !leader.Exact)
}

func (s system) delayed() bool {
	means, _ := s.Line.Len()
	return means > 0
}

func (s system) size() (weights int) {
	for _, w := range s.weights {
		weights += len(w.Values)
	}
	return weights
}

// stint fits a trainee on, on so many rows, and enters the result.
func (r *training) stint(one *trainee, rows int) error {
	if err := one.cut(r.job, r.table.Series, rows); err != nil {
		return err
	}
	before := floats.Sum(one.problem.Earlier.Total)
	ok, err := r.fit(one, stintSteps)
	if one.idle++; err != nil || !ok {
		one.idle = math.MaxInt32
		return err
	}
	entry := r.table.Enter(r.model(one))
	if r.Add(entry); entry.Built == nil {
		return nil
	}
	if one.best == nil || entry.Error() < r.Margin*one.best.Error() {
		one.best, one.idle = entry, 0
	} else if floats.Sum(one.problem.Earlier.Total) < 0.9*before {
		// While the fit is still far from its end, the judge's verdicts go up and down.
		one.idle = 0
	} else if math.Abs(floats.Sum(one.problem.Earlier.Total)/before-1) < 0.003 {
		one.idle = patience
	}
	return nil
}

// cut gives the trainee its windows of a series, unless it has as many rows already. Their starts
// are the core's, so they are first fitted by themselves.
func (one *trainee) cut(j *recipe.Job, series *sequence.Series, rows int) error {
	const startSteps = 4
	p := &one.problem
	windows, starts := one.Windows(series, rows/len(series.Outputs))
	if p.Series == series && sequence.Rows(windows) <= sequence.Rows(p.Windows) {
		return nil
	}
	fresh := p.Series == nil
	*p = shooting.Problem{Step: one.step, Output: one.output, Substeps: 1, Series: series, Windows: windows, Starts: starts, Free: one.Free, Earlier: p.Earlier}
	steps := startSteps
	if fresh {
		steps = 0
	}
	result, err := p.Minimise(j.Context, steps)
	if fresh {
		p.Earlier = result.Errors
	}
	return err
}

// fit takes up to so many steps, and reports whether the simulation stayed finite.
//
// The networks' weights have a prior of spread 3. Errors that carry over from row to row count
// as that many fewer.
func (r *training) fit(one *trainee, steps int) (bool, error) {
	const longestCarry, prior = 100, 0.1
	p := &one.problem
	if p.Earlier.Total == nil || !(floats.Sum(p.Earlier.Total) < math.Inf(1)) {
		return false, nil
	}
	carry := min(longestCarry, math.Pow(floats.Sum(p.Earlier.Total)/floats.Sum(p.Earlier.Noise), 2))
	if p.Series.OneUnit {
		carry *= floats.Dot(p.Earlier.Total, p.Earlier.Total) / float64(len(p.Earlier.Total))
	}
	p.Weights, p.Penalties = one.weights, recipe.Same(carry*prior, len(one.weights))
	clear(p.Penalties[:len(one.Core.Weights)])
	result, err := p.Minimise(r.job.Context, steps)
	if err != nil || math.IsInf(result.Loss, 1) {
		return false, err
	}
	p.Earlier = result.Errors

	// A row costs the normal equations, the chain rule, and the tape, whose work is spread over many small steps.
	const tapeWork = 60
	n, outputs := float64(one.size()), float64(len(p.Series.Outputs))
	work := float64(steps*sequence.Rows(p.Windows)) * n * (outputs*n/2 + (float64(one.Free)+outputs)*(3*float64(one.Free)+tapeWork))
	r.work -= work
	r.job.Spend(work)
	return true, nil
}
