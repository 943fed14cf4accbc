// Package plant learns the equation of a measured rig as a universal differential equation
// (Rackauckas et al., arXiv:2001.04385):
//
//	x′ = Sum(t) + Out(Net(x, u) ⊙ Gate(t)),
//
// where x is the outputs with whatever hidden coordinates they need, u the inputs, and t the terms that
// physics suggests. Sum, Gate and Out are linear. It is trained on the error of free runs, each
// started by an observer. The integrator is explicit, so the fastest motion sets the step.
package plant

import (
	"fmt"
	"slices"

	"github.com/doppel/doppel/learned/internal/account"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// Name is the recipe's, as a value of the key dynamics.
const Name = "plant"

// Options are the settings of a plant. The zero value of each is its default.
type Options struct {
	// Width is that of the network's hidden layers.
	Width int
}

// The costs of a trial and of training one plant in full, in seconds.
const trialCost, plantCost = 1, 12

// Fit finds the structure of a table's state by short trials, and trains a plant of that structure. If the
// first trials are behind the leader, the rest is deferred, and has one finalist.
func Fit(j *recipe.Job, t *recipe.Table, o Options) (*recipe.Entry, error) {
	if err := suits(t); err != nil {
		return nil, err
	}
	j.Announce("finding the state")
	p, err := newProblem(j.Data, o)
	if err != nil {
		return nil, err
	}
	j.Expect(4*trialCost + plantCost)
	s := p.chooseRoles(j)
	if s.err != nil {
		return nil, s.err
	}
	if s.behind(t, evenLead) == nil {
		return s.enter(t, 2)
	}
	return nil, recipe.Deferred(func(j *recipe.Job, t *recipe.Table) (*recipe.Entry, error) {
		s.job = j
		if err := s.behind(t, earlyLead); err != nil {
			return nil, err
		}
		return s.enter(t, 1)
	})
}

// enter finishes the search, and trains up to so many of the structures that it finds.
func (s *search) enter(t *recipe.Table, mostFinalists int) (*recipe.Entry, error) {
	j, p := s.job, s.problem
	j.NoteStride(p.Stride)
	if p.Stranded > 0 {
		j.Note(fmt.Sprintf("%d training rows are left out: they lack an input, or lie over %.3g s from any other", p.Stranded, p.Pause()))
	}
	finalists := s.chooseHidden()
	finalists = finalists[:min(len(finalists), mostFinalists)]
	if err := s.behind(t, lateLead); err != nil {
		return nil, err
	}
	if err := s.chooseLoss(); err != nil {
		return nil, err
	}
	j.Expect(plantCost * (float64(len(finalists)) + 1.0/3))
	plants, err := sideBySide(j, finalists, structure.key, p.train)
	if err != nil {
		return nil, err
	}
	best, err := slices.MinFunc(plants, byPenalisedError).refineSteps(j.Sub("steps"))
	if err != nil {
		return nil, err
	}
	for _, note := range p.describe(best.structure) {
		j.Note(note)
	}
	j.Announce("calibrating")
	m, err := described(j, t, []trained{best})
	if err != nil {
		return nil, err
	}
	if size := p.ensembleSize(best); size > 1 {
		m.LastFit = func() (*recipe.Model, error) {
			members, err := p.trainEnsemble(j.Sub("ensemble"), best.structure, size)
			if err != nil {
				return nil, err
			}
			return described(j, t, members)
		}
	}
	return t.Enter(m), nil
}

// described is the model of some plants, which can give its equations.
func described(j *recipe.Job, t *recipe.Table, members []trained) (*recipe.Model, error) {
	m, err := finish(j, members)
	if err != nil {
		return nil, err
	}
	if len(members) > 1 {
		m.Detail = fmt.Sprintf("the mean of %d", len(members))
	}
	m.Describe = func() *account.Law { return describe(j, m, t.Series) }
	return m, nil
}

// trained is a plant after a training, with its score.
type trained struct {
	*observer
	error float64
}

// sideBySide trains a plant from each item, in a job of its own.
func sideBySide[T any](j *recipe.Job, items []T, key func(T) string, train func(*recipe.Job, T) (trained, error)) ([]trained, error) {
	var jobs []*recipe.Job
	for _, item := range items {
		jobs = append(jobs, j.Sub(key(item)))
	}
	plants := make([]trained, len(items))
	err := j.SideBySide(jobs, func(i int, own *recipe.Job) (err error) {
		plants[i], err = train(own, items[i])
		return err
	})
	return plants, err
}
