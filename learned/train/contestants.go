package train

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/kernel"
	"github.com/doppel/doppel/learned/train/internal/linkage"
	"github.com/doppel/doppel/learned/train/internal/network"
	"github.com/doppel/doppel/learned/train/internal/plant"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/rollout"
	"github.com/doppel/doppel/learned/train/internal/statespace"
	"github.com/doppel/doppel/learned/train/internal/terms"
	"github.com/doppel/doppel/learned/train/internal/trivial"
)

// round is when a contestant runs. Those of one round run side by side, and see the leader of the earlier ones.
type round int

const (
	trivialRound round = iota
	// The linear round gives the baseline that every score is shown beside.
	linearRound
	closedFormRound
	// The descent round starts from nothing, and the correction round from the closed forms.
	descentRound
	correctionRound
	// Any recipe that gave [recipe.Deferred] goes on in the last round.
	deferredRound
	rounds
)

// contestant is a recipe for the dynamics of a table: of a log's rows, or of any encoder's codes.
type contestant struct {
	name  string
	round round
	// keys are those of the recipe's own settings. To give one is to choose the recipe.
	keys []string
	fit  func(*recipe.Job, *recipe.Table, Model) (*recipe.Entry, error)
	// only, if set, says which contests it enters without being chosen.
	only func(*contest) bool
}

// contestants has a row for each, the simplest first. A later one must be clearly better to win.
var contestants = []contestant{
	{name: trivial.MeanName, round: trivialRound, fit: plain(trivial.Mean)},
	{name: trivial.FrozenName, round: trivialRound, fit: plain(trivial.Frozen)},
	withSettings(statespace.Name, linearRound, statespace.Fit, func(m Model) statespace.Settings { return m.StateSpace }),
	withSettings(terms.Name, closedFormRound, terms.Fit, func(m Model) terms.Settings { return m.Terms }),
	{name: linkage.Name, round: closedFormRound, fit: keyless(linkage.Fit), only: (*contest).ofFewPoses},
	withSettings(kernel.Name, closedFormRound, kernel.Fit, func(m Model) kernel.Settings { return m.Kernel }),
	withSettings(plant.Name, descentRound, plant.Fit, func(m Model) plant.Options { return plant.Options{Width: m.Width} }),
	withSettings(network.Name, correctionRound, network.Fit, func(m Model) network.Settings { return m.Network }),
}

// ofFewPoses reports whether the table is of keypoints that may be joined by bars, in too few frames for a
// network to have gone first.
func (c *contest) ofFewPoses() bool {
	return c.ownLater && c.table.Rival == 0 && len(c.table.Series.Outputs) >= linkage.FewestColumns
}

// keyless is a recipe that has no settings.
func keyless(fit func(*recipe.Job, *recipe.Table) (*recipe.Entry, error)) func(*recipe.Job, *recipe.Table, Model) (*recipe.Entry, error) {
	return func(j *recipe.Job, t *recipe.Table, _ Model) (*recipe.Entry, error) { return fit(j, t) }
}

// plain is a recipe that has no settings, and cannot fail.
func plain(fit func(*recipe.Table) *recipe.Entry) func(*recipe.Job, *recipe.Table, Model) (*recipe.Entry, error) {
	return func(_ *recipe.Job, t *recipe.Table, _ Model) (*recipe.Entry, error) { return fit(t), nil }
}

// withSettings is the row of a recipe whose settings are a part of the model.
func withSettings[S any](name string, r round, fit func(*recipe.Job, *recipe.Table, S) (*recipe.Entry, error), settings func(Model) S) contestant {
	c := contestant{name: name, round: r}
	for field := range reflect.TypeFor[S]().Fields() {
		c.keys = append(c.keys, cmp.Or(field.Tag.Get("toml"), strings.ToLower(field.Name)))
	}
	c.fit = func(j *recipe.Job, t *recipe.Table, m Model) (*recipe.Entry, error) { return fit(j, t, settings(m)) }
	return c
}

// contestantNamed is nil for any other name, such as one of the named kinds of network.
func contestantNamed(name string) *contestant {
	if i := slices.IndexFunc(contestants, func(c contestant) bool { return c.name == name }); i >= 0 {
		return &contestants[i]
	}
	return nil
}

// namedKind is the contestant that trains one of the named kinds of network. It runs only when it is asked for.
func namedKind(kind string) *contestant {
	return new(withSettings(kind, descentRound, rollout.Fit, func(m Model) rollout.Options { return rollout.Options{Dynamics: kind, Width: m.Width} }))
}

// dynamicsNames lists the values of Model.Dynamics.
func dynamicsNames() []string {
	var names []string
	for _, c := range contestants[slices.IndexFunc(contestants, func(c contestant) bool { return c.round > trivialRound }):] {
		names = append(names, c.name)
	}
	return slices.Concat(names, slices.Sorted(maps.Keys(dynamics.Kinds)), []string{NoDynamics})
}

// forced is the contestant that a model names or has settings for, or nil if there is none. Width
// chooses none where an encoder trains dynamics of its own, which take it.
func (m Model) forced(ownDynamics bool) (*contestant, error) {
	chosen, name := contestantNamed(m.Dynamics), m.Dynamics
	if chosen == nil && (ownDynamics || name != "") {
		m.Width = 0
	}
	for _, key := range m.givenKeys() {
		i := slices.IndexFunc(contestants, func(c contestant) bool { return slices.Contains(c.keys, key) })
		switch {
		case i < 0 || chosen != nil && slices.Contains(chosen.keys, key):
		case name == "":
			chosen, name = &contestants[i], contestants[i].name
		default:
			return nil, fmt.Errorf("the dynamics %q have no use for %s: leave it out, or choose the dynamics %q", name, key, contestants[i].name)
		}
	}
	return chosen, nil
}
