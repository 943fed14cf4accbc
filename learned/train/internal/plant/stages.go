package plant

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// The horizons of windows, in steps: the two that training passes through, and the longest that is scored.
const shortHorizon, longHorizon, scoredHorizon = 8, 64, 88

// network is the size of a plant's network. The zero value is no network.
type network struct{ width, depth int }

// budget is the network that the length of the data warrants, and the updates in a phase of its training.
func (p *problem) budget() (net network, updates int) {
	net, updates = network{32, 2}, min(max(p.steps, 600), 1000)
	if p.steps > 5000 {
		net = network{64, 3}
	}
	return network{cmp.Or(p.options.Width, net.width), net.depth}, updates
}

// start is a plant of a structure as least squares leaves it, with a silent network.
func (p *problem) start(j *recipe.Job, st structure, net network) (*observer, error) {
	g, err := p.newGuess(st)
	if err != nil {
		return nil, err
	}
	if net.width > 0 {
		g.confineHidden()
	}
	o, err := g.newObserver()
	if err != nil {
		return nil, err
	}
	if net.width > 0 {
		o.plant.AddNet(j.Rand, net.width, net.depth)
	}
	j.Preview(func() *recipe.Model { return o.model(j) })
	return o, nil
}

// trial gives a structure a short training, with a power for its errors.
func (p *problem) trial(j *recipe.Job, st structure, power float64) (trained, error) {
	o, err := p.start(j, st, network{32, 2})
	if err != nil {
		return trained{}, err
	}
	o.power, o.weightDecay = power, 0
	return o.learn(j, fit.Task{
		Stage: "finding the state", Cost: trialCost, Rate: 4e-3,
		Phases: []fit.Phase{o.phase(window{2, 2}, 64, 200), o.phase(window{burnIn, shortHorizon}, 32, 200)},
	})
}

// train gives the better of a sum of terms and a plant with a network.
func (p *problem) train(j *recipe.Job, st structure) (trained, error) {
	stages := map[string]func(*recipe.Job, structure) (trained, error){"terms": p.trainTerms, "network": p.trainNetwork}
	plants, err := sideBySide(j, []string{"terms", "network"}, func(name string) string { return name },
		func(own *recipe.Job, name string) (trained, error) { return stages[name](own, st) })
	if err != nil {
		return trained{}, err
	}
	return plants[0].unlessBeatenBy(plants[1]), nil
}

func (p *problem) trainTerms(j *recipe.Job, st structure) (trained, error) {
	o, err := p.start(j, st, network{})
	if err != nil {
		return trained{}, err
	}
	return o.learn(j, fit.Task{
		Stage: "fitting physical terms", Cost: plantCost / 12, Rate: 3e-3,
		Phases: []fit.Phase{o.phase(window{burnIn, shortHorizon}, 32, 300), o.phase(window{burnIn, longHorizon}, 16, 300)},
	})
}

// trainNetwork trains a plant whose network sees only positions, and then lets it see everything.
func (p *problem) trainNetwork(j *recipe.Job, st structure) (trained, error) {
	net, updates := p.budget()
	short, long := window{burnIn, shortHorizon}, window{burnIn, longHorizon}
	o, err := p.start(j, st, net)
	if err != nil {
		return trained{}, err
	}
	masked, err := o.learn(j, fit.Task{
		Stage: "learning the motion", Cost: plantCost / 2, Rate: 4e-3,
		Phases: []fit.Phase{o.phase(window{2, 2}, 128, updates), o.phase(short, 64, updates), o.phase(long, 32, updates)},
	})
	if err != nil {
		return trained{}, err
	}

	if o, err = p.start(j, st, net); err != nil {
		return trained{}, err
	}
	for i, w := range o.weights() {
		copy(w.Values, masked.weights()[i].Values)
	}
	if !o.plant.ShowAll() {
		return masked, nil
	}
	unmasked, err := o.learn(j, fit.Task{
		Stage: "refining the motion", Cost: plantCost / 3, Rate: 1.5e-3,
		Phases: []fit.Phase{o.phase(short, 64, updates/2), o.phase(long, 32, updates*2/3)},
	})
	return masked.unlessBeatenBy(unmasked), err
}

// ensembleSize is how many plants like this one are worth a mean. What the data leave undecided in a network
// is set by its starting weights, and averages out over about 1/support such networks (Lakshminarayanan,
// Pritzel and Blundell, arXiv:1612.01474).
func (p *problem) ensembleSize(one trained) int {
	const mostMembers = 5
	if one.plant.Net == nil || one.error <= negligibleError {
		return 1
	}
	return min(mostMembers, int(math.Round(1/p.supportOf(p.steps+p.heldOutSteps))))
}

// trainEnsemble trains plants of one structure apart, on the held-out rows too. One that the median member
// beats by the margin is left out.
func (p *problem) trainEnsemble(j *recipe.Job, st structure, size int) ([]trained, error) {
	all, err := newProblem(dataset.Split{Train: j.Data.Whole(), Validation: j.Data.Validation}, p.options)
	if err != nil {
		return nil, err
	}
	all.horizon, all.power = p.horizon, p.power
	key := func(i int) string { return fmt.Sprint("member ", i) }
	members, err := sideBySide(j, dataset.Range(0, size), key, func(own *recipe.Job, _ int) (trained, error) {
		member, err := all.trainNetwork(own, st)
		if err != nil {
			return member, err
		}
		return member.refineSteps(own)
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(members, func(a, b trained) int { return cmp.Compare(a.error, b.error) })
	median := members[(size-1)/2].error
	return slices.DeleteFunc(members, func(m trained) bool { return m.error > margin*median }), nil
}

// refineSteps halves the integrator's step, and trains again, if the plant has learned to cancel
// that step's error. Such a plant would take another path when it is stepped faster.
func (t trained) refineSteps(j *recipe.Job) (trained, error) {
	// The error may grow by a tenth, or by a ten-thousandth of the outputs' scales.
	const relative, absolute = 0.1, 1e-4
	t.plant.Substeps *= 2
	score, err := t.scorer()
	if err != nil {
		return t, err
	}
	if score() < (1+relative)*t.error+absolute {
		t.plant.Substeps /= 2
		return t, nil
	}
	j.Preview(func() *recipe.Model { return t.model(j) })
	return t.learn(j, fit.Task{
		Stage: "refining the steps", Cost: plantCost / 3, Rate: 5e-4,
		Phases: []fit.Phase{t.phase(window{burnIn, shortHorizon}, 64, 400), t.phase(window{burnIn, longHorizon / 2}, 32, 400)},
	})
}

// learn runs a task, which lacks only its weights and its score.
func (o *observer) learn(j *recipe.Job, task fit.Task) (t trained, err error) {
	if task.HeldOut, err = o.scorer(); err != nil {
		return t, err
	}
	task.Weights, t.observer = o.weights(), o
	t.error, err = j.Fit(task)
	return t, err
}
