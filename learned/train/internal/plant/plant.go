// Package plant learns the ordinary differential equation of a measured rig from a table:
//
//	x′ = Sum(t) + Out(Net(x, u) ⊙ Gate(t))
//
// where x is the outputs with whatever hidden coordinates they need, u the inputs, and t the terms that
// physics suggests. It is trained on the error of free runs, as a universal differential equation
// is (Rackauckas et al., arXiv:2001.04385).
package plant

import (
	"cmp"
	"fmt"
	"math"

	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
)

// Options are the settings of a plant. The zero value of each is its default.
type Options struct {
	// Width is that of the network's hidden layers.
	Width int
}

// The free steps of a window: in a trial, at most in training, and at most in scoring.
const shortRun, longRun, examRun = 8, 64, 88

// The costs of a trial and of the rest of training, in seconds.
const trialCost, plantCost = 1, 12

// Fit is the recipe for a table of measured states. It finds the structure of the state, and
// then climbs from a sum of physical terms to a free network, as far as held-out rows repay.
func Fit(j *recipe.Job, o Options) (*recipe.Model, error) {
	j.Announce("finding the state")
	l, err := readLogs(j, o)
	if err != nil {
		return nil, err
	}
	j.NoteStride(l.Stride)
	j.Expect(4*trialCost + plantCost)
	structures, err := l.chooseStructures()
	if err != nil {
		return nil, err
	}
	best, score, err := l.climbRivals(structures)
	if err != nil {
		return nil, err
	}
	for _, note := range l.describe(best.structure) {
		j.Note(note)
	}
	members := []*observer{best}
	if l.scarce && best.plant.Net != nil && score > 3*negligibleError {
		if members, err = l.recruit(best, score); err != nil {
			return nil, err
		}
	}
	for _, o := range members {
		if err := o.refineSteps(); err != nil {
			return nil, err
		}
	}
	return finish(members)
}

// climbRivals trains each structure in full, and gives the best plant and its error.
func (l *logs) climbRivals(structures []structure) (best *observer, score float64, err error) {
	least := math.Inf(1)
	for i, st := range structures {
		l.job.Expect(plantCost * float64(len(structures)-i))
		o, own, err := l.climb(st)
		if err != nil {
			return nil, 0, err
		}
		if weighed := (own + negligibleError/3) * l.handicap(st); best == nil || weighed < least {
			best, score, least = o, own, weighed
		}
	}
	return best, score, nil
}

// recruit trains more plants like the first from other starting weights. On little data each has
// its own chance errors, which their mean lacks. One that is far worse than the first is left out.
func (l *logs) recruit(first *observer, score float64) ([]*observer, error) {
	const size, farWorse = 5, 1.4
	members := []*observer{first}
	for i := 1; i < size && l.job.Context.Err() == nil; i++ {
		l.job.Expect(plantCost * float64(size-i))
		o, own, err := l.climbNet(first.structure)
		if err != nil {
			return nil, err
		}
		if own < farWorse*score {
			members = append(members, o)
		}
	}
	l.job.Note(fmt.Sprintf("the data are few: the model is the mean of %d trained apart", len(members)))
	return members, nil
}

// start is a plant of a structure as least squares leaves it, with a network if width is not 0.
func (l *logs) start(st structure, width, depth int) (*observer, error) {
	g, err := l.newGuess(st)
	if err != nil {
		return nil, err
	}
	if width > 0 && l.scarce {
		g.confineHidden()
	}
	o, err := g.newObserver()
	if err != nil {
		return nil, err
	}
	if width > 0 {
		o.plant.AddNet(l.job.Rand, width, depth)
	}
	// A network can learn a few hundred steps by heart, and hardly many thousands.
	const thrift, few = 15, 400
	steps := float64(l.steps)
	o.power, o.thrift = l.power, thrift/steps/max(1, steps/few)
	return o, nil
}

// trial gives a structure a short training, and scores it.
func (l *logs) trial(st structure, power float64) (*observer, float64, error) {
	o, err := l.start(st, 32, 2)
	if err != nil {
		return nil, 0, err
	}
	o.power, o.thrift = power, 0
	l.job.Preview(o.model)
	l.job.Expect(2*trialCost + plantCost)
	score, err := o.learn(fit.Task{
		Stage: "finding the state", Cost: trialCost, Rate: 4e-3,
		Phases: []fit.Phase{o.phase(2, 2, 64, 200), o.phase(warmSteps, shortRun, 32, 200)},
	})
	return o, score, err
}

// A freer plant is kept only if its error is under this share of a simpler one's, since the
// simpler is the more likely to hold beyond the range of the data.
const clearlyBetter = 0.95

// climb trains a sum of terms, and a plant with a network, and gives the better and its error.
func (l *logs) climb(st structure) (*observer, float64, error) {
	o, err := l.start(st, 0, 0)
	if err != nil {
		return nil, 0, err
	}
	least, err := o.learn(fit.Task{
		Stage: "fitting physical terms", Cost: plantCost / 12, Rate: 3e-3,
		Phases: []fit.Phase{o.phase(warmSteps, shortRun, 32, 300), o.phase(warmSteps, longRun, 16, 300)},
	})
	if err != nil {
		return nil, 0, err
	}
	needed := clearlyBetter * least
	if l.scarce && st.hidden > 0 {
		// The network would also confine the hidden coordinates.
		needed *= 0.9
	}
	if freer, score, err := l.climbNet(st); err != nil || score < needed {
		return freer, score, err
	}
	return o, least, nil
}

// climbNet trains a plant whose network sees only positions, and then lets it see everything.
func (l *logs) climbNet(st structure) (*observer, float64, error) {
	width, depth, steps := 32, 2, 600
	if l.steps > 1000 {
		steps = 1000
	}
	if l.steps > 5000 {
		width, depth = 64, 3
	}
	width = cmp.Or(l.options.Width, width)
	o, err := l.start(st, width, depth)
	if err != nil {
		return nil, 0, err
	}
	l.job.Preview(o.model)
	least, err := o.learn(fit.Task{
		Stage: "learning the motion", Cost: plantCost / 2, Rate: 4e-3,
		Phases: []fit.Phase{o.phase(2, 2, 128, steps), o.phase(warmSteps, shortRun, 64, steps), o.phase(warmSteps, longRun, 32, steps)},
	})
	if err != nil {
		return nil, 0, err
	}

	freer, err := l.start(st, width, depth)
	if err != nil {
		return nil, 0, err
	}
	for i, w := range o.weights() {
		copy(freer.weights()[i].Values, w.Values)
	}
	if !freer.plant.ShowAll() {
		return o, least, nil
	}
	l.job.Preview(freer.model)
	score, err := freer.learn(fit.Task{
		Stage: "refining the motion", Cost: plantCost / 3, Rate: 1.5e-3,
		Phases: []fit.Phase{freer.phase(warmSteps, shortRun, 64, steps/2), freer.phase(warmSteps, longRun, 32, steps*2/3)},
	})
	if score < clearlyBetter*least {
		return freer, score, err
	}
	return o, least, err
}

// refineSteps halves the integrator's step, and trains again, if the plant has learned to cancel
// that step's error. Such a plant would take another path when it is stepped faster.
func (o *observer) refineSteps() error {
	var scores [2]float64
	coarse := o.plant.Substeps
	for i := range scores {
		o.plant.Substeps = coarse << i
		judge, err := o.judge()
		if err != nil {
			return err
		}
		scores[i] = judge()
	}
	if scores[1] < 1.1*scores[0]+negligibleError/30 {
		o.plant.Substeps = coarse
		return nil
	}
	o.job.Expect(plantCost / 3)
	_, err := o.learn(fit.Task{
		Stage: "refining the steps", Cost: plantCost / 3, Rate: 5e-4,
		Phases: []fit.Phase{o.phase(warmSteps, shortRun, 64, 400), o.phase(warmSteps, longRun/2, 32, 400)},
	})
	return err
}
