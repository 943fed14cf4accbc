package plant

import (
	"fmt"

	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// A trial that has more than evenLead times the leader's error waits for the other recipes. Hidden
// coordinates and a full training make up no more than earlyLead, and the training alone lateLead.
const evenLead, earlyLead, lateLead = 1.25, 15, 2.5

// suits gives the reason for staying out where a plant's few states could not hold the system.
func suits(t *recipe.Table) error {
	switch n := len(t.Series.Outputs); {
	case t.Forced:
	case n > recipe.WidestState && t.Series.OneUnit:
		return recipe.Unsuited(fmt.Sprintf("a code of %d numbers is too long for it", n))
	// Besides the outputs, a plant has a rate for each and a few hidden quantities.
	case t.Linear != nil && t.Leader == t.Linear && t.Linear.Header.State > 3*n+mostHidden && t.Linear.Error() < recipe.SmallError:
		return recipe.Unsuited("the linear leader has more states than it can")
	}
	return nil
}

// behind gives the reason for stopping if the best trial has more than so many times the leader's error,
// over the few steps that a trial is trained for.
func (s *search) behind(t *recipe.Table, lead float64) error {
	if s.err != nil || t.Forced || t.Leader == nil || s.job.Context.Err() != nil {
		return s.err
	}
	m, err := finish(s.job.Sub("comparison"), s.tried[:1])
	if err != nil {
		return nil
	}
	built, err := m.Build()
	if err != nil {
		return nil
	}
	near := t.Judge.Within(2 * shortHorizon * s.Stride)
	if ratio := near.Score(built).Error() / near.Score(t.Leader.Built).Error(); ratio > lead {
		return recipe.Unsuited(fmt.Sprintf("a trial has %.0f times the leader's error", ratio))
	}
	return nil
}
